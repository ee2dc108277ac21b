"""The variance and colour classifiers (eq. 1 of Song, Li and Chen): cheap tests that rule out windows."""

import numpy as np
from numpy.typing import NDArray

from foldtrack.vision.fhog import CELL
from foldtrack.vision.kernels import Floats, kernel

_NOISE = (2 / 255) ** 2
"""A variance that is added to each, so that two flat windows agree."""

_VARIANCE_RATIO = 8.0
_COLOUR_SHIFT = 0.1


def cell_moments(patch: Floats) -> Floats:
    """6 x rows x columns of cells: means of brightness and of two opponent colours, then of their squares.

    White is 1 and grey has no colour. Swapping red and blue only changes the sign of the first colour.
    """
    red, green, blue = patch if len(patch) == 3 else (patch[0],) * 3
    return _cell_moments(red, green, blue)


def plausible(windows: Floats, target: Floats, slack: float = 1.0) -> NDArray[np.bool_]:
    """Which windows resemble the target, from the means of `cell_moments` over each; `slack` widens that.

    The variance classifier compares the variance of brightness. The colour classifier compares the mean and
    the deviation of each colour.
    """
    variances, wanted = _variances(windows), _variances(target)
    ratio, limit = variances[:, 0] / wanted[0], _VARIANCE_RATIO * slack**2
    shifts, spreads = windows[:, 1:3] - target[1:3], np.sqrt(variances[:, 1:]) - np.sqrt(wanted[1:])
    distances = np.vecdot(shifts, shifts) + np.vecdot(spreads, spreads)
    return (
        (ratio < limit) & (ratio > 1 / limit) & (distances < slack**2 * (_COLOUR_SHIFT**2 + wanted[1:].sum()))
    )


def _variances(moments: Floats) -> Floats:
    """Eq. 1, with its sign put right."""
    return np.maximum(moments[..., 3:] - moments[..., :3] ** 2, 0) + _NOISE


@kernel("f4[:, :, ::1](f4[:, ::1], f4[:, ::1], f4[:, ::1])")
def _cell_moments(red: Floats, green: Floats, blue: Floats) -> Floats:
    rows, columns = red.shape[0] // CELL, red.shape[1] // CELL
    moments = np.empty((6, rows, columns), np.float32)
    sums = np.empty((6, columns * CELL), np.float32)
    unit, half = np.float32(1 / 255), np.float32(0.5)
    for row in range(rows):
        for channel in range(6):
            for x in range(columns * CELL):
                sums[channel, x] = 0
        for y in range(row * CELL, (row + 1) * CELL):
            for x in range(columns * CELL):
                purple = half * (red[y, x] + blue[y, x])
                light = half * unit * (purple + green[y, x])
                sums[0, x] += light
                sums[3, x] += light * light
            for x in range(columns * CELL):
                warm = half * unit * (red[y, x] - blue[y, x])
                sums[1, x] += warm
                sums[4, x] += warm * warm
            for x in range(columns * CELL):
                leafy = unit * (green[y, x] - half * (red[y, x] + blue[y, x]))
                sums[2, x] += leafy
                sums[5, x] += leafy * leafy
        for channel in range(6):
            for column in range(columns):
                total = np.float32(0)
                for x in range(CELL):
                    total += sums[channel, np.uint64(column * CELL + x)]
                moments[channel, row, column] = total / np.float32(CELL * CELL)
    return moments
