"""Footage that is no video: image files, stacks of pages, and frames that the caller has."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from foldtrack.errors import FoldtrackError
from foldtrack.media.levels import FULL_BYTE, Levels, levels_of, sampled, to_rgb
from foldtrack.media.pages import array_of, count_pages, read_pages
from foldtrack.media.picture import DEFAULT_RATE, Picture, Pictures, Source, check_size

TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
SUFFIXES = TIFF_SUFFIXES | {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".pgm", ".ppm", ".pnm", ".jp2", ".tga"}


def in_order(paths: Iterable[Path]) -> list[Path]:
    """The images among some paths, as people number them: 2.png before 10.png."""

    def key(path: Path) -> tuple[list[int | str], Path]:
        parts = re.split(r"(\d+)", str(path).casefold())
        return [int(part) if odd % 2 else part for odd, part in enumerate(parts)], path

    images = (path for path in paths if path.suffix.lower() in SUFFIXES and not path.name.startswith("."))
    return sorted((path for path in images if not path.is_dir()), key=key)


class ArrayPicture(Picture):
    pixels: NDArray[Any]

    def __init__(self, index: int, time: float, pixels: NDArray[Any], levels: Levels) -> None:
        self.index, self.time, self.pixels, self.levels = index, time, pixels, levels
        if pixels.dtype.kind == "f" and not np.isfinite(pixels.flat[0]):
            self.damaged = not np.isfinite(pixels).any()

    def rgb(self) -> NDArray[np.uint8]:
        return to_rgb(self.pixels, self.levels)


class _Stills(Source):
    """Arrays of one size."""

    def __init__(self, name: str, first: NDArray[Any], rate: float) -> None:
        self.name, self.rate = name, rate
        self.height, self.width = first.shape[:2]
        check_size(name, self.width, self.height)
        self._levels = FULL_BYTE if first.dtype == np.uint8 else levels_of(chain([first], self._samples()))

    def _samples(self) -> Iterator[NDArray[Any]]:
        """Later frames, where they can be had in advance."""
        return iter(())

    def _time(self, index: int) -> float:
        return index / self.rate

    def _label(self, index: int) -> str:
        return f"frame {index} of {self.name}"

    def _picture(self, index: int, pixels: NDArray[Any]) -> Picture:
        height, width = pixels.shape[:2]
        if (width, height) != (self.width, self.height):
            raise FoldtrackError(
                f"{self._label(index)} is {width}x{height}, but the first is {self.width}x{self.height}: "
                "give frames of one size"
            )
        return ArrayPicture(index, self._time(index), pixels, self._levels)


class _Numbered(_Stills):
    """Stills that can be read in any order."""

    count_hint: int

    @abstractmethod
    def _arrays(self, indices: Sequence[int]) -> Iterable[NDArray[Any]]: ...

    def _samples(self) -> Iterator[NDArray[Any]]:
        with suppress(FoldtrackError):  # A damaged frame is reported when its turn comes.
            yield from self._arrays(sampled(self.count_hint)[1:])

    def _read(self, indices: Sequence[int]) -> Pictures:
        return (self._picture(*pair) for pair in zip(indices, self._arrays(indices), strict=True))

    def frames(self, start: int = 0, stop: int | None = None) -> Pictures:
        return self._read(range(self.count_hint)[start:stop])

    def frames_backward(self, start: int, stop: int) -> Pictures:
        return self._read(range(self.count_hint)[start:stop][::-1])

    def times(self) -> Sequence[float]:
        return list(map(self._time, range(self.count_hint)))

    def count(self) -> int:
        return self.count_hint


class ImageFiles(_Numbered):
    """A file for each frame."""

    def __init__(self, paths: Sequence[Path], name: str, rate: float) -> None:
        self.paths, self.count_hint = paths, len(paths)
        super().__init__(name, _first_frame(paths[0]), rate)

    def _label(self, index: int) -> str:
        return str(self.paths[index])

    def _arrays(self, indices: Sequence[int]) -> Iterable[NDArray[Any]]:
        return (_first_frame(self.paths[index]) for index in indices)


class ImagePages(_Numbered):
    """The pages of one file, such as an animated PNG."""

    def __init__(self, path: Path, rate: float) -> None:
        self.paths, self.count_hint = [path], count_pages(path)
        super().__init__(str(path), _first_frame(path), rate)

    def _arrays(self, indices: Sequence[int]) -> Iterable[NDArray[Any]]:
        return read_pages(self.paths[0], indices)


class Stack(_Numbered):
    """A TIFF, on its own clock if it has one and no `rate` is given."""

    def __init__(self, path: Path, choice: Mapping[str, int], rate: float | None) -> None:
        from foldtrack.media.tiff import TiffStack

        self._stack, self.choice = TiffStack(path, choice), choice
        self.paths, self.count_hint = [path], self._stack.count
        self._times = None if rate else self._stack.times
        if self._times and self._times[-1]:
            rate = (self.count_hint - 1) / self._times[-1]
        [first] = self._stack.read([0])
        super().__init__(str(path), first, rate or DEFAULT_RATE)

    def _time(self, index: int) -> float:
        return self._times[index] if self._times else super()._time(index)

    def _arrays(self, indices: Sequence[int]) -> Iterable[NDArray[Any]]:
        return self._stack.read(indices)

    def other_views(self) -> Iterator[Source]:
        slices = [{"slice": place + 1} for place in range(self._stack.slices) if self._stack.slices > 1]
        for depth, channel in product([{}, *slices], range(self._stack.channels)):
            choice = {"series": self.choice.get("series", 1), "channel": channel + 1, **depth}
            yield Stack(self.paths[0], choice, self.rate)


class _FrameList(_Numbered):
    decoded = False

    def __init__(self, frames: Any, rate: float) -> None:
        self._frames, self.count_hint = frames, len(frames)
        super().__init__("the frames", _given_array(frames[0], 0), rate)

    def _arrays(self, indices: Sequence[int]) -> Iterable[NDArray[Any]]:
        return (_given_array(self._frames[index], index) for index in indices)


class _FrameStream(_Stills):
    decoded = seekable = False

    def __init__(self, frames: Iterator[Any], rate: float) -> None:
        for first in frames:
            super().__init__("the frames", _given_array(first, 0), rate)
            self._frames = enumerate(chain([first], frames))
            return
        raise FoldtrackError("there are no frames: give at least one")

    def frames(self, start: int = 0, stop: int | None = None) -> Pictures:
        for index, frame in islice(self._frames, start, stop):
            yield self._picture(index, _given_array(frame, index))


def given_frames(frames: Iterable[Any], rate: float) -> Source:
    """The caller's own arrays or PIL images."""
    if not isinstance(frames, Iterable):
        raise FoldtrackError(f"a {type(frames).__name__} is no source: give a path, a URL or some frames")
    if isinstance(frames, np.ndarray) and frames.ndim == 3 and frames.shape[2] in (3, 4):
        raise FoldtrackError(f"an array of shape {frames.shape} is one frame: give a list of frames")
    if isinstance(frames, Sequence | np.ndarray) and len(frames):
        return _FrameList(frames, rate)
    return _FrameStream(iter(frames), rate)


def _given_array(frame: Any, index: int) -> NDArray[Any]:
    if isinstance(frame, str | Path):
        return _first_frame(Path(frame))
    array = array_of(frame) if isinstance(frame, Image.Image) else np.asarray(frame)
    if array.ndim not in (2, 3) or not array.size:
        found = "None, as after a failed read" if frame is None else f"of shape {array.shape}"
        raise FoldtrackError(f"frame {index} is {found}: give an array of pixels or a PIL image")
    return array


def _first_frame(path: Path) -> NDArray[Any]:
    if path.suffix.lower() in TIFF_SUFFIXES:
        from foldtrack.media.tiff import TiffStack

        [pixels] = TiffStack(path, {}, alone=True).read([0])
    else:
        [pixels] = read_pages(path, [0])
    return pixels
