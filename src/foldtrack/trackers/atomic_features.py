"""What the atomic tracker sees: maps made once a frame, from which each particle's descriptor is pooled."""

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.trackers.atomic_palette import Palette, colour_bins
from foldtrack.vision.fhog import CELL, fhog
from foldtrack.vision.image import Image, to_grey
from foldtrack.vision.kernels import Floats
from foldtrack.vision.particles import States, boxes_of, spread_of
from foldtrack.vision.pooling import IntegralMaps
from foldtrack.vision.prefilters import cell_moments

_GRIDS = {"gradients": 8, "grey": 16}
"""Cells along each side of a square target's descriptor."""

_MAP_CELLS = 18
"""Cells of the maps along that side. They are finer than a descriptor's, so that it can slide smoothly."""

_MARGIN = 1.15
"""A descriptor covers a little more than the box, to hold the target's outline."""

_ZOOM_STEP = 1.05
_TAPER = 0.8
_GRADIENT_CHANNELS = 28
"""With four of colour, a whole number of the processor's vectors."""

_LIGHT, _COLOUR, _LIKENESS = 0.5, 4.0, 0.5
_COLOUR_CAP = 0.25
"""Like the gradients, colours saturate, so that a vivid patch of background cannot outvote the target."""


class Features:
    """The layout of one target's descriptors: a grid of cells that count for less toward its edges."""

    def __init__(self, kind: str, box: Box) -> None:
        if kind not in _GRIDS:
            raise FoldtrackError(f"there are no features {kind!r}: give {' or '.join(_GRIDS)}")
        self.kind = kind
        stretch = min(max((box.w / box.h) ** 0.25, 0.6), 1 / 0.6)
        counts = round(_GRIDS[kind] / stretch), round(_GRIDS[kind] * stretch)
        down, across = (np.exp(-_TAPER * np.linspace(-1, 1, count) ** 2) for count in counts)
        self.cells = np.outer(down, across).astype(np.float32)
        self.palette = Palette()
        self._origin = np.array(box.centre)
        self._first_cell = _MARGIN * np.array([box.w / stretch, box.h * stretch]) / _MAP_CELLS
        self._first_sides = np.array([box.w, box.h])

    def region(self, centre: States, reach: float) -> tuple[Box, int, int]:
        """What the maps must cover, and their rows and columns.

        Cells lie on a lattice that is fixed in the frame. If they moved with the prediction, the score would
        lean toward it, and the velocity would feed on itself.
        """
        sides = boxes_of(centre)[2:]
        cell = self._first_cell * _ZOOM_STEP ** np.rint(
            np.log(sides / self._first_sides) / np.log(_ZOOM_STEP)
        )
        middle = self._origin + cell * np.rint((centre[:2] - self._origin) / cell)
        counts = 2 * np.ceil((_MARGIN * sides / 2 + reach * spread_of(centre)[:2]) / cell)
        return Box.around(*middle, *counts * cell), int(counts[1]), int(counts[0])

    def cell_energy(self, descriptor: Floats) -> Floats:
        """The sum of squares in each cell, as rows x columns, with the taper undone."""
        cells = descriptor.reshape(*self.cells.shape, -1)
        return np.vecdot(cells, cells) / self.cells**2


class View:
    """One frame around a state, for particles up to `reach` times the target's spread away from it."""

    def __init__(self, image: Image, features: Features, centre: States, reach: float) -> None:
        self._features, self._cells = features, features.cells
        self._region, rows, columns = features.region(centre, reach)
        patch = image.patch(self._region, (CELL * rows, CELL * columns))
        moments = cell_moments(patch)
        self._moments = IntegralMaps(moments, self._region)
        self._bins = colour_bins(moments[:3])
        colours = moments[:3] - moments[:3].mean(axis=(1, 2), keepdims=True)
        if features.kind == "grey":
            maps = colours[:1]
        else:
            colours[0] *= _LIGHT
            colours[1:] *= _COLOUR
            colours /= 1 + np.abs(colours) / _COLOUR_CAP
            likeness = _LIKENESS * features.palette.likeness[self._bins]
            maps = np.concatenate([fhog(to_grey(patch))[:_GRADIENT_CHANNELS], colours, likeness[None]])
        self._maps = IntegralMaps(maps, self._region)

    def learn_colours(self, target: States, rate: float) -> None:
        """Teach the palette. Only later views show the change."""
        self._features.palette.learn(self._bins, self._region, Box(*boxes_of(target)), rate)

    def moments(self, states: States) -> Floats:
        """What the prefilters need to know about each particle."""
        return self._moments.means(boxes_of(states))

    def describe(self, states: States) -> Floats:
        return self._maps.describe(boxes_of(states, _MARGIN), self._cells)

    def respond(self, states: States, pattern: Floats) -> NDArray[np.float64]:
        return self._maps.respond(boxes_of(states, _MARGIN), self._cells, pattern)
