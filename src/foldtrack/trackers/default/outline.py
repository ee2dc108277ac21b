"""Where the outline of a target that stands out lies. A box needs it when the target bends or turns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box
from foldtrack.vision.barrier import barrier_distance
from foldtrack.vision.colour import ColourModel
from foldtrack.vision.image import Image
from foldtrack.vision.kernels import Floats, kernel

Edges = NDArray[np.float64]
"""A value for the left, right, top and bottom. Lengths are in halves of the box's side, outward."""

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
_REGIONS = np.stack([_CORE / _CORE.sum(), _RIM / _RIM.sum(), _BEYOND])


class _Extent(NamedTuple):
    reach: Edges
    """From the centre: 1 where the outline touches the box."""
    blur: Edges


class Outline:
    """The given box shows how far the outline lies from its edges, and whether to trust outlines at all."""

    def __init__(self, image: Image, box: Box, colours: ColourModel) -> None:
        self._colours = colours
        self.correct(image, box)

    def correct(self, image: Image, box: Box) -> None:
        self._given = self._measure(image, box)
        self._gain = _GAIN * max(1 - _MISFIT_COST * float(np.abs(self._given.reach - 1).mean()), 0.0)
        if max(box.w / box.h, box.h / box.w) > _MOST_ELONGATION:
            self._gain = 0.0

    def offsets(self, image: Image, box: Box) -> Edges:
        """How far each edge should move. One that is hard to make out moves less."""
        if not self._gain:
            return np.zeros(4)
        reach, blur = self._measure(image, box)
        return self._gain * (reach - self._given.reach) / (1 + _BLUR_COST * (blur + self._given.blur))

    def misfit(self, image: Image, box: Box) -> float:
        """How far the thing in this box is from filling it as the target did."""
        if not self._gain:
            return 0.0
        return self._gain * float(np.abs(self._measure(image, box).reach - self._given.reach).sum()) / 4

    def _measure(self, image: Image, box: Box) -> _Extent:
        patch = image.patch(box.scaled(_MARGIN, _MARGIN), (_SIDE, _SIDE))
        return _Extent(*_extent(barrier_distance(patch), self._colours.likelihoods(patch), _REGIONS))


def widened(box: Box, offsets: Edges) -> Box:
    left, right, top, bottom = (max(offset, -_MOST_INWARD) / 2 for offset in offsets.tolist())
    return Box(
        box.x - left * box.w, box.y - top * box.h, box.w * (1 + left + right), box.h * (1 + top + bottom)
    )


@kernel("f8[:, ::1](f4[:, ::1], f4[:, ::1], f4[:, :, ::1])", brief=True)
def _extent(distances: Floats, likelihoods: Floats, regions: Floats) -> NDArray[np.float64]:
    """Make a soft mask from the two cues, and walk outward over its lines. Returns reach and blur."""
    side = len(distances)
    core = rim = np.float32(0)
    for y in range(side):
        for x in range(side):
            core += distances[y, x] * regions[0, y, x]
            rim += distances[y, x] * regions[1, y, x]
    scale, lines = 1 / (max(float(core - rim), 0.0) + 5), np.zeros((2, side), np.float32)
    for y in range(1, side - 1):
        for x in range(1, side - 1):
            standing = min(max((distances[y, x] - rim) * scale, 0.0), 1.3)
            neighbours = (
                likelihoods[y - 1, x] + likelihoods[y + 1, x] + likelihoods[y, x - 1] + likelihoods[y, x + 1]
            )
            cues = _BARRIER_WEIGHT * standing + _COLOUR_WEIGHT * (likelihoods[y, x] + neighbours) / 5
            mask = min(max(cues - _OUTSIDE_COST * regions[2, y, x] - _MASK_FLOOR, 0.0), 1.0)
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
