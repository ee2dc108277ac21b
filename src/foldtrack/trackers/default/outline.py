"""Where the outline of a target that stands out lies. A box needs it when the target bends or turns."""

import numpy as np

from foldtrack.box import Box
from foldtrack.vision.arrays import Doubles2
from foldtrack.vision.barrier import barrier_distance
from foldtrack.vision.colour import ColourModel, pixel_likelihoods
from foldtrack.vision.image import Image, patch_of
from foldtrack.vision.kernels import kernel

_SIDE = 48
_MARGIN = 2.0
"""The patch's side over the box's."""
_COLOUR_WEIGHT = 1.5
_BARRIER_WEIGHT = 3.2
_OUTSIDE_COST = 1.8
_MASK_FLOOR = 2.3
"""The mask is the weighted cues less this, kept from 0 to 1."""
_THICKNESS = 0.13
"""A line of the patch is the target's once this share of the box's side is."""
_GAIN = 1.1
_BLUR_COST = 4.0
_MISFIT_COST = 2.7
_MOST_INWARD = 0.6
_MOST_ELONGATION = 12
"""Along a thinner box, the square patch is too coarse to place the ends."""

_PLACES = np.abs(np.arange(_SIDE, dtype=np.float32) * 2 / _SIDE + 1 / _SIDE - 1) * _MARGIN
_BEYOND = np.maximum(np.maximum.outer(_PLACES, _PLACES) - 1, 0)
_CORE = np.maximum(1 - np.add.outer(_PLACES**2, _PLACES**2), 0)
_RIM = (_BEYOND > 0.25).astype(np.float32)
_CORE, _RIM = _CORE / _CORE.sum(), _RIM / _RIM.sum()


class Outline:
    """The given box shows how far the outline lies from its edges, and whether to trust outlines at all."""

    def __init__(self, image: Image, box: Box, colours: ColourModel) -> None:
        self._colours = colours
        self.correct(image, box)

    def correct(self, image: Image, box: Box) -> None:
        self._reach, self._blur = self._measure(image, box)
        self._gain = _GAIN * max(1 - _MISFIT_COST * sum(abs(reach - 1) for reach in self._reach) / 4, 0.0)
        if max(box.w / box.h, box.h / box.w) > _MOST_ELONGATION:
            self._gain = 0.0

    def offsets(self, image: Image, box: Box) -> list[float]:
        """How far each edge should move. One that is hard to make out moves less."""
        if not self._gain:
            return [0.0] * 4
        edges = zip(*self._measure(image, box), self._reach, self._blur, strict=True)
        return [
            self._gain * (reach - given_reach) / (1 + _BLUR_COST * (blur + given_blur))
            for reach, blur, given_reach, given_blur in edges
        ]

    def misfit(self, image: Image, box: Box) -> float:
        """How far the thing in this box is from filling it as the target did."""
        if not self._gain:
            return 0.0
        edges = zip(self._measure(image, box)[0], self._reach, strict=True)
        return self._gain * sum(abs(reach - given) for reach, given in edges) / 4

    def _measure(self, image: Image, box: Box) -> list[list[float]]:
        return _extent(image, box.scaled(_MARGIN, _MARGIN), self._colours).tolist()


def widened(box: Box, offsets: list[float], share: float) -> Box:
    """The left, right, top and bottom edges moved outward. Offsets are in halves of the box's side."""
    left, right, top, bottom = (max(share * offset, -_MOST_INWARD) / 2 for offset in offsets)
    return Box(
        box.x - left * box.w, box.y - top * box.h, box.w * (1 + left + right), box.h * (1 + top + bottom)
    )


@kernel
def _extent(image: Image, region: Box, colours: ColourModel) -> Doubles2:
    """For each edge, how far the outline reaches (1 if it touches the box), and then how blurred it is.

    It makes a soft mask from two cues, and walks outward over its lines.
    """
    patch = patch_of(image, region, _SIDE, _SIDE)
    distances, likelihoods = barrier_distance(patch), pixel_likelihoods(colours, patch)
    side = len(distances)
    core = rim = np.float32(0)
    for y in range(side):
        for x in range(side):
            core += distances[y, x] * _CORE[y, x]
            rim += distances[y, x] * _RIM[y, x]
    scale, lines = 1 / (max(float(core - rim), 0.0) + 5), np.zeros((2, side), np.float32)
    for y in range(1, side - 1):
        for x in range(1, side - 1):
            standing = min(max((distances[y, x] - rim) * scale, 0.0), 1.3)
            neighbours = (
                likelihoods[y - 1, x] + likelihoods[y + 1, x] + likelihoods[y, x - 1] + likelihoods[y, x + 1]
            )
            cues = _BARRIER_WEIGHT * standing + _COLOUR_WEIGHT * (likelihoods[y, x] + neighbours) / 5
            mask = min(max(cues - _OUTSIDE_COST * _BEYOND[y, x] - _MASK_FLOOR, 0.0), 1.0)
            lines[0, x] += mask
            lines[1, y] += mask
    extent, half = np.zeros((2, 4)), side / _MARGIN / 2
    for edge in range(4):
        cover = 1.0
        for step in range(side // 2):
            line = lines[edge // 2, side // 2 + step if edge % 2 else side // 2 - 1 - step]
            # Away from the middle, whatever lies past a gap is another object.
            cover = min(line / (2 * half * _THICKNESS), cover if step > half / 2 else 1.0)
            extent[0, edge] += cover / half
            extent[1, edge] += 4 * cover * (1 - cover) / half
    return extent
