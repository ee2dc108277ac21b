"""Particles over position, size and aspect ratio (eq. 2 of Song, Li and Chen)."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldtrack.box import Box
from foldtrack.vision.pooling import Boxes

States = NDArray[np.float64]
"""Rows of: the centre's x and y, the log of sqrt(w h), and the log of sqrt(w / h)."""

_TO_LOG_SIDES = np.array([[1.0, 1.0], [1.0, -1.0]])


def state_of(box: Box) -> States:
    return np.array([*box.centre, *(_TO_LOG_SIDES @ np.log([box.w, box.h]) / 2)])


def boxes_of(states: States, margin: float = 1.0) -> Boxes:
    """The box of each state, with its sides times `margin`."""
    sides = margin * np.exp(states[..., 2:] @ _TO_LOG_SIDES)
    return np.concatenate([states[..., :2] - sides / 2, sides], axis=-1)


def spread_of(state: States) -> States:
    """The natural unit of each coordinate. A long target moves less along itself than its length suggests."""
    size, aspect = state[2:].tolist()
    across, down = (math.exp(size + min(side / 2, side + 0.5)) for side in (aspect, -aspect))
    return np.array([across, down, 1.0, 1.0])


def scatter(states: States, deviations: ArrayLike, rng: np.random.Generator) -> States:
    """The dynamic model's noise: a Gaussian step for each state."""
    return states + rng.standard_normal(states.shape) * np.asarray(deviations)


def weigh(log_likelihoods: NDArray[np.float64]) -> NDArray[np.float64]:
    """Weights that sum to 1."""
    weights = np.exp(log_likelihoods - log_likelihoods.max())
    return weights / weights.sum()


def resample(states: States, weights: NDArray[np.float64], count: int, rng: np.random.Generator) -> States:
    """Systematic resampling: a state of weight w is drawn w * count times, rounded up or down."""
    picks = weights.cumsum().searchsorted((rng.random() + np.arange(count)) / count, side="right")
    return states[np.minimum(picks, len(states) - 1)]
