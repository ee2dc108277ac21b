"""The default tracker: a correlation filter locates, past views size and verify, and particles search."""

from foldtrack.trackers.default.tracker import Tracker

__all__ = ["Tracker"]
