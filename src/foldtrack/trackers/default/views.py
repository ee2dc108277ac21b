"""A dictionary of close views of the target. It tells the target from others, and fits the box to it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box
from foldtrack.sparse.solver import products
from foldtrack.trackers.default.features import LIKELIHOOD, cell_maps
from foldtrack.trackers.default.usual import Usual
from foldtrack.vision.alignment import normal_equations
from foldtrack.vision.colour import ColourModel
from foldtrack.vision.fhog import FHOG_CHANNELS
from foldtrack.vision.image import Image
from foldtrack.vision.kernels import Floats, kernel

_SIDE = 16
"""Cells."""
_CORE = 10
"""The side of the cells that are compared, well inside the box."""
_MARGIN = 1.3
"""A view's side over the box's."""
_RATE = 0.015
_FIRST_WEIGHT = 7.0
_LEARN_INTERVAL = 2
_NEW_BELOW = 0.38
"""A view that is less like every stored one than this is stored."""
_NEAREST_WEIGHT = 2.0
_GIVEN_WEIGHT = 1.5
"""Of two stored views against the running mean. The mean drifts with the box; a view does not."""
_COLOUR_WEIGHT = 0.3
_ASPECT_STIFFNESS = 0.25
_SHIFT_GAIN = 0.4
_STRETCH_GAIN = 0.55
"""Differences between cells understate fine detail's slope, so a whole Gauss-Newton step would overshoot."""
_MAX_STRETCH = 0.1
_SPILL_GAIN = 0.14

_OFFSETS = np.abs(np.arange(_SIDE) + 0.5 - _SIDE / 2)


class View(NamedTuple):
    maps: Floats
    """FHOG, then the colours' likelihood."""
    gist: Floats
    """One row of unit length: the product of two is their similarity."""


class Match(NamedTuple):
    box: Box
    view: View
    nearest: int
    similarity: float
    """To the nearest stored view."""
    resemblance: float
    """To that and to the running mean."""
    likeness_to_given: float


class Views:
    """The running mean of the target's views, the given view, and the earliest others that differ.

    Later views never push those out: each is framed a little worse than the ones that it was fitted to.
    """

    def __init__(self, image: Image, box: Box, colours: ColourModel, capacity: int) -> None:
        self._colours, self._capacity = colours, capacity
        inside = np.clip(1.1 * _SIDE / 2 / _MARGIN + 0.5 - _OFFSETS, 0, 1)
        self._inside = np.outer(inside, inside).astype(np.float32)
        self._everywhere = np.ones_like(self._inside)
        self._bands = _bands()
        self._stored: list[View] = []
        self._usual, self._frames = Usual(0.6, 0.03), 0
        self.correct(image, box)

    def correct(self, image: Image, box: Box) -> None:
        """Make this view the mean and the given view."""
        view = self._look(image, box)
        self._mean = View(view.maps.copy(), view.gist)
        self._store([view, *self._stored])
        self._given_spill = self._spill(view)[0]

    def match(self, image: Image, box: Box) -> Match:
        view = self._look(image, box)
        similarities = products(view.gist, self._gists)[0]
        nearest = int(similarities.argmax())
        similarity = similarities.item(nearest)
        resemblance = (similarity + float(np.vdot(view.gist, self._mean.gist))) / 2
        return Match(box, view, nearest, similarity, resemblance, similarities.item(0))

    def familiarity(self, match: Match) -> float:
        """A match's resemblance, where the target's usual one is 1."""
        return match.resemblance / self._usual.value

    def fit(self, match: Match, trust: float) -> Box:
        """The box shifted and stretched so that it frames the target as the past views do."""
        # On an unchanged target the gradients are exact, and the rougher cues would only add error.
        rough = 1 - max(match.similarity, 0.0) ** 4
        system = self._equations(match.view, self._mean, rough)
        for weight, stored in (
            (_NEAREST_WEIGHT * match.similarity**2, self._stored[match.nearest]),
            (_GIVEN_WEIGHT * max(match.likeness_to_given, 0.0), self._stored[0]),
        ):
            system += weight * self._equations(match.view, stored, rough)
        stiffness = _ASPECT_STIFFNESS * (system[2, 2] + system[3, 3]) / 2
        system[2:, 2:4] += ((stiffness, -stiffness), (-stiffness, stiffness))
        dx, dy, sx, sy = np.linalg.solve(system[:, :4] + 0.01 * np.eye(4), system[:, 4]).clip(-1, 1).tolist()
        # Alignment holds on to one part of a bending target, so the box also leans toward spilled colours.
        spill, contrast = self._spill(match.view)
        push = _SPILL_GAIN * rough * contrast * (spill - self._given_spill).clip(-0.5, 0.5)
        left, right, top, bottom = push.tolist()
        box, cell = match.box, trust * _MARGIN / _SIDE
        dx, dy = _SHIFT_GAIN * dx + right - left, _SHIFT_GAIN * dy + bottom - top
        return box.moved(dx * cell * box.w, dy * cell * box.h).scaled(_stretch(trust * sx), _stretch(trust * sy))

    def learn(self, image: Image, match: Match, box: Box, trust: float) -> None:
        """Learn that the target is at `box`, after this match. `trust` is from 0 to 1."""
        self._frames += 1
        self._usual.note(match.resemblance, trust)
        if self._frames % _LEARN_INTERVAL:
            return
        view, mean = self._look(image, box), self._mean.maps
        mean += _LEARN_INTERVAL * trust * max(_RATE, 1 / (self._frames + _FIRST_WEIGHT)) * (view.maps - mean)
        self._mean = View(mean, _gist(mean))
        if match.similarity < _NEW_BELOW and trust > 0.9 and len(self._stored) < self._capacity:
            self._store([*self._stored, view])

    def _look(self, image: Image, box: Box) -> View:
        maps = cell_maps(image, box.scaled(_MARGIN, _MARGIN), _SIDE, self._colours)[0][: LIKELIHOOD + 1]
        _level_contrast(maps)
        return View(maps, _gist(maps))

    def _store(self, views: list[View]) -> None:
        self._stored = views[: self._capacity]
        self._gists = np.concatenate([stored.gist for stored in self._stored])

    def _equations(self, view: View, template: View, rough: float) -> NDArray[np.float64]:
        gradients = normal_equations(view.maps[:LIKELIHOOD], template.maps[:LIKELIHOOD], self._inside)
        colours = normal_equations(view.maps[LIKELIHOOD:], template.maps[LIKELIHOOD:], self._everywhere)
        return gradients + _COLOUR_WEIGHT * rough * colours

    def _spill(self, view: View) -> tuple[Floats, float]:
        """The likelihood along each edge over that within, and how well colours set the target apart."""
        means = self._bands @ view.maps[LIKELIHOOD].reshape(-1)
        return means[:4] / (means[4:8] + 0.05), min(max(2 * (means.item(8) - means.item(9)), 0.0), 1.0)


def _stretch(step: float) -> float:
    return math.exp(_STRETCH_GAIN * min(max(step, -_MAX_STRETCH), _MAX_STRETCH))


def _bands() -> Floats:
    """Rows that average: the left, right, top and bottom edges; the middle for each; the core; the rim."""
    span, middle, core = _OFFSETS < 6, _OFFSETS < 3, _OFFSETS < 4
    edge, early = (_OFFSETS > 5) & (_OFFSETS < 7), np.arange(_SIDE) < _SIDE / 2
    upright = [np.outer(span, columns) for columns in (edge & early, edge & ~early, middle)]
    flat = [band.T for band in upright]
    ring = ~np.outer(_OFFSETS < 7, _OFFSETS < 7)
    bands = np.array(
        [*upright[:2], *flat[:2], upright[2], upright[2], flat[2], flat[2], np.outer(core, core), ring]
    )
    return (bands / bands.sum((1, 2), keepdims=True)).reshape(len(bands), -1).astype(np.float32)


@kernel("void(f4[:, :, ::1])")
def _level_contrast(maps: Floats) -> None:
    """Bring FHOG to one strength in place, or else blur and dim light would read as a change of size."""
    gradients, energy = maps[:FHOG_CHANNELS].reshape(-1), np.float32(0)
    for i in range(len(gradients)):
        energy += gradients[i] * gradients[i]
    gain = np.float32(0.14 / (np.sqrt(energy / len(gradients)) + 0.003))
    for i in range(len(gradients)):
        gradients[i] *= gain


@kernel("f4[:, ::1](f4[:, :, ::1])")
def _gist(maps: Floats) -> Floats:
    """FHOG's core cells less each channel's mean, at unit length."""
    gist, first = np.empty((1, FHOG_CHANNELS * _CORE * _CORE), np.float32), (_SIDE - _CORE) // 2
    row, energy = gist[0], np.float32(0)
    for c in range(FHOG_CHANNELS):
        channel, total = row[c * _CORE * _CORE : (c + 1) * _CORE * _CORE], np.float32(0)
        for y in range(_CORE):
            for x in range(_CORE):
                channel[y * _CORE + x] = maps[c, first + y, first + x]
        for i in range(len(channel)):
            total += channel[i]
        for i in range(len(channel)):
            channel[i] -= total / np.float32(len(channel))
            energy += channel[i] * channel[i]
    gain = np.float32(1 / (np.sqrt(energy) + 1e-3))
    for i in range(len(row)):
        row[i] *= gain
    return gist
