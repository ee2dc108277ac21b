"""Carrying a video's sound over to a new file."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
from av.container import InputContainer, OutputContainer

COPIED_FROM_RATE = {"aac": 0, "mp3": 16_000}
"""The codecs that browsers play, and the lowest sample rate at which MP4 holds each."""

BITS_PER_CHANNEL = 96_000
LEAD_IN = 0.1
"""Seconds of sound kept before the start, for a decoder to settle on. Players skip them."""


class Soundtrack:
    """Every audio stream: copied if browsers play it, else encoded as AAC.

    `start` is the time in `source` that becomes 0.
    """

    def __init__(self, source: InputContainer, output: OutputContainer, start: float) -> None:
        self._output = output
        self._tracks = {
            stream.index: _Track(stream, output, start)
            for stream in source.streams.audio
            if stream.codec_context
        }
        self.undecodable = len(source.streams.audio) - len(self._tracks)
        self._packets = self._read(source)
        self._next = next(self._packets, None)

    def _read(self, source: InputContainer) -> Iterator[tuple[float, av.Packet]]:
        if not self._tracks:
            return
        with suppress(av.InvalidDataError):  # Reading the picture reports a file that is cut short.
            for packet in source.demux(list(self._tracks)):
                if packet.stream is not None:  # Its stream_index is 0 in the packet that ends a stream.
                    yield from self._tracks[packet.stream.index].convert(packet)

    def write_until(self, seconds: float = math.inf) -> None:
        while self._next and self._next[0] < seconds:
            self._output.mux(self._next[1])
            self._next = next(self._packets, None)


class _Track:
    def __init__(self, source: av.AudioStream, output: OutputContainer, start: float) -> None:
        self._source, self._start = source, start
        self._end = -math.inf
        self._resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        decoder = source.codec_context
        self._copied = decoder.rate >= COPIED_FROM_RATE.get(decoder.codec.canonical_name, math.inf)
        if self._copied:
            self._stream = output.add_stream_from_template(source)
            self._stream.metadata.clear()
        else:
            rate = decoder.rate if decoder.rate in (av.Codec("aac", "w").audio_rates or ()) else 48_000
            layout = {1: "mono", 6: "5.1"}.get(decoder.channels, "stereo")
            self._stream = output.add_stream("aac", rate, layout=layout)
            self._stream.codec_context.bit_rate = BITS_PER_CHANNEL * self._stream.codec_context.channels
        if source.language:
            self._stream.metadata["language"] = source.language

    def convert(self, packet: av.Packet) -> Iterator[tuple[float, av.Packet]]:
        """The output's packets for one of the source's, each with its time. An empty one ends the stream."""
        for converted in [packet] * bool(packet.size) if self._copied else self._encoded(packet):
            tick = converted.time_base or Fraction(1, self._stream.codec_context.rate)
            length = float((converted.duration or 1) * tick)
            time = math.nan if converted.pts is None else float(converted.pts * tick) - self._start
            if not time > self._end - length / 2:
                # Stamps are missing, or start again where recordings were joined: go on without a break.
                if self._end - time > 1:
                    self._start -= self._end - time
                time = self._end if math.isfinite(self._end) else 0.0
            self._end = time + length
            if self._end > -LEAD_IN:
                converted.pts = converted.dts = round(time / tick)
                converted.stream = self._stream
                yield time, converted

    def _encoded(self, packet: av.Packet) -> Iterator[av.Packet]:
        try:
            frames = self._source.decode(packet)
        except av.FFmpegError:  # A player passes over damaged sound too.
            frames = []
        for frame in frames:
            kind = frame.format.name, frame.layout.name, frame.rate
            if kind not in self._resamplers:  # A broadcast may switch between stereo and surround.
                encoder = self._stream.codec_context
                self._resamplers[kind] = av.AudioResampler("fltp", encoder.layout, encoder.rate)
            for resampled in self._resamplers[kind].resample(frame):
                yield from self._stream.encode(resampled)
        if not packet.size:
            yield from self._stream.encode(None)
