"""What a tracker says about one frame."""

from typing import NamedTuple

from foldtrack.box import Box


class Estimate(NamedTuple):
    """Where the target is. While it is lost, `visible` is false and `box` is a finite last guess."""

    box: Box
    confidence: float
    """From 0 to 1."""
    visible: bool
