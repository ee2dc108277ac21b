"""Where to look for a missing target: particles, weighed by colour, at a fixed cost for each frame."""

import math

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box
from foldtrack.vision.colour import ColourModel
from foldtrack.vision.fhog import CELL
from foldtrack.vision.image import Image
from foldtrack.vision.kernels import Floats
from foldtrack.vision.particles import scatter
from foldtrack.vision.pooling import IntegralMaps

_REGION = 24
"""Target sizes along each side of the region that one call examines."""
_CELLS_PER_SIZE = 1.5
_ROAM_FROM = 4.0
"""From this spread on, every other region lies anywhere in the frame."""
_NEAR_PARTICLES = 100
_EVEN_PARTICLES = 250
_COLOUR_WEIGHT = 8.0
_DISTANCE_WEIGHT = 1.5
_REVISIT_COSTS = 4 * 0.85 ** np.arange(16)
"""What a particle loses for lying where one of the latest proposals lay, newest first."""


def size_of(box: Box) -> float:
    """The unit of distance. A speck moves by more than its own size."""
    return max(math.sqrt(box.w * box.h), 4.0)


class Proposals:
    def __init__(self, colours: ColourModel) -> None:
        self._colours = colours
        self._rng = np.random.default_rng(0)
        self._visited: list[complex] = []
        self._roaming = False

    def draw(
        self, image: Image, expected: Box, spread: float, usual_likelihood: float, count: int
    ) -> list[Box]:
        """The likeliest boxes apart from the expected one, which may be off by `spread` target sizes."""
        size, centre = size_of(expected), expected.centre
        self._roaming = spread >= _ROAM_FROM and not self._roaming
        cx, cy = (self._rng.random(2) * (image.width, image.height)).tolist() if self._roaming else centre
        region = _region(image, cx, cy, _REGION * size)
        even = self._rng.random((_EVEN_PARTICLES, 2)) * region[2:] + region[:2]
        near = scatter(np.tile(centre, (_NEAR_PARTICLES, 1)), spread * size, self._rng)
        centres = np.concatenate([even, near.clip(region[:2], (region.x + region.w, region.y + region.h))])
        boxes = np.empty((len(centres), 4))
        boxes[:, :2], boxes[:, 2:] = centres - (expected.w / 2, expected.h / 2), expected[2:]

        places = centres.view(np.complex128)[:, 0]
        likelihoods = IntegralMaps(self._likelihoods(image, region, size), region).means(boxes)[:, 0]
        scores = _COLOUR_WEIGHT * np.minimum(likelihoods / usual_likelihood, 1.0, dtype=float)
        scores -= _DISTANCE_WEIGHT * np.log1p(np.abs((places - complex(*centre)) / (size * spread)) ** 2)
        known = np.array([complex(*centre), *self._visited])
        scores -= np.append(_COLOUR_WEIGHT, _REVISIT_COSTS)[: len(known)] @ _closeness(
            places, known[:, None], size
        )
        chosen = []
        for _ in range(count):
            best = int(scores.argmax())
            scores -= 20 * _closeness(places, places[best], size)
            self._visited = [places.item(best), *self._visited][: len(_REVISIT_COSTS)]
            chosen.append(Box(*boxes[best].tolist()))
        return chosen

    def _likelihoods(self, image: Image, region: Box, size: float) -> Floats:
        rows, columns = (max(int(_CELLS_PER_SIZE * side / size), 8) for side in (region.h, region.w))
        cells = np.empty((4, rows, columns), np.float32)
        self._colours.describe(image.patch(region, (CELL * rows, CELL * columns)), cells)
        return cells[:1]


def _region(image: Image, cx: float, cy: float, side: float) -> Box:
    """A square about a point, moved and cut to lie in the frame."""
    w, h = min(side, image.width), min(side, image.height)
    return Box(min(max(cx - w / 2, 0), image.width - w), min(max(cy - h / 2, 0), image.height - h), w, h)


def _closeness(
    places: NDArray[np.complex128], others: NDArray[np.complex128], size: float
) -> NDArray[np.float64]:
    """1 at the same place, and 0 where a window around one no longer sees the other well."""
    return np.maximum(1 - np.abs(places - others) ** 2 / (2 * size * size), 0)
