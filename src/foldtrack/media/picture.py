"""What every source is, and what it yields."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from foldtrack.errors import FoldtrackError
from foldtrack.frame import Frame
from foldtrack.media.levels import FULL_BYTE, Levels

if TYPE_CHECKING:
    import av

MAX_PIXELS = 8192 * 8192
DEFAULT_RATE = 30.0
"""Frames a second, for footage that has no clock."""

TIME_TOLERANCE = 1e-6


class Picture(ABC):
    """One frame of a source."""

    index: int
    time: float
    """Seconds from the first frame."""
    pixels: Frame
    """Upright, in the form that is cheapest to hand to a tracker."""
    damaged: bool = False
    """Whether it could not be decoded, so that some or all of its pixels are another frame's."""
    levels: Levels = FULL_BYTE
    """For pixels of more than 8 bits."""
    video_frame: "av.VideoFrame | None" = None
    """As decoded, before it is turned upright."""
    rotation: int = 0
    """Degrees anticlockwise that turn `video_frame` upright: 0, 90, 180 or 270."""
    mirrored: bool = False
    """Whether left and right are swapped after that turn."""

    @abstractmethod
    def rgb(self) -> NDArray[np.uint8]:
        """Upright rows x columns x RGB, to look at. It may be a view: copy it before drawing on it."""

    def upright(self, stored: NDArray[Any]) -> NDArray[Any]:
        """A view of a plane or an array of `video_frame`, as a player shows it."""
        turned = np.rot90(stored, self.rotation // 90) if self.rotation else stored
        return turned[:, ::-1] if self.mirrored else turned


Pictures = Generator[Picture, None, None]


class Source(ABC):
    """Footage. A seekable source may be read many times, and from several threads at once."""

    name: str
    """For messages; it holds no password."""
    width: int
    height: int
    """Both of the upright picture."""
    rate: float = DEFAULT_RATE
    """The usual number of frames a second."""
    count_hint: int | None = None
    """About how many frames there are."""
    paths: Sequence[Path] = ()
    """The files that are read."""
    seekable: bool = True
    """If not, it is read once, forwards."""
    live: bool = False
    """Whether frames that are not taken in time are dropped."""
    decoded: bool = True
    """Whether frames are made here, so that they may be read ahead and kept."""
    is_video: bool = False
    """Whether it is a video file, whose frames are known to be sound only once they are decoded."""
    retimed: bool = False
    """Whether a rate was given in place of a video's own timestamps."""
    decoder_threads: int = 0
    """For a video file; 0 is as many as suit the cores."""

    @abstractmethod
    def frames(self, start: int = 0, stop: int | None = None) -> Pictures:
        """The frames from `start` up to, but not including, `stop`."""

    def frames_backward(self, start: int, stop: int) -> Pictures:
        """The same frames, last first, in bounded memory."""
        for index in reversed(range(start, stop)):
            yield self.picture(index)

    def times(self) -> Sequence[float]:
        """The time of every frame."""
        raise FoldtrackError(f"{self.name} can only be read once, forwards: record it to a file first")

    def count(self) -> int:
        """The exact number of frames."""
        return len(self.times())

    def frame_at(self, seconds: float) -> int:
        """The first frame at or after a time; `count()` if there is none."""
        return bisect_left(self.times(), seconds - TIME_TOLERANCE)

    def picture(self, index: int) -> Picture:
        """One frame."""
        with closing(self.frames(max(index, 0), index + 1)) as pictures:
            for picture in pictures:
                return picture
        raise FoldtrackError(f"{self.name} has no frame {index}: give 0 to {self.count() - 1}")

    def other_views(self) -> Iterator["Source"]:
        """The same moments and places in other pixels, such as a stack's other channels."""
        return iter(())

    def close(self) -> None:  # noqa: B027
        """Let go of a camera or a connection. Files are open only while they are read."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FoldtrackError(f"{name} is {width}x{height}, over the limit of 8192x8192 pixels: scale it down")
