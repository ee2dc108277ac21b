"""The atomic-norm particle filter: particles propose boxes, and a dictionary of templates chooses."""

from foldtrack.trackers.atomic.tracker import AtomicTracker

__all__ = ["AtomicTracker"]
