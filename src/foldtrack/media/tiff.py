"""Which of a TIFF's planes are frames, and when they were taken."""

import logging
import math
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC

from foldtrack.errors import FoldtrackError
from foldtrack.media.pages import DAMAGE, damaged_image, read_pages
from foldtrack.media.picture import check_size

_SECONDS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "\\u00b5s": 1e-6, "ms": 1e-3}
_SECONDS |= {"s": 1, "min": 60, "h": 3600, "d": 86_400}
"""By the start of a unit's name."""

# Without a package of further codecs, which is several times the size of all else here.
_DECODED = (COMPRESSION.NONE, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.PACKBITS)

# What it would log of a damaged file is said in the error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class TiffStack:
    """A frame is the first channel at its brightest over all slices, unless a `choice` counts others from 1.

    Without a time axis, the slices or the pages are the frames.
    """

    def __init__(self, path: Path, choice: Mapping[str, int], *, alone: bool = False) -> None:
        self._path = path
        self._flags: dict[str, Any] = {"is_ome": False} if alone else {}  # OME's planes may span files.
        with self._opened() as file:
            self._first = first = file.pages.first
            check_size(path, first.imagewidth, first.imagelength)
            self._dtype = np.dtype(first.dtype or bool).newbyteorder(file.byteorder)
            self._series: int | None = None
            self._offset: int | None = None
            if len(file.series) == 1 or file.is_ome:
                self._series = self._chosen(choice, "series", len(file.series))
            if self._series is None or file.series[0].kind in ("generic", "uniform"):
                self._series, axes, planes = None, "I", self._pages(file)
            else:
                series = file.series[self._series]
                self._first, self._offset = series.keyframe, series.dataoffset
                axes = "".join(axis for axis in series.axes if axis not in "YXS")
                shape = [size for axis, size in zip(series.axes, series.shape, strict=True) if axis in axes]
                planes = np.arange(math.prod(shape)).reshape(shape)
            self._planes = self._by_frame(planes, axes, choice)
            self.count = len(self._planes)
            self.times = _times(file, self._series or 0, self.count)
            """Of each frame, if the file says."""

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with tifffile.TiffFile(self._path, **self._flags) as file:
                yield file
        except (FoldtrackError, FileNotFoundError, PermissionError):
            raise
        except (*DAMAGE, LookupError, RuntimeError, ArithmeticError, struct.error, zlib.error) as error:
            raise damaged_image(self._path, error) from None

    def _pages(self, file: Any) -> NDArray[np.int64]:
        """All but thumbnails. One that is cut off counts, so that it is reported after those before it."""
        if file.is_imagej:
            raise FoldtrackError(f"{self._path} holds fewer images than ImageJ saved: copy it again")
        pages = [page.index for page in file.pages if not (page.index and page.keyframe.is_reduced)]
        file.filehandle.seek(file.pages.next_page_offset)
        link = file.filehandle.read(file.tiff.offsetsize)
        return np.array(pages + [len(file.pages)] * (link != bytes(file.tiff.offsetsize)))

    def _chosen(self, choice: Mapping[str, int], name: str, count: int) -> int:
        if not 1 <= choice.get(name, 1) <= count:
            raise FoldtrackError(f"{self._path} has no {name} {choice[name]}: give 1 to {count}")
        return choice.get(name, 1) - 1

    def _by_frame(self, planes: NDArray[np.int64], axes: str, choice: Mapping[str, int]) -> NDArray[np.int64]:
        """The planes' numbers as frames x slices."""
        sizes = dict(zip(axes, planes.shape, strict=True))
        time = next((axis for axis in "TIQZ" if axis in axes), None)
        self.channels, self.slices = sizes.get("C", 1), 1 if time == "Z" else sizes.get("Z", 1)
        channel = self._chosen(choice, "channel", self.channels)
        depth = self._chosen(choice, "slice", self.slices) if "slice" in choice else slice(None)
        # Axes without a name, as NumPy arrays are saved, run on one after the other.
        picks = {"C": channel, "Z": depth, time: slice(None)}
        planes = planes[tuple(picks.get(axis, 0) for axis in axes)]
        left = [axis for axis in axes if isinstance(picks.get(axis), slice)]
        if "Z" not in left or time == "Z":
            return planes.reshape(-1, 1)
        return np.moveaxis(planes, left.index("Z"), -1).reshape(-1, self.slices)

    def read(self, frames: Iterable[int]) -> Iterator[NDArray[Any]]:
        """The pixels of these frames, upright."""
        planes = self._read_planes(plane for frame in frames for plane in self._planes[frame].tolist())
        for pixels in planes:
            for _ in range(1, self._planes.shape[1]):
                pixels = np.fmax(pixels, next(planes))
            yield pixels

    def _read_planes(self, planes: Iterable[int]) -> Iterator[NDArray[Any]]:
        first = self._first
        plain = first.compression in _DECODED and first.predictor < 3 and first.bitspersample % 8 == 0
        plain &= first.photometric <= PHOTOMETRIC.PALETTE and first.tags.valueof("Orientation", 1) == 1
        with self._opened() as file:
            if plain and self._offset:  # ImageJ gives a large stack's planes no pages.
                for plane in planes:
                    file.filehandle.seek(self._offset + plane * first.nbytes)
                    stored = np.frombuffer(file.filehandle.read(first.nbytes), self._dtype)
                    yield _shown(stored.reshape(first.shape), first)
                return
            listed = file.pages if self._series is None or self._offset else file.series[self._series]
            for handle, pages in groupby((listed[plane] for plane in planes), self._file_of):
                if not plain:
                    yield from read_pages(Path(handle.path), (page.index for page in pages))
                    continue
                handle.open()
                for page in pages:
                    check_size(self._path, page.keyframe.imagewidth, page.keyframe.imagelength)
                    yield _shown(page.asarray(), page.keyframe)
                if handle is not file.filehandle:
                    handle.close()

    def _file_of(self, page: Any) -> Any:
        if page is None:
            raise FoldtrackError(f"{self._path} lacks a plane that it lists: put its other files beside it")
        return page.parent.filehandle


def _shown(stored: NDArray[Any], page: Any) -> NDArray[Any]:
    """Grey or RGB, in one of the types that trackers take."""
    if "S" in page.axes:
        stored = np.moveaxis(stored, page.axes.index("S"), -1)
        stored = stored[..., :3] if page.photometric == PHOTOMETRIC.RGB else stored[..., 0]
    if page.photometric == PHOTOMETRIC.PALETTE:
        colours = page.colormap.T
        return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)[stored]
    if stored.dtype.kind != "u" or stored.itemsize > 2:
        return stored.astype(np.float32)
    stored = stored.astype(stored.dtype.newbyteorder("="), copy=False)
    return ~stored if page.photometric == PHOTOMETRIC.MINISWHITE else stored


def _times(file: Any, series: int, count: int) -> list[float] | None:
    moments: dict[int, float] = {}
    interval = 0.0
    if file.is_ome:
        pixels = ElementTree.fromstring(file.ome_metadata).findall("{*}Image/{*}Pixels")[series]
        interval = _seconds(pixels.get("TimeIncrement", 0), pixels.get("TimeIncrementUnit", "s"))
        for plane in pixels.iterfind("{*}Plane[@DeltaT]"):
            moment = _seconds(plane.attrib["DeltaT"], plane.get("DeltaTUnit", "s"))
            moments.setdefault(int(plane.get("TheT", 0)), moment)
    elif tags := file.imagej_metadata:
        interval = _seconds(tags.get("finterval", 0), tags.get("tunit", "s"))
    times = np.array([moments.get(frame, math.nan) for frame in range(count)])
    if count > 1 and (np.diff(times) > 0).all():
        return (times - times[0]).tolist()
    return [frame * interval for frame in range(count)] if 0 < interval < math.inf else None


def _seconds(value: Any, unit: object) -> float:
    """0 in a unit that is no time, such as frames."""
    scales = (scale for start, scale in _SECONDS.items() if str(unit).lower().startswith(start))
    return float(value) * next(scales, 0)
