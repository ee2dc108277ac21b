"""What every source is, and what it yields."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from foldtrack.errors import FoldtrackError
from foldtrack.frame import Frame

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
    """Whether it could not be decoded, so that its pixels are another frame's."""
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

    def close(self) -> None:  # noqa: B027
        """Let go of a camera or a connection. Files are open only while they are read."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FoldtrackError(f"{name} is {width}x{height}, over the limit of 8192x8192 pixels: scale it down")


Levels = tuple[float, float]
"""The values that are shown as black and as white."""


def levels_of(first: NDArray[Any]) -> Levels:
    """Levels that spread a deep frame over the screen's range."""
    values = first[..., :3] if first.ndim == 3 else first
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    if first.ndim == 3:  # Colour keeps its black.
        low = min(low, 0.0)
        if first.dtype == np.uint16 and high:  # And its white, which is that of the sensor's depth.
            high = next(white for white in (255.0, 1023.0, 4095.0, 16383.0, 65535.0) if high <= white)
    return low, high if high > low else low + (1.0 if first.dtype.kind == "f" else 65535.0)


def to_rgb(array: NDArray[Any], levels: Levels) -> NDArray[np.uint8]:
    """Any array of pixels as 8-bit RGB."""
    if array.dtype != np.uint8:
        low, high = levels
        scaled = (np.nan_to_num(array.astype(np.float32)) - low) * (255 / (high - low))
        array = np.rint(scaled.clip(0, 255)).astype(np.uint8)
    array = np.atleast_3d(array)
    return array[..., :3] if array.shape[2] >= 3 else array[..., :1].repeat(3, axis=2)
