"""Footage whose frames show their own numbers, and trackers whose answers are known."""

import resource
import shutil
import subprocess
from contextlib import contextmanager

import av
import numpy as np
import pytest

from foldtrack import Box, Estimate
from foldtrack.frame import YuvFrame

WIDTH, HEIGHT, BITS = 128, 96, 16

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")


def numbered(index):
    """A frame with its number as a bar code along the top, over a moving ramp."""
    frame = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    frame[:] = ((np.arange(WIDTH) + 2 * index) % 64 + 60)[:, None]
    frame[:32] = np.repeat([255 * (index >> bit & 1) for bit in range(BITS)], WIDTH // BITS)[:, None]
    return frame


def number_of(pixels):
    grey = pixels.y if isinstance(pixels, YuvFrame) else np.atleast_3d(pixels)[..., 0]
    return sum(int(value > 128) << bit for bit, value in enumerate(grey[16, 4 :: WIDTH // BITS]))


def write_video(
    path, frames, *, codec="libx264", form="yuv420p", stamps=None, rate=25, muxing=None, **options
):
    """Encode frames, or that many numbered ones, with a key frame every 12."""
    frames = list(map(numbered, range(frames)) if isinstance(frames, int) else frames)
    with av.open(str(path), "w", container_options=muxing) as container:
        stream = container.add_stream(codec, rate, options={"g": "12", **options})
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0].shape[:2]
        encoder.pix_fmt = form
        for index, array in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(array, "rgb24" if array.ndim == 3 else form)
            frame.pts = stamps[index] if stamps else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def damaged(path, numbers):
    """The video with these packets overwritten by zeros."""
    with av.open(str(path)) as container:
        packets = [(packet.pos, packet.size) for packet in container.demux() if packet.size]
    data = bytearray(path.read_bytes())
    for position, size in (packets[number] for number in numbers):
        data[position : position + size] = bytes(size)
    path.write_bytes(data)
    return path


def atom(kind, content):
    return (8 + len(content)).to_bytes(4) + kind + content


def add_to_sample_entry(path, addition):
    """Of an MP4 with H.264 whose index is at its end."""
    data = bytearray(path.read_bytes())
    at = data.rindex(b"moov")
    for kind in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = data.index(kind, at)
        size = int.from_bytes(data[at - 4 : at])
        data[at - 4 : at] = (size + len(addition)).to_bytes(4)
    path.write_bytes(data[: at - 4 + size] + addition + data[at - 4 + size :])
    return path


@contextmanager
def limited_file_size(size):
    """As on a disk that fills."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def ffmpeg(*arguments):
    return subprocess.run(
        ["ffmpeg", "-v", "error", *map(str, arguments)], check=True, capture_output=True
    ).stdout


class Follower:
    """Moves a pixel to the right for each frame number, so a frame out of place shows in its box."""

    def __init__(self, frame, box):
        self.box, self.first = Box(*box), number_of(frame)

    def update(self, frame, elapsed=1.0):
        return Estimate(self.box.moved(number_of(frame) - self.first, 0), 0.9, True)
