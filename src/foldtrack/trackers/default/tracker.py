"""The default tracker for one target: a group of one."""

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import BoxLike
from foldtrack.estimate import Estimate
from foldtrack.frame import Frame
from foldtrack.trackers.default.multi import MultiTracker
from foldtrack.trackers.default.settings import Settings

_NAME = "target"
_USUAL = Settings()


class Tracker:
    """Follows one object from a box in its first frame: its place, its sides, its mask, and if it is there.

    Confidence estimates the chance that the box is on the target. Below 0.75 the tracker also searches
    elsewhere, below 0.3 the target is not visible, and below 0.1 nothing is learned.

    Args:
        search: Windows searched in each frame while the target is in doubt. Raising it finds the target
            sooner and makes those frames slower; with 0 it is only found near where it was expected.
        negatives: The weight of look-alikes seen elsewhere in the frame, as negative samples. Raising it
            makes the tracker slower to accept anything like them.
        views: How many past views the box is aligned with. Raising it remembers more poses.
        outline: Move the edges to the outline that the network sees. Without it, the box of a target that
            bends is looser.
        resize: Follow the width and the height. Otherwise the box keeps its size.
    """

    group = MultiTracker
    """What the pipeline runs in its place."""

    def __init__(
        self,
        frame: Frame,
        box: BoxLike,
        *,
        search: int = _USUAL.search,
        negatives: float = _USUAL.negatives,
        views: int = _USUAL.views,
        outline: bool = _USUAL.outline,
        resize: bool = _USUAL.resize,
    ) -> None:
        self._group = MultiTracker(
            search=search, negatives=negatives, views=views, outline=outline, resize=resize
        )
        self._group.add(_NAME, frame, box)

    def update(self, frame: Frame, elapsed: float = 1.0) -> Estimate:
        """Find the target in a frame `elapsed` usual intervals after the last, and learn from it."""
        return self._group.update(frame, elapsed)[_NAME]

    def correct(self, frame: Frame, box: BoxLike) -> None:
        """Move to where a person or a detector says that the target is in this frame, and keep the past."""
        self._group.add(_NAME, frame, box)

    def mask(self) -> NDArray[np.bool_]:
        """The target's pixels in the last frame, as height x width. There are none if it was not visible."""
        return self._group.mask(_NAME)
