"""The default tracker as users call it: it checks what they give, and runs one target."""

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import BoxLike, checked_box
from foldtrack.estimate import Estimate
from foldtrack.frame import Frame
from foldtrack.trackers.default.target import Settings, Target
from foldtrack.trackers.options import checked_elapsed, whole, within
from foldtrack.vision.reader import FrameReader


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
        outline: Move the edges to the outline that the network sees. Without it, a rigid target's box is
            steadier, and that of one that bends is looser.
        resize: Follow the width and the height. Otherwise the box keeps its size.
    """

    def __init__(
        self,
        frame: Frame,
        box: BoxLike,
        *,
        search: int = 2,
        negatives: float = 2.0,
        views: int = 12,
        outline: bool = True,
        resize: bool = True,
    ) -> None:
        settings = Settings(
            whole("search", search, 0, 64),
            within("negatives", negatives, 0, 100),
            whole("views", views, 1, 256),
            bool(within("outline", outline, False, True)),
            bool(within("resize", resize, False, True)),
        )
        self._reader = FrameReader(frame)
        image = self._reader.read(frame)
        self._width, self._height = image.width, image.height
        self._target = Target(image, checked_box(box, image.width, image.height), settings)

    def update(self, frame: Frame, elapsed: float = 1.0) -> Estimate:
        """Find the target in a frame `elapsed` usual intervals after the last, and learn from it."""
        elapsed, image = checked_elapsed(elapsed), self._reader.read(frame)
        proposal = self._target.propose(image, elapsed)
        return self._target.commit(image, proposal, proposal.best)

    def correct(self, frame: Frame, box: BoxLike) -> None:
        """Move to where a person or a detector says that the target is in this frame, and keep the past."""
        image = self._reader.read(frame)
        self._target.correct(image, checked_box(box, image.width, image.height))

    def mask(self) -> NDArray[np.bool_]:
        """The target's pixels in the last frame, as height x width. There are none if it was not visible."""
        mask = self._target.mask()
        return mask.pixels(self._width, self._height) if mask else np.zeros((self._height, self._width), bool)
