"""YOLO detection or segmentation, in the folders that Ultralytics expects."""

import json
from collections.abc import Iterator
from pathlib import PurePath

from foldtrack.exporting.labels import Files, Labels
from foldtrack.exporting.polygons import joined, polygons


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
        lines = _outlines(labels, frame) if labels.masks else _boxes(labels, frame)
        yield f"labels/train/{PurePath(labels.image_name(frame)).stem}.txt", lines


def _outlines(labels: Labels, frame: int) -> Iterator[str]:
    masks, size = labels.next_masks(), (labels.footage.width, labels.footage.height)
    for _, row, corners in labels.clipped(labels.table.rows_at(frame)):
        points = joined(polygons(masks[row.id], corners)) / size
        yield f"{labels.class_places[row.id]} {' '.join(map('{:.6f}'.format, points.ravel().tolist()))}\n"


def _boxes(labels: Labels, frame: int) -> Iterator[str]:
    width, height = labels.footage.width, labels.footage.height
    for _, row, (left, top, right, bottom) in labels.clipped(labels.table.rows_at(frame)):
        x, y = (left + right) / 2 / width, (top + bottom) / 2 / height
        w, h = (right - left) / width, (bottom - top) / height
        yield f"{labels.class_places[row.id]} {x:.7f} {y:.7f} {w:.7f} {h:.7f}\n"
