"""The default tracker."""

import numpy as np
from scipy import fft

from foldtrack.box import BoxLike, checked_box
from foldtrack.estimate import Estimate
from foldtrack.frame import Frame
from foldtrack.vision.fhog import CELL, fhog
from foldtrack.vision.fourier import find_peak, gaussian_label, hann_window, recentred
from foldtrack.vision.image import FrameReader, Image, to_grey
from foldtrack.vision.kernels import Spectrum

SHAPE = (32, 32)
WINDOW = 3.0


class Tracker:
    """Follows one object from a box in its first frame, with a linear correlation filter."""

    def __init__(self, frame: Frame, box: BoxLike) -> None:
        self._reader = FrameReader(frame)
        self._taper = hann_window(SHAPE)
        self._label_hat = fft.rfft2(gaussian_label(SHAPE, 0.9))
        self._box = checked_box(box, self._reader.width, self._reader.height)
        self._model_hat = self._sample(self._reader.read(frame))

    def update(self, frame: Frame, elapsed: float = 1.0) -> Estimate:
        """Find the target in the next frame and learn from it."""
        image = self._reader.read(frame)
        z_hat = self._sample(image)
        energy = (np.abs(self._model_hat) ** 2).sum(0) + 1e-2
        peak = find_peak(fft.irfft2(self._label_hat * (z_hat * self._model_hat.conj()).sum(0) / energy))
        visible = peak.height > 0.15
        if visible:
            step = WINDOW / SHAPE[0]
            moved = self._box.moved(peak.dx * step * self._box.w, peak.dy * step * self._box.h)
            self._box = moved.touching(image.width, image.height)
            self._model_hat += 0.02 * (recentred(z_hat, SHAPE, peak.dx, peak.dy) - self._model_hat)
        return Estimate(self._box, min(max(2 * peak.height, 0.0), 1.0), visible)

    def correct(self, frame: Frame, box: BoxLike) -> None:
        """Move to where a person or a detector says that the target is in this frame."""
        image = self._reader.read(frame)
        self._box = checked_box(box, image.width, image.height)
        self._model_hat += 0.5 * (self._sample(image) - self._model_hat)

    def _sample(self, image: Image) -> Spectrum:
        patch = image.patch(self._box.scaled(WINDOW, WINDOW), (CELL * SHAPE[0], CELL * SHAPE[1]))
        return fft.rfft2(fhog(to_grey(patch)) * self._taper)
