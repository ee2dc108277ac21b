"""Finds the target in a window, with a quick filter and a slow one that check each other."""

import math
from typing import NamedTuple

import numpy as np

from foldtrack.box import Box
from foldtrack.trackers.default.usual import Usual
from foldtrack.trackers.default.window import DISTANCES, LABEL, Sample, Window
from foldtrack.vision.algebra import blend
from foldtrack.vision.arrays import Floats2, Floats3, Single
from foldtrack.vision.bounded_filter import UPSAMPLING, bounded_filter, reject, remember, solve
from foldtrack.vision.colour import ColourModel
from foldtrack.vision.fourier import find_peak
from foldtrack.vision.image import Image
from foldtrack.vision.kernels import brief_kernel

_RIDGE = 0.004
_RATE = 0.028
_FIRST_WEIGHT = 7.0
"""The first view counts as this many frames."""
_LATER_PEAK = 0.7
"""A filter fits the view that it was made from better than any later one, by about this much."""
_DISTANCE_COST = 0.15
"""What a peak loses for lying far from where the target was expected."""
_COLOUR_RATE = 0.025
_COLOUR_WEIGHT = 0.6
"""Of the colours' likelihood in the response, whose usual peak is 1."""
_SOLVE_INTERVAL = 6
_ITERATIONS = 7
_FIRST_ITERATIONS = 30
_PEAK_RATE = 0.03
_SLOW_RATE = 0.006
_SLOW_FIRST_WEIGHT = 3.0
_SLOW_PEAK_RATE = 0.01
_SLOW_SURE = 0.8
"""The slow filter hardly learns from what it scores lower than this."""
_SLOW_IN_SCORE = 0.15
_SLOW_IN_IDENTITY = 0.6
_USUAL_COLOURING = 0.7
"""Down to this share of their usual values, likelihood and kinship raise no doubt."""
_FIRST_KINSHIP = 0.8
_CORRECTION_RATE = 0.5


class Sighting(NamedTuple):
    """The best box in a window, and each filter's score there, where its usual one is 1."""

    sample: Sample
    box: Box
    shift: float
    """Cells from the window's centre. The taper lowers the scores of a distant peak."""
    quick: float
    slow: float
    likelihood: float
    clutter: float
    """The deviation of the scores over the window. In busy surroundings a high peak is often chance."""
    kinship: float

    @property
    def score(self) -> float:
        """How much it looks like the target of late."""
        return self.quick + _SLOW_IN_SCORE * (self.slow - self.quick)

    @property
    def identity(self) -> float:
        """How much it looks like the target of old, which a short spell on the wrong object cannot spoil."""
        return self.quick + _SLOW_IN_IDENTITY * (self.slow - self.quick)


class Locator:
    """The quick filter fits the recent frames. The slow one averages it, over the frames it agrees with."""

    def __init__(self, image: Image, box: Box, colours: ColourModel) -> None:
        self._window = Window(image, box, colours)
        first_hat = self._window.sample(image, box).features_hat
        self._filter = bounded_filter(first_hat, LABEL, *self._window.support, _RIDGE)
        self._filters_hat = np.stack([solve(self._filter, _FIRST_ITERATIONS)] * 2)
        sample = self._sample(image, box)
        peak = _LATER_PEAK * float(sample.scores.max())
        self._peak, self._slow_peak = Usual(peak, _PEAK_RATE), Usual(peak, _SLOW_PEAK_RATE)
        self.likelihood = Usual(sample.likelihoods.item(0, 0), _PEAK_RATE)
        self._kinship = Usual(_FIRST_KINSHIP, _PEAK_RATE)
        self._weight, self._slow_weight, self._frames = _FIRST_WEIGHT, _SLOW_FIRST_WEIGHT, 0
        self._slow_owed = 0.0

    def follow(self, image: Image, box: Box) -> Sighting:
        """The target near a box where it is expected."""
        return self._best(self._sample(image, box), _DISTANCE_COST)

    def seek(self, image: Image, box: Box) -> Sighting:
        """Whatever is most like the target in a window where it might be, however far from its centre."""
        return self._best(self._sample(image, box))

    def second_opinion(self, sighting: Sighting) -> Sighting:
        """What `seek` would have found in the same window."""
        return self._best(sighting.sample)

    def colouring(self, sighting: Sighting) -> float:
        """From 0 to 1: how far its colours are the target's, which count for little in the filters."""
        share = min(sighting.likelihood / self.likelihood.value, sighting.kinship / self._kinship.value)
        return min(share / _USUAL_COLOURING, 1.0)

    def learn(self, sighting: Sighting, box: Box, trust: float, lasting_trust: float) -> None:
        """Learn that the target is at `box`, in this sighting's window.

        Both trusts are from 0 to 1. The second is for the slow filter and the colours.
        """
        slow_trust = lasting_trust * min(sighting.slow / _SLOW_SURE, 1.0) ** 3
        self._peak.note(sighting.quick * self._peak.value, trust)
        self._slow_peak.note(sighting.slow * self._slow_peak.value, slow_trust)
        self.likelihood.note(sighting.likelihood, lasting_trust)
        self._kinship.note(sighting.kinship, lasting_trust)
        self._weight, self._slow_weight = self._weight + trust, self._slow_weight + slow_trust
        self._slow_owed += (1 - self._slow_owed) * slow_trust * max(_SLOW_RATE, 1 / self._slow_weight)

        sample = sighting.sample
        remember(self._filter, self._window.centred(sample, box), trust * max(_RATE, 1 / self._weight))
        self._window.learn_colours(sample, box, _COLOUR_RATE * lasting_trust)
        self._frames += 1
        if self._frames % _SOLVE_INTERVAL == 0 or self._frames < 4:
            self._teach_slow_filter(self._slow_owed)
            self._solve(_ITERATIONS)

    def reject(self, sighting: Sighting, frames: float) -> None:
        """Learn that the target is nowhere in this sighting's window, with the weight of so many frames."""
        reject(self._filter, sighting.sample.features_hat, frames * _RATE)

    def correct(self, image: Image, box: Box) -> None:
        """Learn from a box that is certain, and keep the past at half its weight."""
        self._window.learn_colours(self._window.sample(image, box), box, _CORRECTION_RATE)
        remember(self._filter, self._window.sample(image, box).features_hat, _CORRECTION_RATE)
        self._solve(2 * _ITERATIONS)
        self._teach_slow_filter(_CORRECTION_RATE)

    def _solve(self, iterations: int) -> None:
        self._filters_hat[0] = solve(self._filter, iterations)

    def _teach_slow_filter(self, rate: float) -> None:
        quick_hat, slow_hat = self._filters_hat.reshape(2, -1)
        blend(slow_hat, quick_hat, rate)
        self._slow_owed = 0.0

    def _sample(self, image: Image, box: Box) -> Sample:
        return self._window.sample(image, box, self._filters_hat)

    def _best(self, sample: Sample, distance_cost: float = 0.0) -> Sighting:
        gains = 1 / self._peak.value, 1 / self._slow_peak.value
        dx, dy, cues = _best_shift(sample.scores, *gains, sample.likelihoods, distance_cost)
        box = self._window.move(sample.box, dx, dy)
        return Sighting(
            sample, box, math.hypot(dx, dy) / UPSAMPLING, *cues, self._window.kinship(sample, box)
        )


@brief_kernel
def _best_shift(
    scores: Floats3, quick_gain: Single, slow_gain: Single, likelihoods: Floats2, distance_cost: Single
) -> tuple[float, float, tuple[float, float, float, float]]:
    """The shift at which the sum of every cue is highest, and its `Sighting` from `quick` to `clutter`."""
    merits: Floats2 = np.empty(likelihoods.shape, np.float32)
    total = squares = np.float32(0)
    for y in range(merits.shape[0]):
        for x in range(merits.shape[1]):
            quick, slow = quick_gain * scores[0, y, x], slow_gain * scores[1, y, x]
            others = np.float32(_COLOUR_WEIGHT) * likelihoods[y, x] - distance_cost * DISTANCES[y, x]
            merits[y, x] = quick + np.float32(_SLOW_IN_IDENTITY) * (slow - quick) + others
            total += quick + slow
            squares += (quick + slow) * (quick + slow)
    clutter = math.sqrt(max(float(squares / merits.size - (total / merits.size) ** 2), 0.0)) / 2
    dx, dy, _ = find_peak(merits, True)
    y, x = round(dy), round(dx)
    quick, slow = quick_gain * scores[0, y, x], slow_gain * scores[1, y, x]
    return dx, dy, (max(quick, 0.0), max(slow, 0.0), likelihoods[y, x], clutter)
