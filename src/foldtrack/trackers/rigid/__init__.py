"""Place, size and angle of something that does not bend, by alignment with its keyframe."""

from foldtrack.trackers.rigid.tracker import RigidTracker

__all__ = ["RigidTracker"]
