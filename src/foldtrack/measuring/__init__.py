"""Position, velocity, acceleration and angle from a track, in real units and with y upward."""

from foldtrack.measuring.measurement import Measurement, measure
from foldtrack.measuring.motion import Motion

__all__ = ["Measurement", "Motion", "measure"]
