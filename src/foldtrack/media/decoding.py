"""PyAV's containers and frames, as files and live streams both need them."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from foldtrack.errors import FoldtrackError
from foldtrack.frame import Frame, YuvFrame
from foldtrack.media.picture import DEFAULT_RATE, Picture, check_size, levels_of, to_rgb

BELIEVABLE_RATE = 240
"""A header may give the ticks of its clock as its rate, so one above this is checked against the frames."""

_PLANAR = re.compile(r"yuv[ja]?4[0-4][0-4]p")
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would play a text file as ANSI art.
LUMA_WEIGHTS = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
BT601 = (0.299, 0.114)
FULL_RANGE = 2


def without_secrets(url: str) -> str:
    """A URL for messages, less its password and query."""
    return re.sub(r"://.*@", "://", url).partition("?")[0] if "://" in url else url


def open_input(address: str, **options: Any) -> InputContainer:
    """Open footage, even if its tags are not UTF-8."""
    if int(av.__version__.partition(".")[0]) < 19:  # Later ones always allow that, and have no such option.
        options["metadata_errors"] = "replace"
    return av.open(address, "r", **options)


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The first stream that is footage and not a cover picture."""
    for stream in container.streams.video:
        if Disposition.attached_pic in stream.disposition or container.format.name in _TEXT_FORMATS:
            continue
        if stream.codec_context is None:
            raise FoldtrackError(f"{name} has a codec that FFmpeg cannot decode: convert it to H.264")
        check_size(name, stream.codec_context.width, stream.codec_context.height)
        return stream
    raise FoldtrackError(f"{name} holds no video: give a video file, an image or a folder of images")


def usual_rate(stream: av.VideoStream) -> float:
    return float(stream.average_rate or stream.guessed_rate or DEFAULT_RATE)


def decode(stream: av.VideoStream, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
    """The frames of some packets. Damaged packets are passed over, as a player does."""
    for packet in packets:
        if packet.size:
            yield from _decode_one(stream, packet)
    yield from _decode_one(stream, None)


def _decode_one(stream: av.VideoStream, packet: av.Packet | None) -> list[av.VideoFrame]:
    try:
        frames = stream.codec_context.decode(packet)
    except (av.FFmpegError, EOFError) as error:
        if isinstance(error, MemoryError):
            raise
        return []
    for frame in frames:
        frame.time_base = stream.time_base
    return frames


class Clock:
    """Times that always rise: a frame's own where it has one, and one interval on where the stamps break."""

    def __init__(self, rate: float) -> None:
        self._interval = 1 / rate
        self._origin = 0.0
        self._last: float | None = None
        self._stamps: tuple[int, int] | None = None
        self._by_decoding = False

    def _stamp(self, frame: av.VideoFrame) -> int | None:
        if frame.pts is not None and frame.dts is not None:
            if self._stamps and frame.pts <= self._stamps[0] and frame.dts > self._stamps[1]:
                self._by_decoding = True  # As in AVI, where B-frames leave only those stamps in order.
            self._stamps = frame.pts, frame.dts
        return frame.dts if self._by_decoding or frame.pts is None else frame.pts

    def tell(self, frame: av.VideoFrame) -> float:
        stamp = self._stamp(frame)
        due = 0.0 if self._last is None else self._last + self._interval
        if stamp is not None and frame.time_base:
            seconds = float(stamp * frame.time_base)
            if self._last is None or seconds - self._origin <= self._last:
                self._origin = seconds - due
            due = seconds - self._origin
        self._last = due
        return due


class Layout:
    """What the first frame fixes for all: the size, the way up and the levels."""

    def __init__(self, first: av.VideoFrame, name: str) -> None:
        check_size(name, first.width, first.height)
        self.stored_size = first.width, first.height
        self.rotation, self.mirrored = _orientation(first)
        self.size = self.stored_size[::-1] if self.rotation % 180 else self.stored_size
        form = first.format
        deep = form.components[0].bits > 8
        self.grey = len(form.components) <= 2 and not form.has_palette
        if self.grey:
            self.format = "gray16le" if deep else "gray"
        elif form.is_rgb or form.has_palette or form.is_bayer:
            self.format = "rgb48le" if deep else "rgb24"
        else:
            self.format = form.name if _PLANAR.fullmatch(form.name) else "yuv420p"
        self.levels = levels_of(first.to_ndarray(format="gray16le")) if deep and self.grey else (0.0, 65535.0)


def _orientation(frame: av.VideoFrame) -> tuple[int, bool]:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].astype(float)
    mirrored = bool(a * d < b * c)
    return round(np.degrees(np.arctan2(-b, -a if mirrored else a)) / 90) % 4 * 90, mirrored


class _Converters(threading.local):
    """Setting up a conversion costs more than using it, and threads cannot share one."""

    def __init__(self) -> None:
        self._by_format: dict[str, VideoReformatter] = defaultdict(VideoReformatter)

    def convert(self, frame: av.VideoFrame, format: str) -> av.VideoFrame:
        return self._by_format[format].reformat(frame, format=format, threads=1)


_CONVERTERS = _Converters()


class VideoPicture(Picture):
    video_frame: av.VideoFrame

    def __init__(self, index: int, time: float, frame: av.VideoFrame, layout: Layout) -> None:
        if (frame.width, frame.height) != layout.stored_size:  # A player keeps its window's size too.
            frame = frame.reformat(*layout.stored_size)
        self.index, self.time, self.video_frame = index, time, frame
        self.rotation, self.mirrored = layout.rotation, layout.mirrored
        self._layout = layout

    @cached_property
    def pixels(self) -> Frame:  # type: ignore[override]
        frame = self.video_frame
        if frame.format.name != self._layout.format:
            frame = _CONVERTERS.convert(frame, self._layout.format)
        if not self._layout.format.startswith("yuv"):
            return self.upright(frame.to_ndarray())
        y, u, v = (self.upright(plane_view(plane)) for plane in frame.planes[:3])
        full_range = frame.color_range == FULL_RANGE or frame.format.name.startswith("yuvj")
        return YuvFrame(y, u, v, *LUMA_WEIGHTS.get(frame.colorspace, BT601), full_range)

    def rgb(self) -> NDArray[np.uint8]:
        if isinstance(self.pixels, np.ndarray):
            return to_rgb(self.pixels, self._layout.levels)
        return self.upright(_CONVERTERS.convert(self.video_frame, "rgb24").to_ndarray())


def plane_view(plane: Any) -> NDArray[np.uint8]:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
