"""Which pixels are a target's. A mask is kept as a small grid, and drawn at a frame's size on demand."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box

Window = tuple[slice, slice]
"""Rows and columns of a frame."""

LEVEL = 0.5


class Mask(NamedTuple):
    """The target is wherever, inside `box`, the shares that are interpolated over `region` exceed LEVEL."""

    shares: NDArray[np.float32]
    region: Box
    box: Box

    def sampled(self, xs: NDArray[np.float64], ys: NDArray[np.float64]) -> NDArray[np.float32]:
        """The shares on a grid of places, raised if need be so that a target that is there has a mask."""
        down = _interpolation(ys, self.region.y, self.region.h, self.shares.shape[0])
        across = _interpolation(xs, self.region.x, self.region.w, self.shares.shape[1])
        shares = down @ self.shares @ across.T
        shares /= min(float(shares.max(initial=0.0)) + 1e-30, 1.0)
        return shares

    def window(self, width: int, height: int) -> tuple[Window, NDArray[np.float32]]:
        """The pixels of a frame whose centres lie in the box, and their shares."""
        rows, columns = _span(self.box.y, self.box.h, height), _span(self.box.x, self.box.w, width)
        xs, ys = (np.arange(each.start, each.stop) + 0.5 for each in (columns, rows))
        return (rows, columns), self.sampled(xs, ys)

    def pixels(self, width: int, height: int) -> NDArray[np.bool_]:
        window, shares = self.window(width, height)
        pixels = np.zeros((height, width), bool)
        pixels[window] = shares > LEVEL
        return pixels


def _span(start: float, length: float, limit: int) -> slice:
    """At least one pixel, unless it is outside."""
    first = min(math.ceil(start - 0.5), math.floor(start + length / 2))
    stop = max(math.ceil(start + length - 0.5), first + 1)
    return slice(min(max(first, 0), limit), min(max(stop, 0), limit))


def _interpolation(
    places: NDArray[np.float64], start: float, length: float, cells: int
) -> NDArray[np.float32]:
    """The matrix that interpolates linearly between the centres of cells."""
    positions = ((places - start) * cells / length - 0.5).clip(0, cells - 1).astype(np.float32)
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(cells, dtype=np.float32)), 0)
