"""MRCT's base samples: the padded window around a box, its grid of cells, and their features."""

import math
from collections.abc import Collection

import numpy as np
from scipy import fft

from foldtrack.box import Box
from foldtrack.vision.fhog import CELL, fhog
from foldtrack.vision.fourier import gaussian_label, hann_window
from foldtrack.vision.histograms import intensity_histograms, rank_histograms
from foldtrack.vision.image import Image, to_grey
from foldtrack.vision.kernels import Floats, Spectrum

FEATURES = ("hog", "intensity", "iif")

MIN_GRID, MAX_GRID = 8, 128
"""A window has at most this many cells squared, which bounds the memory for any box."""

_MIN_WINDOW = 32.0
"""Pixels: the window of a tiny or thin target must still hold a frame's motion."""
_MAX_GRID_ASPECT = 4.0
_LABEL_WIDTH = 0.1
_MIN_LABEL_CELLS = 0.6
_FAST_LENGTHS = np.array(
    [n for n in range(MIN_GRID, 2 * MAX_GRID + 1, 2) if fft.next_fast_len(n, real=True) == n]
)


class Window:
    """The region that is sampled around a target of one size."""

    def __init__(
        self, image: Image, box: Box, grid: int, features: Collection[str], assume_rgb: bool
    ) -> None:
        self._features = features
        self.width, self.height = _padded_size(box, image.width * image.height)
        self.shape = rows, columns = _grid_shape(box, self.width, self.height, grid)
        self.cell_width, self.cell_height = self.width / columns, self.height / rows
        target_cells = math.sqrt(box.w * box.h / (self.cell_width * self.cell_height))
        label = gaussian_label(self.shape, max(_LABEL_WIDTH * target_cells, _MIN_LABEL_CELLS))
        self.label_hat = fft.rfft2(label.astype(np.float64))
        self._taper = hann_window(self.shape)
        first = self._pixels(image, box)
        # Grey footage is often stored as colour, whose a and b would only be constant channels.
        self._in_colour = bool(np.ptp(first, axis=0).max() > 1)
        # Lab depends on the order of channels. With the brighter outer one as red, RGB and BGR track alike.
        self._channel_step = 1 if assume_rgb or first[0].sum() >= first[-1].sum() else -1

    def patch(self, image: Image, box: Box) -> Floats:
        """The pixels of the window around a box."""
        patch = self._pixels(image, box)
        return patch[:: self._channel_step] if self._in_colour else to_grey(patch)[None]

    def describe(self, patch: Floats) -> Spectrum:
        """The spectra of a patch's tapered feature channels."""
        grey, parts = to_grey(patch), []
        if "hog" in self._features:
            parts.append(fhog(grey))
        if "intensity" in self._features:
            parts.append(intensity_histograms(grey))
        if "iif" in self._features:
            parts.append(rank_histograms(patch))
        channels = np.concatenate(parts)
        channels *= self._taper
        return fft.rfft2(channels)

    def sample(self, image: Image, box: Box) -> Spectrum:
        """The base sample around a box."""
        return self.describe(self.patch(image, box))

    def _pixels(self, image: Image, box: Box) -> Floats:
        rows, columns = self.shape
        return image.patch(Box.around(*box.centre, self.width, self.height), (CELL * rows, CELL * columns))


def _padded_size(box: Box, frame_area: float) -> tuple[float, float]:
    """The authors' rule: less padding above and below a tall target, and around a large one."""
    if box.h > 2 * box.w:
        across, down = 2.5, 1.4
    elif min(box.w, box.h) > 80 and box.w * box.h > frame_area / 10:
        across, down = 2.0, 2.0
    else:
        across, down = 2.5, 2.5
    return max(across * box.w, _MIN_WINDOW), max(down * box.h, _MIN_WINDOW)


def _grid_shape(box: Box, width: float, height: float, grid: int) -> tuple[int, int]:
    """Rows and columns of cells: at most about `grid` squared, or with 0 as in the authors' program."""
    own_size = math.sqrt(width * height) / CELL
    if grid:
        side = min(grid, own_size)
    else:
        side = min(own_size / 2 if box.w * box.h >= 100**2 else own_size, MAX_GRID)
    stretch = math.sqrt(min(max(width / height, 1 / _MAX_GRID_ASPECT), _MAX_GRID_ASPECT))
    lengths = side / stretch, side * stretch
    if grid:
        rows, columns = (int(_FAST_LENGTHS[np.abs(_FAST_LENGTHS - n).argmin()]) for n in lengths)
    else:
        rows, columns = (max(int(round(n, 6)), MIN_GRID) for n in lengths)
    return rows, columns
