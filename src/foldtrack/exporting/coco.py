"""COCO boxes or instance masks, with each box's track among its attributes."""

import json
from collections.abc import Iterable, Iterator

from foldtrack.exporting.labels import Files, Labels
from foldtrack.exporting.polygons import area, polygons


def document(labels: Labels) -> Iterator[str]:
    size = {"width": labels.footage.width, "height": labels.footage.height}
    categories = ({"id": id, "name": name, "supercategory": ""} for id, name in enumerate(labels.classes, 1))
    images = ({"id": frame + 1, "file_name": labels.image_name(frame), **size} for frame in labels.frames)
    yield '{"info": {}, "licenses": [],\n'
    yield from _array("categories", map(json.dumps, categories), ",\n")
    yield from _array("images", map(json.dumps, images), ",\n")
    yield from _array("annotations", _annotations(labels), "}\n")


def image_path(labels: Labels, frame: int) -> str:
    return f"images/default/{labels.image_name(frame)}"


def dataset(labels: Labels) -> Files:
    yield "annotations/instances_default.json", document(labels)


def _array(key: str, items: Iterable[str], ending: str) -> Iterator[str]:
    yield f'"{key}": ['
    for place, item in enumerate(items):
        yield f"{',' * (place > 0)}\n{item}"
    yield f"\n]{ending}"


def _annotations(labels: Labels) -> Iterator[str]:
    # CVAT makes tracks only of keyframes. It ends one by itself where a frame has no box.
    endings = {
        (name, visible): json.dumps(
            {
                "category_id": labels.class_places[name] + 1,
                "iscrowd": 0,
                "attributes": {
                    "track_id": number,
                    "name": name,
                    "occluded": not visible,
                    "keyframe": True,
                    "outside": False,
                },
            }
        ).removeprefix("{")
        for name, number in labels.numbers.items()
        for visible in (True, False)
    }
    for frame in labels.frames:
        masks = labels.next_masks()
        for place, row, corners in labels.clipped(labels.table.rows_at(frame), occluded=not labels.masks):
            x, y, right, bottom = corners
            id, w, h = place + 1, right - x, bottom - y
            size, outline = w * h, "[]"
            if masks:
                pieces = polygons(masks[row.id], corners)
                size, outline = (
                    sum(map(area, pieces)),
                    str([each.round(2).ravel().tolist() for each in pieces]),
                )
            yield (
                f'{{"id": {id}, "image_id": {frame + 1}, "bbox": [{x:.3f}, {y:.3f}, {w:.3f}, {h:.3f}], '
                f'"area": {size:.4f}, "segmentation": {outline}, {endings[row.id, row.visible]}'
            )
