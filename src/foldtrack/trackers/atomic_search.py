"""One frame of the atomic tracker's particle filter (eq. 2 and 3): from particles to a few candidates."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from foldtrack.trackers.atomic_features import View
from foldtrack.vision.kernels import Floats
from foldtrack.vision.particles import States, resample, scatter, spread_of, weigh

Scores = NDArray[np.float64]

_FIRST_STEP = np.array([0.4, 0.4, 0.005, 0.005])
"""Deviations of the first round, in spreads; those of position are times the reach."""

_NEAR_SHARE, _NEAR_STEP = 0.15, 0.3
"""Most moves are small, so a share of the particles takes a shorter step."""

_SECOND_SHARE, _SECOND_STEP = 0.3, np.array([0.05, 0.05, 0.01, 0.005])
_TEMPERATURE = 0.03
"""A score higher by this much makes a particle e times as likely."""

_STIFFNESS = np.array([0.16, 0.16, 20.0, 35.0])
"""The dynamic model: the share of a good score that each squared spread from the prediction costs."""

_CANDIDATES = 4
_APART, _CLEAR = 0.2, 0.35
_PROBE = np.array([0.03, 0.03, 0.04, 0.04])
STENCIL = np.concatenate([np.zeros((1, 4)), np.diag(_PROBE), -np.diag(_PROBE)])
"""A state, then a small step up each coordinate, then down each, in spreads."""


class Search:
    """The posterior over states in one view: the least-squares score, less the cost of moving there."""

    def __init__(
        self, view: View, pattern: Floats, predicted: States, reach: float, good_score: float
    ) -> None:
        self._view, self._pattern, self._predicted, self._reach = view, pattern, predicted, reach
        self._spread = spread_of(predicted)
        self._stiffness = good_score * _STIFFNESS / (self._spread * [reach, reach, 1, 1]) ** 2
        self._states, self._scores = np.empty((0, 4)), np.empty(0)

    def explore(
        self, particles: States, admit: Callable[[States], States], rng: np.random.Generator
    ) -> States | None:
        """Scatter, weigh and resample in a wide round and a fine one. None if `admit` keeps none."""
        reach = self._spread * [self._reach, self._reach, 1, 1]
        steps = np.tile(_FIRST_STEP * reach, (len(particles), 1))
        steps[:: round(1 / _NEAR_SHARE)] *= _NEAR_STEP
        states = scatter(particles, steps, rng).clip(self._predicted - reach, self._predicted + reach)
        states[0] = self._predicted
        self._weigh(admit(states))
        if not len(self._states):
            return None
        survivors = self._draw(round(_SECOND_SHARE * len(particles)), rng)
        self._weigh(scatter(survivors, _SECOND_STEP * self._spread, rng))
        return self._draw(len(particles), rng)

    def candidates(self) -> States:
        """The highest few peaks that lie apart, best first."""
        scores = self._scores.copy()
        peaks: list[States] = []
        while len(peaks) < _CANDIDATES and scores.max() > -np.inf:
            peaks.append(self._states[scores.argmax()])
            scores[self._distances(peaks[-1]) < _APART] = -np.inf
        if (np.abs(peaks[0] - self._predicted) < _PROBE * self._spread).all():
            peaks[0] = self._predicted  # Free of sampling noise, so a still target's box does not tremble.
        states = self.climb(np.array(peaks))
        return states[np.argsort(-self._posterior(states), kind="stable")]

    def climb(self, states: States) -> States:
        """Move each state toward the top of a parabola along each coordinate, to shed sampling noise."""
        scores = self._posterior((states[:, None] + STENCIL * self._spread).reshape(-1, 4)).reshape(
            len(states), -1
        )
        here, up, down = scores[:, :1], scores[:, 1:5], scores[:, 5:]
        steps = (up - down) / np.maximum(2 * (2 * here - up - down), 1e-6)
        return states + steps.clip(-1, 1) * _PROBE * self._spread

    def distractor(self, target: States) -> States:
        """The best particle that is clear of the target, as a list of one or none."""
        clear = np.flatnonzero(self._distances(target) > _CLEAR)
        return self._states[clear[(self._scores[clear] + self.cost(self._states[clear])).argsort()[-1:]]]

    def cost(self, states: States) -> Scores:
        """Minus the log of p(x_t | x_t-1), in units of score."""
        return (states - self._predicted) ** 2 @ self._stiffness

    def _posterior(self, states: States) -> Scores:
        return self._view.respond(states, self._pattern) - self.cost(states)

    def _weigh(self, states: States) -> None:
        self._states = np.concatenate([self._states, states])
        self._scores = np.concatenate([self._scores, self._posterior(states)])

    def _draw(self, count: int, rng: np.random.Generator) -> States:
        return resample(self._states, weigh(self._scores / _TEMPERATURE), count, rng)

    def _distances(self, state: States) -> Scores:
        offsets = (self._states[:, :2] - state[:2]) / self._spread[:2]
        return np.sqrt(np.vecdot(offsets, offsets))
