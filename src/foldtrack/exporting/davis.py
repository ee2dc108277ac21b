"""DAVIS 2017: an image for each frame, whose palette entries number the targets."""

import io
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
from PIL import Image

from foldtrack.errors import FoldtrackError
from foldtrack.exporting.labels import Files, Labels, track_numbers
from foldtrack.mask import LEVEL

MAX_NUMBER = 254
"""255 stands for pixels that are not labelled."""

# PASCAL VOC's: a number's bits are dealt out to red, green and blue in turn, from their highest bit down.
_PALETTE = bytes(
    sum((number >> (3 * bit + channel) & 1) << (7 - bit) for bit in range(3))
    for number in range(256)
    for channel in range(3)
)


def object_numbers(names: list[str]) -> dict[str, int]:
    if len(names) > MAX_NUMBER:
        raise FoldtrackError(
            f"davis holds at most {MAX_NUMBER} targets, not {len(names)}: use coco with --masks"
        )
    return track_numbers(names, MAX_NUMBER)


def image_path(labels: Labels, frame: int) -> str:
    return f"JPEGImages/480p/{_sequence(labels)}/{frame:05d}.jpg"


def dataset(labels: Labels) -> Files:
    """Readers expect the folder 480p, whatever the frames' size."""
    sequence, numbers = _sequence(labels), object_numbers(labels.table.names)
    yield "ImageSets/2017/val.txt", iter([f"{sequence}\n"])
    for frame in labels.frames:
        stem = labels.own_images[frame].stem if labels.own_images else f"{frame:05d}"
        yield f"Annotations/480p/{sequence}/{stem}.png", _annotation(labels, numbers)


def _sequence(labels: Labels) -> str:
    paths = labels.footage.paths
    name = (paths[0].resolve().parent.name if len(paths) > 1 else PurePath(paths[0]).stem) if paths else ""
    return "_".join(name.split()).strip(".") or "sequence"


def _annotation(labels: Labels, numbers: dict[str, int]) -> Iterator[bytes]:
    """The next frame's. Where masks overlap, the surer one gets the pixel."""
    width, height = labels.footage.width, labels.footage.height
    objects, best = np.zeros((height, width), np.uint8), np.zeros((height, width), np.float32)
    for name, mask in labels.next_masks().items():
        window, shares = mask.window(width, height)
        objects[window][shares > np.maximum(best[window], LEVEL)] = numbers[name]
        np.maximum(best[window], shares, out=best[window])
    image = Image.fromarray(objects)
    image.putpalette(_PALETTE)
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    yield file.getvalue()
