"""Footage without a clock: image files, stacks of pages, and frames that the caller has."""

import re
import sys
import warnings
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from foldtrack.errors import FoldtrackError
from foldtrack.media.picture import Levels, Picture, Pictures, Source, check_size, levels_of, to_rgb

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm", ".pnm", ".jp2", ".tga"}
)

_DAMAGE = (OSError, ValueError, EOFError, SyntaxError, TypeError)
"""What Pillow raises for a damaged file."""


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
        self.index, self.time, self.pixels, self._levels = index, time, pixels, levels

    def rgb(self) -> NDArray[np.uint8]:
        return to_rgb(self.pixels, self._levels)


class _Stills(Source):
    """Arrays of one size, evenly spaced in time."""

    def __init__(self, name: str, first: NDArray[Any], rate: float) -> None:
        self.name, self.rate = name, rate
        self.height, self.width = first.shape[:2]
        check_size(name, self.width, self.height)
        self._levels = (0.0, 255.0) if first.dtype == np.uint8 else levels_of(first)

    def _label(self, index: int) -> str:
        return f"frame {index} of {self.name}"

    def _picture(self, index: int, pixels: NDArray[Any]) -> Picture:
        height, width = pixels.shape[:2]
        if (width, height) != (self.width, self.height):
            raise FoldtrackError(
                f"{self._label(index)} is {width}x{height}, but the first is {self.width}x{self.height}: "
                "give frames of one size"
            )
        return ArrayPicture(index, index / self.rate, pixels, self._levels)


class _Numbered(_Stills):
    """Stills that can be read in any order."""

    count_hint: int

    @abstractmethod
    def _read(self, indices: Iterable[int]) -> Pictures: ...

    def frames(self, start: int = 0, stop: int | None = None) -> Pictures:
        return self._read(range(self.count_hint)[start:stop])

    def frames_backward(self, start: int, stop: int) -> Pictures:
        return self._read(reversed(range(self.count_hint)[start:stop]))

    def times(self) -> Sequence[float]:
        return [index / self.rate for index in range(self.count_hint)]

    def count(self) -> int:
        return self.count_hint


class ImageFiles(_Numbered):
    """A file for each frame."""

    def __init__(self, paths: Sequence[Path], name: str, rate: float) -> None:
        self.paths, self.count_hint = paths, len(paths)
        super().__init__(name, _first_page(paths[0]), rate)

    def _label(self, index: int) -> str:
        return str(self.paths[index])

    def _read(self, indices: Iterable[int]) -> Pictures:
        return (self._picture(index, _first_page(self.paths[index])) for index in indices)


class ImagePages(_Numbered):
    """The pages of one file, such as a TIFF stack."""

    def __init__(self, path: Path, rate: float) -> None:
        self.paths = [path]
        super().__init__(str(path), _first_page(path), rate)
        with _opened(path) as image:
            # The further pictures in a camera's JPEG are previews and depth maps.
            self.count_hint = 1 if image.format == "MPO" else _count_pages(image)

    def _read(self, indices: Iterable[int]) -> Pictures:
        return (self._picture(index, pixels) for index, pixels in _pages(self.paths[0], indices))


def _count_pages(image: Image.Image) -> int:
    """A page that is cut short counts, so that the pages before it are read and then it is reported."""
    pages = 1
    with warnings.catch_warnings(action="ignore"):
        try:
            while True:
                image.seek(pages)
                pages += 1
        except EOFError:
            return pages
        except _DAMAGE:
            return pages + 1


class _FrameList(_Numbered):
    decoded = False

    def __init__(self, frames: Any, rate: float) -> None:
        self._frames, self.count_hint = frames, len(frames)
        super().__init__("the frames", _given_array(frames[0], 0), rate)

    def _read(self, indices: Iterable[int]) -> Pictures:
        return (self._picture(index, _given_array(self._frames[index], index)) for index in indices)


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
        return _first_page(Path(frame))
    array = _array(frame) if isinstance(frame, Image.Image) else np.asarray(frame)
    if array.ndim not in (2, 3) or not array.size:
        found = "None, as after a failed read" if frame is None else f"of shape {array.shape}"
        raise FoldtrackError(f"frame {index} is {found}: give an array of pixels or a PIL image")
    return array


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except (FoldtrackError, FileNotFoundError, PermissionError):
        raise
    except Image.DecompressionBombError:
        raise FoldtrackError(f"{path} is over the limit of 8192x8192 pixels: scale it down") from None
    except _DAMAGE as error:
        raise FoldtrackError(f"{path} is damaged or is no image ({error}): replace or remove it") from None


def _first_page(path: Path) -> NDArray[Any]:
    [(_, pixels)] = _pages(path, [0])
    return pixels


def _pages(path: Path, indices: Iterable[int]) -> Iterator[tuple[int, NDArray[Any]]]:
    with _opened(path) as image, ExitStack() as opened:
        twin: Any = None
        for index in indices:
            image.seek(index)
            low_tiles = _low_byte_tiles(image)
            pixels = _upright_array(image, path)
            if low_tiles:
                twin = twin or opened.enter_context(Image.open(path))
                twin.seek(index)
                twin.tile = low_tiles
                pixels = pixels.astype(np.uint16) << 8 | _upright_array(twin, path)
            yield index, pixels


def _low_byte_tiles(image: Any) -> list[Any]:
    """Pillow keeps the high bytes of 16-bit colour. Told the opposite byte order, it keeps the low ones."""
    tiles = []
    for tile in image.tile:
        alone = not isinstance(tile.args, tuple)
        deep = re.fullmatch(r"(RGB[AX]?;16)([BLN])", str(tile.args if alone else tile.args[0]))
        if not deep:
            return []
        big_endian = deep[2] == "B" or (deep[2] == "N" and sys.byteorder == "big")
        mode = deep[1] + ("L" if big_endian else "B")
        tiles.append(tile._replace(args=mode if alone else (mode, *tile.args[1:])))
    return tiles


def _upright_array(image: Image.Image, name: object) -> NDArray[Any]:
    check_size(name, *image.size)
    ImageOps.exif_transpose(image, in_place=True)
    return _array(image)


def _array(image: Image.Image) -> NDArray[Any]:
    if image.mode.startswith("I;16"):
        return np.asarray(image).astype(np.uint16, copy=False)
    if image.mode in ("I", "F"):
        return np.asarray(image, dtype=np.float32)
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
