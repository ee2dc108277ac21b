"""Finds the target in a window, with a quick filter and a slow one that check each other."""

import math
from typing import NamedTuple

import numpy as np

from foldtrack.box import Box
from foldtrack.trackers.default.usual import Usual
from foldtrack.trackers.default.window import Sample, Window
from foldtrack.vision.bounded_filter import UPSAMPLING, BoundedFilter
from foldtrack.vision.colour import ColourModel
from foldtrack.vision.fourier import find_peak
from foldtrack.vision.image import Image
from foldtrack.vision.kernels import Floats

_RIDGE = 0.004
_RATE = 0.028
_FIRST_WEIGHT = 7.0
"""The first view counts as this many frames."""
_GUESS = 0.7
_SLOW_FIRST = 3.0
_PRIOR = 0.15
_PRIOR_WIDTH = 1.0
_COLOUR_RATE = 0.04
_COLOUR_WEIGHT = 0.6
"""Of the colours' likelihood in the response, whose usual peak is 1."""
_SOLVE_INTERVAL = 6
_ITERATIONS = 7
_FIRST_ITERATIONS = 30
_PEAK_RATE = 0.03
_SLOW_RATE = 0.006
_SLOW_PEAK_RATE = 0.01
_SLOW_SURE = 0.8
"""The slow filter hardly learns from what it scores lower than this."""
_SLOW_IN_CONFIDENCE = 0.15
_SLOW_IN_POSITION = 0.35
_SLOW_IN_IDENTITY = 0.6
_CORRECTION_RATE = 0.5


class Responses(NamedTuple):
    """Each filter's score for each shift of a sample, where its usual peak is 1."""

    sample: Sample
    quick: Floats
    slow: Floats


class Sighting(NamedTuple):
    """The best box in a window, and the scores there."""

    responses: Responses
    box: Box
    shift: float
    """Cells from the window's centre. The taper lowers the scores of a distant peak."""
    quick: float
    slow: float
    likelihood: float

    @property
    def confidence(self) -> float:
        """How much it looks like the target of late."""
        return self.quick + _SLOW_IN_CONFIDENCE * (self.slow - self.quick)

    @property
    def identity(self) -> float:
        """How much it looks like the target of old, which a short spell on the wrong object cannot spoil."""
        return self.quick + _SLOW_IN_IDENTITY * (self.slow - self.quick)


class Locator:
    """The quick filter fits the recent frames. The slow one averages it, over the frames it agrees with."""

    def __init__(self, image: Image, box: Box, colours: ColourModel, manifold: float) -> None:
        self._window, self._manifold = Window(image, box, colours), manifold
        sample = self._window.sample(image, box)
        self._filter = BoundedFilter(
            len(sample.features_hat), self._window.label, *self._window.support, _RIDGE
        )
        self._filter.remember(sample.features_hat, 1.0)
        self._filter.solve(_FIRST_ITERATIONS)
        self._slow_hat, self._last_hat = self._filter.filter_hat.copy(), sample.features_hat
        # A filter fits the view it was made from far better than any later one.
        peak = _GUESS * float(self._filter.respond(self._slow_hat, sample.features_hat).max())
        self._peak, self._slow_peak = Usual(peak, _PEAK_RATE), Usual(peak, _SLOW_PEAK_RATE)
        self.likelihood = Usual(sample.likelihoods.item(0, 0), _PEAK_RATE)
        u = (np.fft.fftfreq(2 * len(self._window.label)) * 3.6).astype(np.float32)
        d = u[:, None] ** 2 + u**2
        self._far = d / (d + _PRIOR_WIDTH**2)
        self._weight, self._slow_weight, self._frames = _FIRST_WEIGHT, _SLOW_FIRST, 0

    def follow(self, image: Image, box: Box) -> Sighting:
        """The target near a box where it is expected."""
        return self._best(self._respond(image, box), _SLOW_IN_POSITION, _PRIOR)

    def seek(self, image: Image, box: Box) -> Sighting:
        """Whatever is most like the target of old, near a box where it might be."""
        return self._best(self._respond(image, box), _SLOW_IN_IDENTITY)

    def second_opinion(self, sighting: Sighting) -> Sighting:
        """What `seek` would have found in the same window."""
        return self._best(sighting.responses, _SLOW_IN_IDENTITY)

    def learn(self, sighting: Sighting, box: Box, trust: float) -> None:
        """Learn that the target is at `box`, in this sighting's window. `trust` is from 0 to 1."""
        slow_trust = trust * min(sighting.slow / _SLOW_SURE, 1.0) ** 3
        self._peak.note(sighting.quick * self._peak.value, trust)
        self._slow_peak.note(sighting.slow * self._slow_peak.value, slow_trust)
        self.likelihood.note(sighting.likelihood, trust)
        self._weight, self._slow_weight = self._weight + trust, self._slow_weight + slow_trust
        self._follow_quick_filter(slow_trust * max(_SLOW_RATE, 1 / self._slow_weight))

        rate = trust * max(_RATE, 1 / self._weight)
        positive_hat = self._window.centred(sighting.responses.sample, box)
        self._filter.remember(positive_hat, rate)
        if self._manifold:  # Neighbouring views should get the same response, so their difference gets none.
            self._filter.reject(positive_hat - self._last_hat, self._manifold * rate)
            self._last_hat = positive_hat
        self._window.learn_colours(sighting.responses.sample, box, _COLOUR_RATE * trust)
        self._frames += 1
        if self._frames % _SOLVE_INTERVAL == 0 or self._frames < 4:
            self._filter.solve(_ITERATIONS)

    def reject(self, sighting: Sighting, frames: float) -> None:
        """Learn that the target is nowhere in this sighting's window, with the weight of so many frames."""
        self._filter.reject(sighting.responses.sample.features_hat, frames * _RATE)

    def correct(self, image: Image, box: Box) -> None:
        """Learn from a box that is certain, and keep the past at half its weight."""
        self._window.learn_colours(self._window.sample(image, box), box, _CORRECTION_RATE)
        self._last_hat = self._window.sample(image, box).features_hat
        self._filter.remember(self._last_hat, _CORRECTION_RATE)
        self._filter.solve(2 * _ITERATIONS)
        self._follow_quick_filter(_CORRECTION_RATE)

    def _follow_quick_filter(self, rate: float) -> None:
        self._slow_hat += np.float32(rate) * (self._filter.filter_hat - self._slow_hat)

    def _respond(self, image: Image, box: Box) -> Responses:
        sample = self._window.sample(image, box)
        quick = self._filter.respond(self._filter.filter_hat, sample.features_hat)
        slow = self._filter.respond(self._slow_hat, sample.features_hat)
        return Responses(sample, quick * (1 / self._peak.value), slow * (1 / self._slow_peak.value))

    def _best(self, responses: Responses, slow_share: float, prior: float = 0.0) -> Sighting:
        sample, quick, slow = responses
        peak = find_peak((1 - slow_share) * quick + slow_share * slow + _COLOUR_WEIGHT * sample.likelihoods - prior * self._far)
        at = round(peak.dy), round(peak.dx)
        return Sighting(
            responses,
            self._window.move(sample.box, peak.dx, peak.dy),
            math.hypot(peak.dx, peak.dy) / UPSAMPLING,
            max(quick.item(at), 0.0),
            max(slow.item(at), 0.0),
            sample.likelihoods.item(at),
        )
