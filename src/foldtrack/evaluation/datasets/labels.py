"""Label files and masks as upright boxes."""

import math
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from foldtrack.errors import FoldtrackError
from foldtrack.evaluation.sequence import Flags, Floats, has_box
from foldtrack.formats.table import HEADER_WITHIN, read_numbers, read_table
from foldtrack.formats.text import TextFile

ABSENT = (math.nan,) * 4
VOID = 255
"""In a palette mask, the pixels that belong to no object."""

_COLUMN_NAMES = (("x", "left"), ("y", "top"), ("w", "width"), ("h", "height"))
_CORNER_NAMES = frozenset({"x2", "xmax", "x_max", "xbr", "right", "cx", "x_center"})


def read_labels(path: Path, origin: int) -> Floats:
    """A 0-based box for each row, NaN where it has none. Rows are boxes, polygons or VOT's masks."""
    rows = _mask_bounds(path) or _named_columns(path) or read_numbers(path)
    boxes = np.array([_box(row, path, number) for number, row in enumerate(rows, 1)], float).reshape(-1, 4)
    boxes[~has_box(boxes)] = ABSENT
    boxes[:, :2] -= origin
    return boxes


def read_column(path: Path, count: int) -> Floats:
    """A number for each frame, in a column or along one row."""
    values = np.array([value for row in read_numbers(path) for value in row])
    if len(values) != count:
        raise FoldtrackError(f"{path} has {len(values)} values for {count} frames: give one for each")
    return values


def mask_objects(path: Path) -> list[int]:
    """The objects in a mask: a palette image numbers them, and any other shows one."""
    return sorted(set(np.unique(_objects(path)).tolist()) - {0, VOID})


def mask_boxes(paths: Iterable[Path], number: int) -> Floats:
    """The box around one object in each mask."""
    return np.array([_bounds(read_mask(path, number)) for path in paths], float).reshape(-1, 4)


def read_mask(path: Path, number: int) -> Flags:
    return _objects(path) == number


def _objects(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image) if image.mode == "P" else np.minimum(np.asarray(image.convert("L")), 1)


def _bounds(mask: Flags) -> Iterable[float]:
    xs, ys = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    return (xs[0], ys[0], xs[-1] + 1 - xs[0], ys[-1] + 1 - ys[0]) if len(xs) else ABSENT


def _mask_bounds(path: Path) -> list[list[float]]:
    """VOT writes a mask as `m`, the box around it, and run lengths. Empty if the file has no masks."""
    text = "".join(TextFile(path))
    if not re.search(r"^m\d+,", text, re.MULTILINE):
        return []
    try:
        return [
            [float(cell) for cell in (line[1:].split(",", 4)[:4] if line[:1] == "m" else line.split(","))]
            for line in text.split()
        ]
    except ValueError as error:
        raise FoldtrackError(f"{path} has a damaged mask ({error}): download it again") from None


def _named_columns(path: Path) -> list[list[float]]:
    """The boxes under a header that names x, y, w and h, in any order. Empty if there is no such header."""
    for line in map(str.lower, islice(TextFile(path), HEADER_WITHIN)):
        words = set(re.split(r'[\s,;|"]+', line))
        names = [next((name for name in choices if name in words), "") for choices in _COLUMN_NAMES]
        if all(names):
            return _rows_under(path, names)
        # A polygon's header has an x3 too, and a title has no y.
        if (
            (found := words & _CORNER_NAMES)
            and "x3" not in words
            and re.search(r"y\d|y_?m|ybr|bottom|cy|y_c", line)
        ):
            raise FoldtrackError(
                f"{path} has a column {found.pop()}: give the left, top, width and height as x,y,w,h"
            )
    return []


def _rows_under(path: Path, names: list[str]) -> list[list[float]]:
    rows, last = [], None
    for record in read_table(path, names, ["frame"]):
        frame = record.integer("frame") if record.text("frame") else None
        if frame is not None and last is not None and frame != last + 1:
            raise record.error(
                f"frame {frame} follows {last}: give one target, with a row for each frame in order"
            )
        last = frame
        absent = all(record.text(name).lower() in ("", "nan", "na") for name in names)
        rows.append(list(ABSENT if absent else map(record.number, names)))
    return rows


def _box(row: list[float], path: Path, number: int) -> Iterable[float]:
    if len(row) == 4:
        return row
    if len(row) == 1 and not row[0] > 0:  # VOT's code for a frame without a region.
        return ABSENT
    if len(row) >= 8 and len(row) % 2 == 0:
        return _upright(row[0::2], row[1::2])
    raise FoldtrackError(
        f"row {number} of {path} has {len(row)} numbers: give x, y, w, h or the corners of a polygon"
    )


def _upright(xs: list[float], ys: list[float]) -> Iterable[float]:
    """The box with a polygon's centre and area, in the proportions of its bounds."""
    area = abs(sum(xs[i - 1] * ys[i] - xs[i] * ys[i - 1] for i in range(len(xs)))) / 2
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    if not min(area, width * height) > 0:
        return ABSENT
    shrink = math.sqrt(area / (width * height))
    w, h = width * shrink, height * shrink
    return sum(xs) / len(xs) - w / 2, sum(ys) / len(ys) - h / 2, w, h
