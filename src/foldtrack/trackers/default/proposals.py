"""Where to look for a missing target: particles, weighed by colour, at a fixed cost for each frame."""

import math

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box
from foldtrack.vision.colour import ColourModel
from foldtrack.vision.fhog import CELL
from foldtrack.vision.image import Image
from foldtrack.vision.kernels import Floats, kernel
from foldtrack.vision.particles import scatter
from foldtrack.vision.pooling import Boxes, IntegralMaps

_REGION = 24
"""Target sizes along each side of the region that one call examines."""
_CELLS_PER_SIZE = 1.5
_ROAM_FROM = 4.0
"""From this spread on, every other region lies anywhere in the frame."""
_NEAR_PARTICLES = 100
_EVEN_PARTICLES = 500
_RESIZED_SHARE = 0.5
_RESIZING = 0.2
"""Once the target has been gone for a while, some draws try another size. This is its log's deviation."""
_COLOUR_WEIGHT = 5.0
_CONTRAST_WEIGHT = 10.0
"""Of the likelihood in a box over that around it, which tells an object from a field of its colour."""
_SURROUND = np.array([-0.7, -0.7, 1.4, 1.4])
_DISTANCE_WEIGHT = 1.5
_REMEMBERED = 16
_REVISIT_COST = 4.0
_REVISIT_DECAY = 0.85
"""What a particle loses for lying where the latest proposal lay, and the share of that for each before."""


def size_of(box: Box) -> float:
    """The unit of distance. A speck moves by more than its own size."""
    return max(math.sqrt(box.w * box.h), 4.0)


class Proposals:
    def __init__(self, colours: ColourModel) -> None:
        self._colours = colours
        self._rng = np.random.default_rng(0)
        self._visited = np.full((_REMEMBERED, 2), np.inf)
        self._roaming = False

    def draw(
        self, image: Image, expected: Box, spread: float, usual_likelihood: float, count: int
    ) -> list[Box]:
        """The likeliest boxes apart from the expected one, which may be off by `spread` target sizes."""
        if spread > _ROAM_FROM and self._rng.random() < _RESIZED_SHARE:
            growth = math.exp(_RESIZING * self._rng.standard_normal())
            expected = expected.scaled(growth, growth)
        size, centre = size_of(expected), expected.centre
        self._roaming = spread >= _ROAM_FROM and not self._roaming
        cx, cy = (self._rng.random(2) * (image.width, image.height)).tolist() if self._roaming else centre
        region = _region(image, cx, cy, _REGION * size)
        even = self._rng.random((_EVEN_PARTICLES, 2)) * region[2:] + region[:2]
        near = scatter(np.full((_NEAR_PARTICLES, 2), centre), spread * size, self._rng)
        centres = np.concatenate([even, near.clip(region[:2], (region.x + region.w, region.y + region.h))])
        boxes = np.empty((len(centres), 4))
        boxes[:, :2], boxes[:, 2:] = centres - (expected.w / 2, expected.h / 2), expected[2:]
        pooled = IntegralMaps(self._likelihoods(image, region, size) / np.float32(usual_likelihood), region)
        inside, around = pooled.means(boxes), pooled.means(boxes + _SURROUND * size)
        chosen = _choose(centres, inside, around, centre, size, spread, self._visited, count)
        return [Box(*box) for box in boxes[chosen].tolist()]

    def _likelihoods(self, image: Image, region: Box, size: float) -> Floats:
        rows, columns = (max(int(_CELLS_PER_SIZE * side / size), 8) for side in (region.h, region.w))
        cells = np.empty((4, rows, columns), np.float32)
        self._colours.describe(image.patch(region, (CELL * rows, CELL * columns)), cells)
        return cells[:1]


def _region(image: Image, cx: float, cy: float, side: float) -> Box:
    """A square about a point, moved and cut to lie in the frame."""
    w, h = min(side, image.width), min(side, image.height)
    return Box(min(max(cx - w / 2, 0), image.width - w), min(max(cy - h / 2, 0), image.height - h), w, h)


@kernel("i8[::1](f8[:, ::1], f4[:, ::1], f4[:, ::1], UniTuple(f8, 2), f8, f8, f8[:, ::1], i8)")
def _choose(
    centres: Boxes,
    inside: Floats,
    around: Floats,
    expected: tuple[float, float],
    size: float,
    spread: float,
    visited: Boxes,
    count: int,
) -> NDArray[np.int64]:
    """The best particles that lie apart. They go to the front of `visited`."""
    chosen, scores = np.zeros(count, np.int64), np.empty(len(centres))
    reach = 2 * size * size  # Squared. Beyond it, a window around one place no longer sees another well.
    for i in range(len(centres)):
        x, y = centres[i, 0], centres[i, 1]
        away = (x - expected[0]) ** 2 + (y - expected[1]) ** 2
        score = _COLOUR_WEIGHT * (min(inside[i, 0], 1.0) - max(1 - away / reach, 0.0))
        score += _CONTRAST_WEIGHT * (inside[i, 0] - around[i, 0])
        score -= _DISTANCE_WEIGHT * math.log1p(away / (size * spread) ** 2)
        cost = _REVISIT_COST
        for k in range(len(visited)):
            score -= cost * max(1 - ((x - visited[k, 0]) ** 2 + (y - visited[k, 1]) ** 2) / reach, 0.0)
            cost *= _REVISIT_DECAY
        scores[i] = score
    for n in range(count):
        for i in range(len(centres)):
            if scores[i] > scores[chosen[n]]:
                chosen[n] = i
        x, y = centres[chosen[n], 0], centres[chosen[n], 1]
        for i in range(len(centres)):
            scores[i] -= 20 * max(1 - ((x - centres[i, 0]) ** 2 + (y - centres[i, 1]) ** 2) / reach, 0.0)
        for k in range(len(visited) - 1, 0, -1):
            visited[k, 0], visited[k, 1] = visited[k - 1, 0], visited[k - 1, 1]
        visited[0, 0], visited[0, 1] = x, y
    return chosen
