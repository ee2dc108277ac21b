"""Video files, with exact frame numbers wherever reading starts."""

import threading
from array import array
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

import av
from av.container import InputContainer

from foldtrack.errors import FoldtrackError
from foldtrack.media.decoding import (
    Clock,
    Layout,
    VideoPicture,
    decode,
    usual_rate,
    video_stream,
    without_secrets,
)
from foldtrack.media.picture import Pictures, Source
from foldtrack.media.timeline import Timeline, key_before, read_timeline

BACKWARD_PIXELS = 128 << 20
"""Reading backwards holds at most this many pixels: 64 frames of 1080p, in 200 MB."""
BACKWARD_FRAMES = range(16, 257)
"""The fewest frames that are worth a seek, to the most that are held."""
OPENING = 16
"""Frames that are decoded to check the timeline."""


class CutShortError(FoldtrackError):
    """Every frame that the file holds was read, but it should hold more."""


class VideoFile(Source):
    """Frames are numbered by the timeline, which is read only once a seek or a gap in time calls for it.

    Missing or unsound timestamps give no timeline; frames are then counted as they are decoded.
    """

    def __init__(self, name: str, timeout: float) -> None:
        self.name = without_secrets(name)
        self.paths = [] if "://" in name else [Path(name)]
        self._address = str(self.paths[0].absolute()) if self.paths else name
        self._timeout = None if self.paths else timeout
        self._lock = threading.RLock()
        self._timelines: list[Timeline | None] = []
        self._counted = _Counted()
        with self._opened() as (container, stream):
            stream.thread_type = "SLICE"
            first = next(decode(stream, container.demux(stream)), None)
            if first is None:
                raise FoldtrackError(f"{self.name} has no frame that can be decoded: is it damaged?")
            self._layout = Layout(first, self.name)
            self.width, self.height = self._layout.size
            self.rate = usual_rate(stream)
            self.count_hint = (
                stream.frames or round((container.duration or 0) / av.time_base * self.rate) or None
            )
            self._origin, self._tick = first.pts or 0, stream.time_base or 1

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        try:
            with av.open(self._address, timeout=self._timeout, metadata_errors="replace") as container:
                stream = video_stream(container, self.name)
                stream.thread_type = "AUTO"
                yield container, stream
        except av.FFmpegError as error:
            if isinstance(error, OSError) and self.paths and error.errno in (2, 13):
                raise OSError(error.errno, error.strerror, self.name) from None
            raise FoldtrackError(
                f"{self.name} is no video, or is damaged ({error.strerror}): check that it plays"
            ) from None

    def _timeline(self) -> Timeline | None:
        with self._lock:
            if not self._timelines:
                with self._opened() as (container, stream):
                    opening = [
                        frame.pts for frame in islice(decode(stream, container.demux(stream)), OPENING)
                    ]
                with self._opened() as (container, stream):
                    self._timelines.append(read_timeline(stream, container.demux(stream), opening))
            return self._timelines[0]

    def _seconds(self, stamp: int) -> float:
        return (stamp - self._origin) * self._tick.numerator / self._tick.denominator

    def times(self) -> Sequence[float]:
        if timeline := self._timeline():
            return array("d", map(self._seconds, timeline.stamps))
        try:
            for _ in self.frames(len(self._counted.times)):
                pass
        except CutShortError:
            pass
        return self._counted.times

    def count(self) -> int:
        timeline = self._timeline()
        return len(timeline.stamps if timeline else self.times())

    def frames(self, start: int = 0, stop: int | None = None) -> Pictures:
        if stop is not None and stop <= start:
            return
        with self._opened() as (container, stream):
            yield from self._read(container, stream, start, stop)

    def frames_backward(self, start: int, stop: int) -> Pictures:
        most = max(1, min(BACKWARD_PIXELS // (self.width * self.height), BACKWARD_FRAMES[-1]))
        timeline = self._timeline()
        fewest = 1  # At first, so that the first frames come soon.
        with self._opened() as (container, stream):
            while stop > start:
                keys = timeline.keys if timeline else self._counted.keys
                first = max(keys[key_before(keys, max(stop - fewest, 0))], stop - most, start)
                # One container serves every seek, since opening a long file costs as much as many frames.
                reuse = timeline and key_before(keys, first) > 0
                held = list(self._read(container, stream, first, stop) if reuse else self.frames(first, stop))
                while held:
                    yield held.pop()
                stop, fewest = first, BACKWARD_FRAMES[0]

    def _read(
        self, container: InputContainer, stream: av.VideoStream, start: int, stop: int | None
    ) -> Pictures:
        packets = _Packets(container, stream)
        index = start - 1
        with closing(self._numbered(packets, start)) as numbered:
            for index, time, frame in numbered:
                if index >= start:
                    yield VideoPicture(index, time, frame, self._layout)
                if index + 1 == stop:
                    return
        if packets.cut_short():
            raise CutShortError(f"{self.name} is cut short after frame {index}: copy or download it again")

    def _numbered(
        self, packets: "_Packets", start: int
    ) -> Generator[tuple[int, float, av.VideoFrame], None, None]:
        """Frames with their numbers and times, from `start` or a little before."""
        timeline = self._timeline() if start else None
        if start and not timeline:
            yield from self._counted.read(packets, start, self.rate)
            return
        frames = self._seek(packets, timeline, start) if timeline else decode(packets.stream, packets)
        last: av.VideoFrame | None = None
        index = -1
        for frame in frames:
            if timeline or not self._follows(frame, last):
                timeline = timeline or self._timeline()
                if not timeline:
                    with self._opened() as (container, stream):
                        packets.restart(container, stream)
                        yield from (
                            f for f in self._counted.read(packets, index + 1, self.rate) if f[0] > index
                        )
                    return
                number = timeline.index_of(frame.pts)
                if number is None or number <= index:
                    continue
                # A frame that cannot be decoded keeps its number, and shows the one before it.
                for missing in range(index + 1 if last else number, number):
                    yield missing, self._seconds(timeline.stamps[missing]), last or frame
                index = number - 1
            index, last = index + 1, frame
            yield index, self._seconds(frame.pts or 0), frame

    def _follows(self, frame: av.VideoFrame, last: av.VideoFrame | None) -> bool:
        """Whether no frame can be missing between two."""
        if frame.pts is None:
            return False
        return last is None or 0 < self._seconds(frame.pts) - self._seconds(last.pts or 0) < 1.5 / self.rate

    def _seek(self, packets: "_Packets", timeline: Timeline, start: int) -> Iterator[av.VideoFrame]:
        """Decoded frames that begin with a key frame at or before `start`."""
        key, step = key_before(timeline.keys, start), 1
        if key == 0:
            yield from decode(packets.stream, packets)
            return
        wanted = timeline.stamps[timeline.keys[key]]
        aim = key
        while aim > 0:
            # Some containers land late or between key frames, so aim further back until one does not.
            try:
                packets.container.seek(timeline.stamps[timeline.keys[aim]], stream=packets.stream)
            except av.FFmpegError:
                break
            frames = decode(packets.stream, packets.from_key(wanted))
            first = next((frame for frame in frames if frame.pts is not None and frame.pts >= wanted), None)
            if first is not None and first.pts == wanted:
                yield from chain([first], frames)
                return
            aim, step = aim - step, step * 2
        with self._opened() as (container, stream):
            packets.restart(container, stream)
            yield from decode(stream, packets)


class _Packets:
    """The packets of the video stream, watched for signs that the file ends too soon."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.restart(container, stream)

    def restart(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.container, self.stream = container, stream
        self._cut_short = False

    def __iter__(self) -> Iterator[av.Packet]:
        end, torn = 0.0, False
        try:
            for packet in self.container.demux():
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is not None and packet.time_base:
                    end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.size and packet.stream.index == self.stream.index:
                    torn = packet.is_corrupt
                    yield packet
        except av.InvalidDataError:
            torn = True
        self._cut_short = torn or self._promises_more(end)

    def from_key(self, stamp: int) -> Iterator[av.Packet]:
        """The packets from the key frame with this timestamp, or none if it is already past."""
        packets = iter(self)
        for packet in packets:
            if packet.is_keyframe and packet.pts is not None and packet.pts >= stamp:
                if packet.pts == stamp:
                    yield from chain([packet], packets)
                return

    def _promises_more(self, end: float) -> bool:
        container, stream = self.container, self.stream
        kind = container.format.name.partition(",")[0]
        if kind == "mov" and len(stream.index_entries):
            last = stream.index_entries[len(stream.index_entries) - 1]
            return 0 < container.size < last.pos + last.size
        if kind == "avi" and stream.time_base:
            return end < float((stream.frames - 2) * stream.time_base)
        if kind in ("matroska", "flv") and container.duration:
            return end < container.duration / av.time_base - max(0.25, 2 / usual_rate(stream))
        return False

    def cut_short(self) -> bool:
        return self._cut_short


class _Counted:
    """What decoding has shown so far of a file that has no timeline."""

    def __init__(self) -> None:
        self.times = array("d")
        self.keys = array("q", [0])
        self._key_packets = array("q", [0])
        self._lock = threading.Lock()

    def read(self, packets: _Packets, start: int, rate: float) -> Iterator[tuple[int, float, av.VideoFrame]]:
        """Pass over packets as far as the last known key frame before `start`, and count on from there."""
        with self._lock:
            key = key_before(self.keys, start)
        index, first_packet = self.keys[key], self._key_packets[key]
        packets.stream.codec_context.copy_opaque = True
        clock, shift, begun = Clock(rate), 0.0, key == 0
        for frame in decode(packets.stream, _labelled(packets, first_packet)):
            number = frame.opaque[0] if frame.opaque else None
            if not begun and number != first_packet:
                continue
            time = clock.tell(frame)
            if not begun:
                begun, shift = True, self.times[index]
            with self._lock:
                if index == len(self.times):
                    self.times.append(round(time + shift, 9))
                    if index and frame.key_frame and number:
                        self.keys.append(index)
                        self._key_packets.append(number)
            yield index, self.times[index], frame
            index += 1


def _labelled(packets: _Packets, first: int) -> Iterator[av.Packet]:
    for number, packet in islice(enumerate(packets), first, None):
        packet.opaque = [number]
        yield packet
