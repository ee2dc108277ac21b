"""Eq. 5 by the inexact augmented Lagrange multiplier method (IALM), for any list of norms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldtrack.sparse.norms import Codes, Norm
from foldtrack.vision.kernels import kernel

Samples = NDArray[np.float32]
"""A descriptor in each row, contiguous."""

_GROWTH = 1.2
_MAX_PENALTY = 8.0
"""The penalty mu starts at 1. If it grew without a cap, the iterations would stall short of the optimum."""

_TIE = 0.02
"""The penalty that ties each norm's copy to the codes, as a share of mu. Templates of unit length resemble
one another, so a stronger tie would drown their differences and slow the solver."""


class Term(NamedTuple):
    weight: float
    norm: Norm


class Fit(NamedTuple):
    """`candidates = codes @ templates + error`, to the solver's tolerance."""

    codes: Codes
    error: Samples


def solve(
    candidates: Samples,
    templates: Samples,
    terms: Sequence[Term],
    error_weight: float,
    *,
    iterations: int = 5000,
    tolerance: float = 1e-5,
    gram: NDArray[np.float64] | None = None,
) -> Fit:
    """Minimise the weighted norms of the codes plus `error_weight` times the l1 norm of the error.

    It suits rows of about unit length. Pass the templates' `gram` matrix if it is at hand.
    """
    if gram is None:
        gram = products(templates, templates)
    # With no norm to tie them to, the codes are tied to their last value, which keeps the system regular.
    inverse = np.linalg.inv(gram + _TIE * max(len(terms), 1) * np.eye(len(gram)))
    codes = products(candidates, templates) @ inverse
    copies = np.zeros((len(terms), *codes.shape))
    multipliers = np.zeros_like(copies)
    error, goal = np.zeros_like(candidates), np.zeros_like(candidates)
    penalty, carry = 1.0, 0.0
    for iteration in range(iterations):
        misfit = _split_error(candidates, templates, codes, error_weight / penalty, carry, error, goal)
        for index, (weight, norm) in enumerate(terms):
            copies[index] = norm.prox(codes + multipliers[index], weight / (_TIE * penalty))
        pull = (copies - multipliers).sum(axis=0) if terms else codes
        previous, codes = codes, (products(goal, templates) + _TIE * pull) @ inverse
        gaps = codes - copies
        if iteration and misfit < tolerance and max(_peak(gaps), _peak(codes - previous)) < tolerance:
            break
        carry = max(1 / _GROWTH, penalty / _MAX_PENALTY)
        penalty /= carry
        multipliers = (multipliers + gaps) * carry
    return Fit(codes, error)


def _peak(values: NDArray[np.float64]) -> float:
    return float(np.abs(values).max(initial=0.0))


@kernel("f8[:, ::1](f4[:, ::1], f4[:, ::1])")
def products(first: Samples, second: Samples) -> NDArray[np.float64]:
    """`first @ second.T` on the caller's thread: at this size, BLAS would wake a thread for every core."""
    if first.shape[1] != second.shape[1]:
        raise ValueError("the rows differ in length")
    result = np.empty((len(first), len(second)))
    for j in range(len(second)):
        for i in range(len(first)):
            total = np.float32(0)
            for k in range(first.shape[1]):
                total += first[i, k] * second[j, k]
            result[i, j] = total
    return result


@kernel("f4(f4[:, ::1], f4[:, ::1], f8[:, ::1], f4, f4, f4[:, ::1], f4[:, ::1])")
def _split_error(
    candidates: Samples,
    templates: Samples,
    codes: Codes,
    threshold: float,
    carry: float,
    error: Samples,
    goal: Samples,
) -> float:
    """Step the multiplier U and then the error E, and return the length of Y - D Z - E before the step.

    U is kept inside `goal`, Y - E + U, which the next codes must fit; `carry` rescales it for the new mu.
    """
    length = candidates.shape[1]
    fitted = np.empty(length, np.float32)
    misfit = np.float32(0)
    for i in range(len(candidates)):
        for k in range(length):
            fitted[k] = 0
        for j in range(len(templates)):
            code = np.float32(codes[i, j])
            for k in range(length):
                fitted[k] += code * templates[j, k]
        for k in range(length):
            residual = candidates[i, k] - fitted[k]
            misfit += (residual - error[i, k]) * (residual - error[i, k])
            multiplier = (goal[i, k] - fitted[k]) * carry
            loose = residual + multiplier
            error[i, k] = loose - min(max(loose, -threshold), threshold)
            goal[i, k] = candidates[i, k] - error[i, k] + multiplier
    return np.sqrt(misfit)
