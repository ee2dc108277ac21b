"""Local histograms of intensity and of rank, the features that MRCT adds to FHOG."""

import numpy as np
from numpy.typing import NDArray

from foldtrack.vision.kernels import Floats, kernel, subroutine

BINS = 8
LEVELS = 32
"""A plane is rounded to this many levels before ranking, so that faint noise does not decide a rank."""

# X/Xn, Y and Z/Zn under D65, from RGB in 0..255. As in the authors' program, no gamma is undone.
_XYZ = np.array(
    [[0.433953, 0.376219, 0.189828], [0.212671, 0.715160, 0.072169], [0.017758, 0.109477, 0.872765]],
    np.float32,
) / np.float32(255)


def intensity_histograms(grey: Floats) -> Floats:
    """8 channels at each 4 px cell: the share of the 6x6 px around it in each eighth of the patch's range."""
    low, high = grey.min(), grey.max()
    # The floor on the range keeps the rounding errors of a flat patch in one bin.
    bins = (grey - low) * np.float32(BINS * 0.9999 / np.maximum(high - low, 1))
    return local_histograms(bins.astype(np.uint8)[None])


def rank_histograms(patch: Floats) -> Floats:
    """The illumination-invariant features: local histograms of the rank image of grey, or of L, a and b.

    `patch` is 1 or 3 channels x rows x columns, from 0 to 255. Each of its channels gives 8.
    """
    if len(patch) == 3:
        levels = np.empty(patch.shape, np.uint8)
        _lab_levels(np.ascontiguousarray(patch).reshape(3, -1), levels.reshape(3, -1))
    else:
        levels = (patch * np.float32(LEVELS / 256)).astype(np.uint8)
    return local_histograms(ranks(levels) >> np.uint8(1))


def ranks(levels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """In each plane, how many of a pixel's 4x4 neighbours (one before to two after it) are darker."""
    counts = np.empty(levels.shape, np.uint8)
    _count_darker(levels, counts)
    return counts


def local_histograms(bins: NDArray[np.uint8]) -> Floats:
    """From planes of bin numbers below 8, each bin's share of the 6x6 px around every 4 px cell."""
    planes, rows, columns = bins.shape
    shares = np.empty((planes * BINS, rows // 4, columns // 4), np.float32)
    _pool_bins(bins, shares)
    return shares


@subroutine
def _lab_curve(t: np.float32) -> np.float32:
    """CIELAB's f(t) on 0..1. The cube root is a fitted guess and one Newton step, since those vectorise."""
    t = max(t, np.float32(0))
    fourth_root = np.sqrt(np.sqrt(t))
    guess = np.float32(-0.04928) + fourth_root * (np.float32(0.73406) + np.float32(0.31833) * fourth_root)
    guess = max(guess, np.float32(0.1))
    cube_root = (guess + guess + t / (guess * guess)) * np.float32(1 / 3)
    return cube_root if t > np.float32(0.008856) else np.float32(7.787) * t + np.float32(16 / 116)


@kernel("void(float32[:, ::1], uint8[:, ::1])")
def _lab_levels(rgb: Floats, levels: NDArray[np.uint8]) -> None:
    """L/100, (3a + 110)/220 and (3b + 110)/220, each clipped to 0..1 and cut into levels."""
    bottom, middle, top = np.float32(0), np.float32(LEVELS / 2 + 0.5), np.float32(LEVELS - 1)
    for p in range(rgb.shape[1]):
        r, g, b = rgb[0, p], rgb[1, p], rgb[2, p]
        fx = _lab_curve(_XYZ[0, 0] * r + _XYZ[0, 1] * g + _XYZ[0, 2] * b)
        fy = _lab_curve(_XYZ[1, 0] * r + _XYZ[1, 1] * g + _XYZ[1, 2] * b)
        fz = _lab_curve(_XYZ[2, 0] * r + _XYZ[2, 1] * g + _XYZ[2, 2] * b)
        lightness = np.float32(1.16 * LEVELS) * fy - np.float32(0.16 * LEVELS)
        # Neutral grey lies in the middle of a level: on the border of two, rounding would rank it at random.
        red_green = np.float32(500 * 3 * LEVELS / 220) * (fx - fy) + middle
        yellow_blue = np.float32(200 * 3 * LEVELS / 220) * (fy - fz) + middle
        levels[0, p] = np.int32(min(max(lightness, bottom), top))
        levels[1, p] = np.int32(min(max(red_green, bottom), top))
        levels[2, p] = np.int32(min(max(yellow_blue, bottom), top))


@kernel("void(uint8[:, :, ::1], uint8[:, :, ::1])")
def _count_darker(levels: NDArray[np.uint8], counts: NDArray[np.uint8]) -> None:
    planes, rows, columns = levels.shape
    stride = columns + 3
    # With the border replicated and the rows end to end, each neighbour is one long run of compares.
    padded = np.empty((rows + 4) * stride, np.uint8)
    darker = np.empty(rows * stride, np.uint8)
    for plane in range(planes):
        for y in range(rows + 4):
            source, row = levels[plane, min(max(y - 1, 0), rows - 1)], padded[y * stride :]
            for x in range(columns):
                row[x + 1] = source[x]
            row[0], row[columns + 1], row[columns + 2] = source[0], source[columns - 1], source[columns - 1]
        darker[:] = 0
        centres = padded[stride + 1 :]
        for dy in range(4):
            for dx in range(4):
                neighbours = padded[dy * stride + dx :]
                for p in range(rows * stride):
                    darker[p] += neighbours[p] < centres[p]
        for y in range(rows):
            source, row = darker[y * stride :], counts[plane, y]
            for x in range(columns):
                row[x] = source[x]


@kernel("void(uint8[:, :, ::1], float32[:, :, ::1])")
def _pool_bins(bins: NDArray[np.uint8], shares: Floats) -> None:
    planes, rows, columns = bins.shape
    # A count of at most 36 fits in a byte, so one 64-bit sum holds a whole histogram.
    strips = np.empty(columns + 2, np.int64)
    inner = strips[1:]
    cells = np.empty(columns // 4, np.int64)
    for plane in range(planes):
        for cell_row in range(rows // 4):
            strips[:] = 0
            for y in range(4 * cell_row - 1, 4 * cell_row + 5):
                row = bins[plane, min(max(y, 0), rows - 1)]
                for x in range(columns):
                    inner[x] += 1 << (8 * (row[x] & 7))
            strips[0], strips[columns + 1] = strips[1], strips[columns]
            for cell in range(len(cells)):
                total = 0
                for x in range(6):
                    total += strips[4 * cell + x]
                cells[cell] = total
            for number in range(BINS):
                out = shares[plane * BINS + number, cell_row]
                for cell in range(len(cells)):
                    out[cell] = np.float32(np.int32((cells[cell] >> (8 * number)) & 255)) * np.float32(1 / 36)
