"""The trackers, and the contract that they share."""

from collections.abc import Callable
from typing import Protocol

from foldtrack.box import BoxLike
from foldtrack.estimate import Estimate
from foldtrack.frame import Frame


class Tracking(Protocol):
    """A started tracker."""

    def update(self, frame: Frame, elapsed: float = 1.0) -> Estimate:
        """Find the target in a frame that comes `elapsed` usual intervals after the last."""

    def correct(self, frame: Frame, box: BoxLike) -> None:
        """Move to where a person or a detector says that the target is in this frame."""


TrackerFactory = Callable[[Frame, BoxLike], Tracking]
"""Starts a tracker: a tracker's class, or a `functools.partial` of it with options."""
