"""Means over any number of boxes at a constant cost each, from integral images."""

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box
from foldtrack.vision.kernels import Floats, kernel, subroutine

Boxes = NDArray[np.float64]
"""A row of x, y, w, h for each box."""

_FLAT = 1e-6


class IntegralMaps:
    """Channels x rows x columns that cover a region of a frame. Outside the region they count as zero."""

    def __init__(self, maps: Floats, region: Box) -> None:
        self._table = _integrate(np.ascontiguousarray(maps, np.float32))
        across, down = maps.shape[2] / region.w, maps.shape[1] / region.h
        self._origin = np.array([region.x, region.y, 0, 0])
        self._scale = np.array([across, down, across, down])

    def means(self, boxes: Boxes) -> Floats:
        """Boxes x channels: each channel's mean over each box."""
        return _pool(self._table, self._on_maps(boxes), np.ones((1, 1), np.float32), False)

    def describe(self, boxes: Boxes, cells: Floats) -> Floats:
        """For each box, the means over a grid of cells, times the weights in `cells`, at unit length.

        A row runs over the grid's rows, then its columns, then the channels. Its mean is taken off.
        """
        return _pool(self._table, self._on_maps(boxes), cells, True)

    def respond(self, boxes: Boxes, cells: Floats, pattern: Floats) -> NDArray[np.float64]:
        """`describe(boxes, cells) @ pattern`, without storing the descriptors."""
        if len(pattern) != cells.size * self._table.shape[2]:
            raise ValueError("the pattern is not as long as a descriptor")
        return _respond(self._table, self._on_maps(boxes), cells, pattern)

    def _on_maps(self, boxes: Boxes) -> Boxes:
        return np.ascontiguousarray((boxes - self._origin) * self._scale)


@kernel("f4[:, :, ::1](f4[:, :, ::1])")
def _integrate(maps: Floats) -> Floats:
    """Channels come last, so that one corner of all of them is read as a vector."""
    channels, rows, columns = maps.shape
    table = np.zeros((rows + 1, columns + 1, channels), np.float32)
    running = np.empty(channels, np.float32)
    for y in range(rows):
        for c in range(channels):
            running[c] = 0
        for x in range(columns):
            for c in range(channels):
                running[c] += maps[c, y, x]
                table[y + 1, x + 1, c] = table[y, x + 1, c] + running[c]
    return table


@subroutine
def _locate(position: float, last: int) -> tuple[int, np.float32]:
    """The table's index before a position, and the fraction beyond it. Even NaN stays inside."""
    inside = min(position, last) if position > 0 else 0.0
    index = min(int(inside), last - 1)
    return index, np.float32(inside - index)


@subroutine
def _cell_means(table: Floats, box: Boxes, cells: Floats, corners: Floats, out: Floats) -> None:
    """The integral is bilinear between its entries, so interpolating it is exact for fractional boxes."""
    rows, columns = cells.shape
    channels, one = table.shape[2], np.float32(1)
    for i in range(rows + 1):
        y, v = _locate(box[1] + i * (box[3] / rows), table.shape[0] - 1)
        for j in range(columns + 1):
            x, u = _locate(box[0] + j * (box[2] / columns), table.shape[1] - 1)
            a, b, d, e = (one - u) * (one - v), u * (one - v), (one - u) * v, u * v
            for c in range(channels):
                above = a * table[y, x, c] + b * table[y, x + 1, c]
                corners[i, j, c] = above + d * table[y + 1, x, c] + e * table[y + 1, x + 1, c]
    per_area = np.float32(rows * columns / (box[2] * box[3]))
    for i in range(rows):
        for j in range(columns):
            weight, start = cells[i, j] * per_area, (i * columns + j) * channels
            for c in range(channels):
                total = (
                    corners[i + 1, j + 1, c] - corners[i + 1, j, c] - corners[i, j + 1, c] + corners[i, j, c]
                )
                out[np.uint64(start + c)] = weight * total


@subroutine
def _standardise(row: Floats) -> None:
    total, squares = np.float32(0), np.float32(0)
    for k in range(len(row)):
        total += row[k]
        squares += row[k] * row[k]
    mean = total / np.float32(len(row))
    gain = np.float32(1 / np.sqrt(max(float(squares - total * mean), 0.0) + _FLAT * len(row)))
    for k in range(len(row)):
        row[k] = (row[k] - mean) * gain


@kernel("f4[:, ::1](f4[:, :, ::1], f8[:, ::1], f4[:, ::1], b1)")
def _pool(table: Floats, boxes: Boxes, cells: Floats, standardise: bool) -> Floats:
    corners = np.empty((cells.shape[0] + 1, cells.shape[1] + 1, table.shape[2]), np.float32)
    out = np.empty((len(boxes), cells.size * table.shape[2]), np.float32)
    for n in range(len(boxes)):
        _cell_means(table, boxes[n], cells, corners, out[n])
        if standardise:
            _standardise(out[n])
    return out


@kernel("f8[::1](f4[:, :, ::1], f8[:, ::1], f4[:, ::1], f4[::1])")
def _respond(table: Floats, boxes: Boxes, cells: Floats, pattern: Floats) -> NDArray[np.float64]:
    corners = np.empty((cells.shape[0] + 1, cells.shape[1] + 1, table.shape[2]), np.float32)
    row, out = np.empty(len(pattern), np.float32), np.empty(len(boxes))
    for n in range(len(boxes)):
        _cell_means(table, boxes[n], cells, corners, row)
        _standardise(row)
        total = np.float32(0)
        for k in range(len(row)):
            total += row[k] * pattern[k]
        out[n] = total
    return out
