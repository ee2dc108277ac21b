"""Checks on the numbers that a user gives a tracker."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from foldtrack.errors import FoldtrackError

MAX_TARGETS = 1000
"""In any one frame."""


def within(option: str, value: Any, low: float, high: float) -> float:
    """A number in a range. With the bounds False and True, a switch."""
    if not (isinstance(value, Real | np.bool_) and low <= float(value) <= high):
        cure = "True or False" if high is True else f"a number from {low:g} to {high:g}"
        raise FoldtrackError(f"{option}={value!r} is not possible: give {cure}")
    return float(value)


def whole(option: str, value: Any, low: int, high: int) -> int:
    """A whole number in a range."""
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise FoldtrackError(f"{option}={value!r} is not possible: give a whole number from {low} to {high}")
    return int(value)


def checked_elapsed(elapsed: Any) -> float:
    """The time since the last frame, in usual intervals."""
    return within("elapsed", elapsed, 0, 1e12)
