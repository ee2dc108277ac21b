"""Weights for the terms of eq. 5 that follow how well each has lately served (Algorithm 1, step 5)."""

from collections import deque
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

MEMORY = 10
"""Frames remembered."""

LEAST, MOST = 0.5, 2.0
"""Bounds on each weight, as multiples of its first value."""

_TINY = 1e-9


class AdaptiveWeights:
    """Moves weight from terms that fluctuate to those that are steady and set the winner apart.

    The objective is linear in each weight, so plain descent would send all to zero. Instead each weight is
    its first value times a share, and the shares keep their sum.
    """

    def __init__(self, first: Mapping[str, float], rate: float = 0.05) -> None:
        self._first = dict(first)
        self._rate = rate
        self._shares = np.ones(len(first))
        self._memory: deque[ArrayLike] = deque(maxlen=MEMORY)

    @property
    def current(self) -> dict[str, float]:
        """Each term's weight, by name."""
        shares = self._shares.tolist()
        return {name: first * share for (name, first), share in zip(self._first.items(), shares, strict=True)}

    def adapt(self, at_winner: ArrayLike, at_rival: ArrayLike) -> None:
        """Take each term's value at this frame's winner and at a losing candidate."""
        values = np.array([at_winner, at_rival])
        if not np.isfinite(values).all():
            return
        self._memory.append(values)
        if len(self._memory) < 2:
            return
        winners, rivals = np.array(self._memory).swapaxes(0, 1)
        usual = winners.mean(axis=0) + _TINY
        separation = ((rivals - winners) / (rivals + winners + _TINY)).mean(axis=0)
        merit = separation - winners.std(axis=0) / usual
        change = np.abs(winners[-1] - winners[-2]) / usual
        step = (self._rate * (merit - merit.mean())).clip(-change, change)
        step = step.clip(LEAST - self._shares, MOST - self._shares)
        gains, losses = np.maximum(step, 0), np.maximum(-step, 0)
        if moved := min(gains.sum(), losses.sum()):
            self._shares += moved * (gains / gains.sum() - losses / losses.sum())
