"""The minimum barrier distance (Strand et al. 2013), which shows what stands out from a patch's border."""

import numpy as np

from foldtrack.vision.arrays import Floats2, Floats3
from foldtrack.vision.kernels import kernel

_SWEEPS = 3
_BRIGHTNESS_WEIGHT = 0.6
"""Shadows and folds change brightness more than colour."""
_GREEN_WEIGHT = 1.5


@kernel
def barrier_distance(patch: Floats3) -> Floats2:
    """For each pixel of a grey or RGB patch, the least range of colours met on a path from the border.

    The ranges of brightness and of two opponent colours are summed. Raster sweeps (Zhang et al. 2015) give a
    close upper bound.
    """
    _, rows, columns = patch.shape
    channels, values = patch.reshape(len(patch), -1), np.empty((rows * columns, 3), np.float32)
    for i in range(len(values)):
        red, green, blue = channels[0, i], channels[len(patch) // 2, i], channels[len(patch) - 1, i]
        values[i, 0] = _BRIGHTNESS_WEIGHT * (red + 2 * green + blue) / 4
        values[i, 1], values[i, 2] = red - blue, _GREEN_WEIGHT * (green - (red + blue) / 2)
    lowest, highest = np.empty_like(values), np.empty_like(values)
    distances = np.zeros((rows, columns), np.float32)
    flat = distances.reshape(-1)
    for i in range(len(flat)):
        for c in range(3):
            lowest[i, c] = highest[i, c] = values[i, c]
    for sweep in range(_SWEEPS):
        step = 1 - 2 * (sweep % 2)
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                here = i * columns + j if step > 0 else len(flat) - 1 - i * columns - j
                at, above, beside = np.uint64(here), np.uint64(here - step * columns), np.uint64(here - step)
                from_above = from_beside = np.float32(0)
                for c in range(3):
                    value = values[at, c]
                    from_above += max(highest[above, c], value) - min(lowest[above, c], value)
                    from_beside += max(highest[beside, c], value) - min(lowest[beside, c], value)
                best, distance = (above, from_above) if from_above < from_beside else (beside, from_beside)
                if sweep == 0 or distance < flat[at]:
                    flat[at] = distance
                    for c in range(3):
                        lowest[at, c] = min(lowest[best, c], values[at, c])
                        highest[at, c] = max(highest[best, c], values[at, c])
    return distances
