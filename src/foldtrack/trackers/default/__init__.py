"""The default tracker: correlation filters locate, templates align, and a small network refines the box."""

from foldtrack.trackers.default.multi import MultiTracker
from foldtrack.trackers.default.tracker import Tracker

__all__ = ["MultiTracker", "Tracker"]
