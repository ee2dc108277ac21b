"""YOLO detection, in the folders that Ultralytics expects."""

import json
from collections.abc import Iterator
from pathlib import PurePath

from foldtrack.exporting.labels import Files, Labels


def image_path(labels: Labels, frame: int) -> str:
    return f"images/train/{labels.image_name(frame)}"


def dataset(labels: Labels) -> Files:
    """Every tracked frame has a file, which is empty where no target can be seen."""
    # A JSON string is a YAML string, whatever it holds.
    names = [
        f"  {place}: {json.dumps(name, ensure_ascii=False)}\n" for place, name in enumerate(labels.classes)
    ]
    yield "data.yaml", iter(["train: images/train\nval: images/train\nnames:\n", *names])
    for frame in labels.frames:
        yield f"labels/train/{PurePath(labels.image_name(frame)).stem}.txt", _lines(labels, frame)


def _lines(labels: Labels, frame: int) -> Iterator[str]:
    width, height = labels.footage.width, labels.footage.height
    for _, row, (left, top, right, bottom) in labels.clipped(labels.table.rows_at(frame)):
        x, y = (left + right) / 2 / width, (top + bottom) / 2 / height
        w, h = (right - left) / width, (bottom - top) / height
        yield f"{labels.class_places[row.id]} {x:.7f} {y:.7f} {w:.7f} {h:.7f}\n"
