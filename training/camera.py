"""What a real camera and its codec do to a clean picture."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from foldtrack.trackers.default.crops import CONTEXT, SIDE

Floats = NDArray[np.float32]


def smeared(picture: Floats, rng: np.random.Generator) -> Floats:
    """Motion blur, in a random direction."""
    length, angle = min(rng.exponential(2.5) + 1, 9), rng.uniform(0, np.pi)
    margin = int(length) + 1
    padded = np.pad(picture, ((margin, margin), (margin, margin), (0, 0)), "edge")
    shifts = np.linspace(-length, length, margin + 1)[:, None] * [np.sin(angle), np.cos(angle)]
    corners = np.rint(shifts).astype(int) + margin
    return np.mean([padded[y : y + SIDE, x : x + SIDE] for y, x in corners], axis=0)


class Camera:
    """One clip's exposure, resolution, noise and compression."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        saturation = 0 if rng.random() < 0.08 else rng.uniform(0.65, 1.25)
        mixing = saturation * np.eye(3) + (1 - saturation) / 3
        if rng.random() < 0.06:
            mixing = mixing[rng.permutation(3)]
        contrast = np.exp(rng.uniform(-0.3, 0.2) if rng.random() < 0.8 else rng.uniform(-1.2, 0))
        self._mixing = (contrast * mixing).T.astype(np.float32)
        self._black = np.float32(rng.random() ** 2 * 255 * max(1 - contrast, 0))
        self._size = np.exp(rng.uniform(np.log(10), np.log(50))) if rng.random() < 0.38 else 200.0
        """The target's mean side, in the camera's pixels."""
        self._noise = rng.exponential(2.5) * (rng.random() < 0.5)
        self._quality = int(rng.integers(30, 90)) if rng.random() < 0.6 else None
        self._softness = rng.uniform(0.4, 1.0) * (rng.random() < 0.15)

    def shoot(self, picture: Floats, aspect: float, zoom: float) -> Floats:
        """Rows x columns x RGB, as the tracker would crop it from this camera's frame."""
        exposed = picture @ self._mixing + self._black
        image = Image.fromarray(exposed.clip(0, 255).astype(np.uint8))
        sides = CONTEXT * self._size * zoom * np.array([aspect**0.5, aspect**-0.5])
        width, height = sides.clip(10, SIDE).astype(int).tolist()
        image = image.resize((width, height), Image.Resampling.HAMMING)
        if self._softness:
            image = image.filter(ImageFilter.GaussianBlur(self._softness))
        if self._noise:
            noise = self._noise * self._rng.standard_normal((height, width, 1), np.float32)
            image = Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))
        if self._quality:
            # A large target's blocks are small in the crop.
            quality = self._quality if self._size * zoom < SIDE else 50 + self._quality // 2
            image.save(stored := io.BytesIO(), "JPEG", quality=quality)
            image = Image.open(stored)
        return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
