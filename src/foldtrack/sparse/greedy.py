"""The norm of any set of atoms, by the greedy forward-backward method (Rao et al.)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import nnls

from foldtrack.errors import FoldtrackError
from foldtrack.sparse.norms import Codes

Vector = NDArray[np.float64]

_NO_GAIN = 1e-11
_VANISHING_STEP = 1e-8
_OUTSIDE_SPAN = 1e-4


class AtomSet:
    """For each row of codes, the least total weight of atoms, of either sign, that add up to it (eq. 4).

    `atoms` has an atom in each row. In a tracker, an atom has an entry for each object template.
    """

    over_time = True

    def __init__(self, atoms: ArrayLike) -> None:
        rows = np.asarray(atoms, dtype=float)
        if rows.ndim != 2 or not rows.any() or not np.isfinite(rows).all():
            raise FoldtrackError("atoms must be a 2-D array of finite numbers, not all zero: an atom a row")
        self._unit = float(np.linalg.norm(rows, axis=1).max())
        self._atoms = np.concatenate([rows, -rows]) / self._unit

    def value(self, codes: Codes) -> float:
        """Infinite for codes that the atoms do not span."""
        total = 0.0
        for row in codes:
            length = float(np.linalg.norm(row))
            weights = self._decompose(row, _VANISHING_STEP * length)
            if np.linalg.norm(row - weights @ self._atoms) > _OUTSIDE_SPAN * length:
                return np.inf
            total += weights.sum()
        return total / self._unit

    def prox(self, codes: Codes, step: float) -> Codes:
        return np.array([self._decompose(row, step / self._unit) for row in codes]) @ self._atoms

    def _decompose(self, row: Vector, step: float) -> Vector:
        if len(row) != self._atoms.shape[1]:
            raise FoldtrackError(f"the atoms have {self._atoms.shape[1]} entries: give each {len(row)}")
        length = float(np.linalg.norm(row)) or 1.0
        return length * forward_backward(self._atoms, row / length, step / length)


def forward_backward(atoms: NDArray[np.float64], target: Vector, cost: float) -> Vector:
    """The weights w >= 0 that minimise `cost * sum(w) + |target - w @ atoms|^2 / 2`."""
    weights = np.zeros(len(atoms))
    # Every round lowers the objective; the bound only guards against cycling in rounding errors.
    for _ in range(10 * len(atoms)):
        gains = atoms @ (target - weights @ atoms) - cost
        best = gains.argmax()
        if gains[best] <= _NO_GAIN or weights[best]:
            break
        # Forward: add the best atom. Backward: those that the refit sets to zero drop out.
        chosen = np.append(np.flatnonzero(weights), best)
        weights[chosen] = _refit(atoms[chosen], target, cost)
    return weights


def _refit(atoms: NDArray[np.float64], target: Vector, cost: float) -> Vector:
    """The best weights for these atoms, as a least-distance problem, which allows dependent atoms."""
    gains = atoms @ target - cost
    scaled, _ = nnls(np.vstack([-atoms.T, gains]), np.append(np.zeros(len(target)), 1.0))
    return scaled / (1 - gains @ scaled)
