"""Area resampling of boxes straight from an array's memory, whatever its strides and type."""

import math
from typing import Any

import numpy as np
from numba import types
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from foldtrack.vision.kernels import READ_ONLY_BYTES, Floats, kernel, subroutine

PIXEL_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32), np.dtype(np.float64))

MAX_TAPS = 8
"""The most pixels read along one axis for one output pixel, which bounds the cost of a huge box."""


class Plane:
    """One channel, or three interleaved ones, that can be resampled without a copy."""

    def __init__(self, pixels: NDArray[Any], reduction: tuple[float, float] = (1.0, 1.0)) -> None:
        """`pixels` is rows x columns x 1 or 3; a box's x and y are multiplied by `reduction`."""
        self.channels = pixels.shape[2]
        self._reduction = reduction
        # Rows are summed as runs of memory, so a turned picture is read along its columns.
        self._transposed = abs(pixels.strides[1]) > abs(pixels.strides[0])
        if self._transposed:
            pixels = pixels.swapaxes(0, 1)
        memory, offset = _memory_of(pixels)
        strides = [stride // pixels.itemsize for stride in pixels.strides]
        self._memory = memory.view(np.uint8)
        self._layout = np.array(
            [PIXEL_TYPES.index(pixels.dtype), offset, *pixels.shape[:2], *strides], np.int64
        )

    def resample(self, boxes: NDArray[np.float64], out: Floats, channel: int) -> None:
        """Fill `out` (boxes x channels x rows x columns) from `channel` on, replicating the border."""
        _resample(
            self._memory, self._layout, boxes, *self._reduction, self._transposed, out, channel, self.channels
        )


def _memory_of(pixels: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """The run of memory that an array lies in, and where in it the first element is."""
    if pixels.flags.c_contiguous:
        return pixels.reshape(-1), 0
    reach = [
        (n - 1) * stride // pixels.itemsize for n, stride in zip(pixels.shape, pixels.strides, strict=True)
    ]
    lowest = pixels[tuple(slice(None, None, -1 if step < 0 else 1) for step in reach)]
    memory = as_strided(lowest, (1 + sum(map(abs, reach)),), (pixels.itemsize,), writeable=False)
    return memory, -sum(step for step in reach if step < 0)


@subroutine
def _taps(start: float, length: float, limit: int, pixels: NDArray[np.int64], weights: Floats) -> int:
    """Along one axis, the pixels that each output pixel averages, and weights. Returns how many."""
    step = length / len(pixels)
    width = max(step, 1.0)  # An average over one pixel's width is linear interpolation.
    taps = min(math.ceil(width) + 1, MAX_TAPS)
    for i in range(len(pixels)):
        left = min(max(start + (i + 0.5) * step - width / 2, -width), float(limit))
        for k in range(taps):
            if width < MAX_TAPS - 1:
                pixel = math.floor(left) + k
                weights[i, k] = max(min(pixel + 1.0, left + width) - max(float(pixel), left), 0.0) / width
            else:
                # Pairs of neighbours cancel the finest detail; uneven spacing makes the rest faint noise.
                jitter = (i * MAX_TAPS // 2 + k // 2) * 0.618034
                stratum = 2 * width / MAX_TAPS
                pair = left + k // 2 * stratum + (jitter - math.floor(jitter)) * (stratum - 1)
                pixel = math.floor(pair) + k % 2
                weights[i, k] = 1 / MAX_TAPS
            pixels[i, k] = min(max(pixel, 0), limit - 1)
    return taps


@subroutine
def _add_run(line: Floats, run: NDArray[Any], weight: np.float32) -> None:
    for i in range(len(line)):
        line[i] += weight * np.float32(run[i])


@subroutine
def _add_row(line: Floats, memory: NDArray[np.uint8], kind: int, start: int, weight: np.float32) -> None:
    if kind == 0:
        _add_run(line, memory[start:], weight)
    elif kind == 1:
        _add_run(line, memory.view(np.uint16)[start:], weight)
    elif kind == 2:
        _add_run(line, memory.view(np.float32)[start:], weight)
    else:
        _add_run(line, memory.view(np.float64)[start:], weight)


@subroutine
def _mean_of_byte_rows(
    line: Floats, memory: NDArray[np.uint8], start: int, stride: int, ys: NDArray[np.int64]
) -> None:
    """All MAX_TAPS rows in one pass, so that their reads from a cold frame overlap."""
    a, b = memory[start + ys[0] * stride :], memory[start + ys[1] * stride :]
    c, d = memory[start + ys[2] * stride :], memory[start + ys[3] * stride :]
    e, f = memory[start + ys[4] * stride :], memory[start + ys[5] * stride :]
    g, h = memory[start + ys[6] * stride :], memory[start + ys[7] * stride :]
    for i in range(len(line)):
        line[i] = np.float32(np.uint16(a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i])) * np.float32(
            1 / MAX_TAPS
        )


@kernel(
    types.void(
        READ_ONLY_BYTES, types.int64[::1], types.float64[:, ::1], types.float64, types.float64,
        types.boolean, types.float32[:, :, :, ::1], types.int64, types.int64,
    )
)  # fmt: skip
def _resample(
    memory: NDArray[np.uint8],
    layout: NDArray[np.int64],
    boxes: NDArray[np.float64],
    x_scale: float,
    y_scale: float,
    transposed: bool,
    out: Floats,
    channel: int,
    channels: int,
) -> None:
    kind, offset, height, width = layout[0], layout[1], layout[2], layout[3]
    row_stride, column_stride, channel_stride = layout[4], layout[5], layout[6] * (channels > 1)
    rows, columns = (out.shape[3], out.shape[2]) if transposed else (out.shape[2], out.shape[3])
    # Unsigned indices spare Numba its test for negative ones in the innermost loop.
    area = np.uint64(rows * columns)
    out_row, out_column = (1, rows) if transposed else (columns, 1)
    ys, y_weights = np.empty((rows, MAX_TAPS), np.int64), np.empty((rows, MAX_TAPS), np.float32)
    xs, x_weights = np.empty((columns, MAX_TAPS), np.int64), np.empty((columns, MAX_TAPS), np.float32)
    flat, second, third = out.reshape(-1), np.uint64(channel_stride), np.uint64(2 * channel_stride)
    for n in range(len(boxes)):
        x, y, w, h = (
            boxes[n, 0] * x_scale,
            boxes[n, 1] * y_scale,
            boxes[n, 2] * x_scale,
            boxes[n, 3] * y_scale,
        )
        if transposed:
            x, y, w, h = y, x, h, w
        y_taps, x_taps = _taps(y, h, height, ys, y_weights), _taps(x, w, width, xs, x_weights)
        low = high = xs[0, 0] * column_stride
        for j in range(columns):
            for k in range(x_taps):
                xs[j, k] *= column_stride
                low, high = min(low, xs[j, k]), max(high, xs[j, k])
        low, high = low + min(0, 2 * channel_stride), high + max(0, 2 * channel_stride)
        for j in range(columns):
            for k in range(x_taps):
                xs[j, k] -= low
        line = np.empty(high - low + 1, np.float32)
        for i in range(rows):
            if kind == 0 and h / rows >= MAX_TAPS - 1:
                _mean_of_byte_rows(line, memory, offset + low, row_stride, ys[i])
            else:
                for j in range(len(line)):
                    line[j] = 0
                for k in range(y_taps):
                    if y_weights[i, k] > 0:
                        _add_row(line, memory, kind, offset + ys[i, k] * row_stride + low, y_weights[i, k])
            first = (n * out.shape[1] + channel) * rows * columns + i * out_row
            if channels == 1:
                for j in range(columns):
                    a = np.float32(0)
                    for k in range(MAX_TAPS):  # A constant bound unrolls; so few taps are slower as vectors.
                        if k == x_taps:
                            break
                        a += x_weights[j, k] * line[np.uint64(xs[j, k])]
                    flat[np.uint64(first + j * out_column)] = a
                continue
            for j in range(columns):
                a = b = c = np.float32(0)
                for k in range(MAX_TAPS):
                    if k == x_taps:
                        break
                    weight, at = x_weights[j, k], np.uint64(xs[j, k])
                    a += weight * line[at]
                    b += weight * line[at + second]
                    c += weight * line[at + third]
                to = np.uint64(first + j * out_column)
                flat[to], flat[to + area], flat[to + area + area] = a, b, c
