"""A mask's outline, in the polygons that COCO and YOLO take."""

import contourpy
import numpy as np
from numpy.typing import NDArray

from foldtrack.mask import LEVEL, Mask

Polygon = NDArray[np.float64]
"""Rows of x and y. The last point leads back to the first."""

_SAMPLES = 32
"""Along each side of the box: a little finer than the mask itself."""


def polygons(mask: Mask, corners: list[float]) -> list[Polygon]:
    """One for each piece of the mask between these corners, with its holes cut out."""
    left, top, right, bottom = corners
    xs, ys = np.linspace(left, right, _SAMPLES), np.linspace(top, bottom, _SAMPLES)
    contours = contourpy.contour_generator(xs, ys, mask.sampled(xs, ys), fill_type="OuterOffset")
    pieces = zip(*contours.filled(LEVEL, np.inf), strict=True)
    return [joined([ring[:-1] for ring in np.split(points, starts[1:-1])]) for points, starts in pieces]


def joined(rings: list[Polygon]) -> Polygon:
    """One polygon, which goes to each further ring and back along the shortest line."""
    path, *others = rings
    for ring in others:
        distances = np.linalg.norm(path[:, None] - ring, axis=2)
        here, there = np.unravel_index(distances.argmin(), distances.shape)
        path = np.vstack([path[: here + 1], ring[there:], ring[: there + 1], path[here:]])
    return path


def area(polygon: Polygon) -> float:
    x, y = polygon.T
    return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2
