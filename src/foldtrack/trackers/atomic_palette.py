"""One more channel for the atomic tracker: how typical each cell's colour is of the target."""

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box
from foldtrack.vision.kernels import Floats

_LIGHTS, _HUES = 12, 17
_STEPS = np.array([_LIGHTS - 1, 32, 32], np.float32)[:, None, None]
_BINS = _LIGHTS * _HUES**2
_RARE = 1e-3
"""Colours with a smaller share than this count as surroundings."""

_NEUTRAL = 0.3


def colour_bins(means: Floats) -> NDArray[np.intp]:
    """Each cell's bin, from its brightness and two opponent colours."""
    levels = np.rint(means * _STEPS).astype(np.intp)
    warm, leafy = np.minimum(np.maximum(levels[1:] + _HUES // 2, 0), _HUES - 1)
    return (levels[0] * _HUES + warm) * _HUES + leafy


class Palette:
    """Running colour histograms of the target and of its surroundings. They outlast a change of shape."""

    def __init__(self) -> None:
        self._histograms = np.zeros((2, _BINS), np.float32)
        self.likeness = np.zeros(_BINS, np.float32)
        """For each bin: positive if it belongs to the target."""

    def learn(self, bins: NDArray[np.intp], region: Box, target: Box, rate: float) -> None:
        """Blend in the cells of a region that holds the target. Its middle counts most."""
        rows, columns = bins.shape
        cx, cy = target.centre
        u = ((region.x + (np.arange(columns) + 0.5) * (region.w / columns) - cx) * (2 / target.w)) ** 2
        v = ((region.y + (np.arange(rows)[:, None] + 0.5) * (region.h / rows) - cy) * (2 / target.h)) ** 2
        masks = np.maximum(1 - u - v, 0), np.maximum(u, v) > 1
        for histogram, mask in zip(self._histograms, masks, strict=True):
            histogram *= 1 - rate
            histogram += np.bincount(bins.ravel(), mask.ravel() * (rate / max(mask.sum(), 1)), _BINS)
        inside, outside = self._histograms
        self.likeness[:] = inside / (inside + outside + _RARE) - _NEUTRAL
