"""Follow an object through video from one box.

    import foldtrack

    for estimate in foldtrack.track("clip.mp4", (120, 80, 40, 60)):
        print(estimate.box, estimate.confidence, estimate.visible)

Or own the loop:

    tracker = foldtrack.Tracker(frame, box)
    estimate = tracker.update(next_frame)
    tracker.correct(next_frame, better_box)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.estimate import Estimate, State

if TYPE_CHECKING:
    from foldtrack.measuring import measure
    from foldtrack.pipeline import track, track_targets
    from foldtrack.trackers.atomic import AtomicTracker
    from foldtrack.trackers.default import MultiTracker, Tracker
    from foldtrack.trackers.mrct import MRCT
    from foldtrack.trackers.rigid import RigidTracker

__all__ = [
    "MRCT",
    "AtomicTracker",
    "Box",
    "Estimate",
    "FoldtrackError",
    "MultiTracker",
    "RigidTracker",
    "State",
    "Tracker",
    "measure",
    "track",
    "track_targets",
]

# These load NumPy and Numba, which `foldtrack --help` should not wait for.
_HOMES = {
    "AtomicTracker": "foldtrack.trackers.atomic",
    "MRCT": "foldtrack.trackers.mrct",
    "MultiTracker": "foldtrack.trackers.default",
    "RigidTracker": "foldtrack.trackers.rigid",
    "Tracker": "foldtrack.trackers.default",
    "measure": "foldtrack.measuring",
    "track": "foldtrack.pipeline",
    "track_targets": "foldtrack.pipeline",
}


def __getattr__(name: str) -> Any:
    if name == "adapters":
        return import_module("foldtrack.adapters")
    if name not in _HOMES:
        raise AttributeError(f"module 'foldtrack' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
