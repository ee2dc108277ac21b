"""Where to look for a missing target: particles, weighed by colour, at a fixed cost for each frame."""

import math
from typing import NamedTuple

import numpy as np

from foldtrack.box import Box
from foldtrack.vision.arrays import Doubles1, Doubles2, Floats3
from foldtrack.vision.colour import ColourModel, describe_colours
from foldtrack.vision.fhog import CELL
from foldtrack.vision.image import Image, patch_of
from foldtrack.vision.kernels import kernel, subroutine
from foldtrack.vision.pooling import Boxes, box_means, integrate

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
_SURROUND = 0.7
_DISTANCE_WEIGHT = 1.5
_REMEMBERED = 16
_REVISIT_COST = 4.0
_REVISIT_DECAY = 0.85
"""What a particle loses for lying where the latest proposal lay, and the share of that for each before."""


def size_of(box: Box) -> float:
    """The unit of distance. A speck moves by more than its own size."""
    return max(math.sqrt(box.w * box.h), 4.0)


class Sweep(NamedTuple):
    """How far a search has come. Each draw gives a new one."""

    draws: int = 0
    visited: Doubles2 = np.full((_REMEMBERED, 2), np.inf)

    def draw(
        self, image: Image, colours: ColourModel, likelihood: float, expected: Box, spread: float, count: int
    ) -> tuple[list[Box], "Sweep"]:
        """The likeliest boxes apart from the expected one, which may be off by `spread` target sizes.

        `likelihood` is what the colours in the target's box usually have.
        """
        rng, visited = np.random.default_rng(self.draws), self.visited.copy()
        if spread > _ROAM_FROM and rng.random() < _RESIZED_SHARE:
            growth = math.exp(_RESIZING * rng.standard_normal())
            expected = expected.scaled(growth, growth)
        size, roaming = size_of(expected), spread >= _ROAM_FROM and self.draws % 2
        cx, cy = (rng.random(2) * (image.width, image.height)).tolist() if roaming else expected.centre
        region = _region(image, cx, cy, _REGION * size)
        dice = rng.random((_EVEN_PARTICLES, 2)), rng.standard_normal((_NEAR_PARTICLES, 2))
        places = _propose(image, colours, likelihood, region, expected, size, spread, dice, visited, count)
        return [Box(x, y, expected.w, expected.h) for x, y in places.tolist()], Sweep(self.draws + 1, visited)


def _region(image: Image, cx: float, cy: float, side: float) -> Box:
    """A square about a point, moved and cut to lie in the frame."""
    w, h = min(side, image.width), min(side, image.height)
    return Box.around(
        min(max(cx, w / 2), image.width - w / 2), min(max(cy, h / 2), image.height - h / 2), w, h
    )


@subroutine
def _likelihoods(image: Image, colours: ColourModel, region: Box, size: float) -> Floats3:
    rows, columns = (
        max(int(_CELLS_PER_SIZE * region.h / size), 8),
        max(int(_CELLS_PER_SIZE * region.w / size), 8),
    )
    cells = np.empty((4, rows, columns), np.float32)
    describe_colours(colours, patch_of(image, region, CELL * rows, CELL * columns), cells)
    return cells[:1]


@subroutine
def _particles(
    region: Box, expected: Box, deviation: float, even: Doubles2, normal: Doubles2, margin: float
) -> Boxes:
    """Boxes whose centres lie evenly over the region, and then near the expected one; each with a margin."""
    boxes = np.empty((len(even) + len(normal), 4))
    for axis in range(2):
        start, length, side = region[axis], region[axis + 2], expected[axis + 2]
        for i in range(len(boxes)):
            if i < len(even):
                centre = start + length * even[i, axis]
            else:
                centre = expected[axis] + side / 2 + deviation * normal[i - len(even), axis]
            boxes[i, axis] = min(max(centre, start), start + length) - side / 2 - margin
            boxes[i, axis + 2] = side + 2 * margin
    return boxes


@subroutine
def _discourage(scores: Doubles1, boxes: Boxes, x: float, y: float, size: float, cost: float) -> None:
    """Lower the scores near a place, as far out as a window around it would see well."""
    for i in range(len(scores)):
        scores[i] -= cost * max(
            1 - ((boxes[i, 0] - x) ** 2 + (boxes[i, 1] - y) ** 2) / (2 * size * size), 0.0
        )


@kernel
def _propose(
    image: Image,
    colours: ColourModel,
    usual_likelihood: float,
    region: Box,
    expected: Box,
    size: float,
    spread: float,
    dice: tuple[Doubles2, Doubles2],
    visited: Doubles2,
    count: int,
) -> Doubles2:
    """The corners of the best particles that lie apart. They go to the front of `visited`."""
    maps = integrate(_likelihoods(image, colours, region, size), region)
    boxes = _particles(region, expected, spread * size, dice[0], dice[1], 0.0)
    wider = _particles(region, expected, spread * size, dice[0], dice[1], _SURROUND * size)
    inside, around, scores = box_means(maps, boxes), box_means(maps, wider), np.empty(len(boxes))
    for i in range(len(boxes)):
        away = (boxes[i, 0] - expected.x) ** 2 + (boxes[i, 1] - expected.y) ** 2
        scores[i] = (
            _COLOUR_WEIGHT * min(inside[i, 0] / usual_likelihood, 1.0)
            + _CONTRAST_WEIGHT * (inside[i, 0] - around[i, 0]) / usual_likelihood
            - _DISTANCE_WEIGHT * math.log(1 + away / (size * spread) ** 2)
        )
    _discourage(scores, boxes, expected.x, expected.y, size, _COLOUR_WEIGHT)
    cost = _REVISIT_COST
    for k in range(len(visited)):
        _discourage(scores, boxes, visited[k, 0], visited[k, 1], size, cost)
        cost *= _REVISIT_DECAY
    chosen = np.empty((count, 2))
    for n in range(count):
        best = 0
        for i in range(len(boxes)):
            if scores[i] > scores[best]:
                best = i
        _discourage(scores, boxes, boxes[best, 0], boxes[best, 1], size, 20.0)
        for axis in range(2):
            for k in range(len(visited) - 1, 0, -1):
                visited[k, axis] = visited[k - 1, axis]
            visited[0, axis] = chosen[n, axis] = boxes[best, axis]
    return chosen
