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
"""Of the nearest and the given view, against the running mean. The mean drifts with the box; they do not."""
_COLOUR_WEIGHT = 0.3
_ASPECT_STIFFNESS = 0.25
_SHIFT_GAIN = 0.55
_STRETCH_GAIN = 0.47
"""Differences between cells understate fine detail's slope, so a whole Gauss-Newton step would overshoot."""
_MAX_STRETCH = 0.1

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

    @property
    def novelty(self) -> float:
        """The weight of rough cues. On an unchanged target gradients are exact, and those only add error."""
        return 1 - max(self.similarity, 0.0) ** 4


class Views:
    """The running mean of the target's views, the given view, and the earliest others that differ.

    Later views never push those out: each is framed a little worse than the ones that it was fitted to.
    """

    def __init__(self, image: Image, box: Box, colours: ColourModel, capacity: int) -> None:
        self._colours, self._capacity = colours, capacity
        inside = np.clip(1.1 * _SIDE / 2 / _MARGIN + 0.5 - _OFFSETS, 0, 1)
        self._inside = np.outer(inside, inside).astype(np.float32)
        self._everywhere = np.ones_like(self._inside)
        # The mean comes first, then the given view, then the others.
        self._maps = np.empty((0, LIKELIHOOD + 1, _SIDE, _SIDE), np.float32)
        self._gists = np.empty((0, FHOG_CHANNELS * _CORE**2), np.float32)
        self._usual, self._frames = Usual(0.6, 0.03), 0
        self.correct(image, box)

    def correct(self, image: Image, box: Box) -> None:
        """Make this view the mean and the given view."""
        view = self._look(image, box)
        self._maps = np.concatenate([[view.maps, view.maps], self._maps[1 : self._capacity]])
        self._gists = np.concatenate([view.gist, view.gist, self._gists[1 : self._capacity]])

    def match(self, image: Image, box: Box) -> Match:
        view = self._look(image, box)
        to_mean, *to_stored = products(view.gist, self._gists)[0].tolist()
        similarity = max(to_stored)
        nearest = 1 + to_stored.index(similarity)
        return Match(box, view, nearest, similarity, (similarity + to_mean) / 2, to_stored[0])

    def familiarity(self, match: Match) -> float:
        """A match's resemblance, where the target's usual one is 1."""
        return match.resemblance / self._usual.value

    def fit(self, match: Match, trust: float) -> Box:
        """The box shifted and stretched so that it frames the target as the past views do."""
        shares = [1.0, _GIVEN_WEIGHT * max(match.likeness_to_given, 0.0), *[0.0] * (len(self._maps) - 2)]
        shares[match.nearest] += _NEAREST_WEIGHT * match.similarity**2
        maps = match.view.maps, self._maps, shares
        gradients = normal_equations(*maps, range(LIKELIHOOD), self._inside)
        colours = normal_equations(*maps, range(LIKELIHOOD, LIKELIHOOD + 1), self._everywhere)
        dx, dy, sx, sy = _step(gradients + _COLOUR_WEIGHT * match.novelty * colours)
        box, cell = match.box, _SHIFT_GAIN * trust * _MARGIN / _SIDE
        return box.moved(dx * cell * box.w, dy * cell * box.h).scaled(
            _stretch(trust * sx), _stretch(trust * sy)
        )

    def learn(self, image: Image, match: Match, box: Box, trust: float) -> None:
        """Learn that the target is at `box`, after this match. `trust` is from 0 to 1."""
        self._frames += 1
        self._usual.note(match.resemblance, trust)
        if self._frames % _LEARN_INTERVAL or not trust:
            return
        view, rate = self._look(image, box), max(_RATE, 1 / (self._frames + _FIRST_WEIGHT))
        _blend(self._maps[0], view.maps, _LEARN_INTERVAL * trust * rate)
        self._gists[:1] = _gist(self._maps[0])
        if match.similarity < _NEW_BELOW and trust > 0.9 and len(self._maps) <= self._capacity:
            self._maps = np.concatenate([self._maps, [view.maps]])
            self._gists = np.concatenate([self._gists, view.gist])

    def _look(self, image: Image, box: Box) -> View:
        maps = cell_maps(image, box.scaled(_MARGIN, _MARGIN), _SIDE, self._colours)[0][: LIKELIHOOD + 1]
        _level_contrast(maps)
        return View(maps, _gist(maps))


def _stretch(step: float) -> float:
    return math.exp(_STRETCH_GAIN * min(max(step, -_MAX_STRETCH), _MAX_STRETCH))


@kernel("UniTuple(f8, 4)(f8[:, ::1])", brief=True)
def _step(system: NDArray[np.float64]) -> tuple[float, float, float, float]:
    """Solve in place, damped and with a cost on a change of shape. LAPACK's call alone would take longer."""
    stiffness = _ASPECT_STIFFNESS * (system[2, 2] + system[3, 3]) / 2
    for a in range(4):
        system[a, a] += 0.01
        if a >= 2:
            system[a, a] += stiffness
            system[a, 5 - a] -= stiffness
    for a in range(4):  # The matrix is positive definite, so no pivoting is needed.
        for b in range(4):
            factor = (system[b, a] - (a == b)) / system[a, a]
            for c in range(5):
                system[b, c] -= factor * system[a, c]
    return min(max(system[0, 4], -1), 1), min(max(system[1, 4], -1), 1), system[2, 4], system[3, 4]


@kernel("void(f4[:, :, ::1], f4[:, :, ::1], f4)", brief=True)
def _blend(mean: Floats, maps: Floats, rate: float) -> None:
    old, new = mean.reshape(-1), maps.reshape(-1)
    for i in range(len(old)):
        old[i] += rate * (new[i] - old[i])


@kernel("void(f4[:, :, ::1])", brief=True)
def _level_contrast(maps: Floats) -> None:
    """Bring FHOG to one strength in place, or else blur and dim light would read as a change of size."""
    gradients, energy = maps[:FHOG_CHANNELS].reshape(-1), np.float32(0)
    for i in range(len(gradients)):
        energy += gradients[i] * gradients[i]
    gain = np.float32(0.14 / (np.sqrt(energy / len(gradients)) + 0.003))
    for i in range(len(gradients)):
        gradients[i] *= gain


@kernel("f4[:, ::1](f4[:, :, ::1])", brief=True)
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
