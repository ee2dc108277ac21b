"""A labelled sequence, and what a tracker made of it."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldtrack.errors import FoldtrackError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Absence(Enum):
    """What a frame without the target counts as in a benchmark's curves."""

    LEFT_OUT = auto()
    MISS = auto()
    """As in LaSOT."""
    MISS_BUT_PRECISE = auto()
    """A miss in the success curve, and a hit in the precision curves, as in UAV123."""


@dataclass(frozen=True, eq=False)
class Sequence:
    """One target in one video."""

    name: str
    source: Path
    """A video or a folder of images."""
    truth: Floats
    """A 0-based x, y, w, h for each frame; NaN where the target is absent."""
    origin: int = 1
    """The number of the first pixel in the set's own files, which stored boxes follow."""
    excerpt_from: int | None = None
    """Where the labels begin in the source, if they are known to cover only a part of it."""
    omitted: int = 0
    """Opening frames that the set's own toolkit skips, so that boxes stored by it lack them."""
    attributes: tuple[str, ...] = ()
    subsets: tuple[str, ...] = ()
    boxes_file: str = ""
    """What got10k calls this sequence's result file, where that is not `name`.txt."""
    masks: tuple[Path, ...] = ()
    """An image for each frame, where the set has them."""
    mask_object: int = 1
    """The target's number in those."""
    absence: Absence = Absence.LEFT_OUT

    def __post_init__(self) -> None:
        if not self.present.any():
            raise FoldtrackError(
                f"no label of {self.name} has a box: give x, y, w, h on a row for each frame"
            )

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def present(self) -> Flags:
        return has_box(self.truth)

    def mismatch(self, frames: int) -> FoldtrackError:
        """The error for a source of another length than its labels."""
        cure = "give one label for each frame"
        if len(self) == 1:
            cure = "a test split with withheld labels cannot be scored; use the validation split"
        return FoldtrackError(f"{self.source} has {frames} frames but {len(self)} labels: {cure}")


class Run(NamedTuple):
    """A tracker's answers from the frame where it was started to the end of a sequence."""

    boxes: Floats
    visible: Flags
    seconds: Floats
    """Processor time inside each update; NaN for the first frame, and where it is not known."""
    mask_overlaps: Floats = np.empty(0)
    """The masks' IoU in each frame after the first, if both the tracker and the set have masks."""


def has_box(boxes: Floats) -> Flags:
    """Which rows are finite and have an area."""
    return np.isfinite(boxes.sum(axis=1)) & (boxes[:, 2] > 0) & (boxes[:, 3] > 0)


def filled_run(boxes: Floats, visible: Flags, seconds: Floats) -> Run:
    """A run in which a row without a box counts as a loss, and keeps the box before it."""
    usable = has_box(boxes)
    latest = np.maximum.accumulate(np.where(usable, np.arange(len(boxes)), 0))
    return Run(boxes[latest], visible & usable, seconds)
