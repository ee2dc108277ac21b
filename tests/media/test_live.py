import errno
import os
import re
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile

import av
import pytest

import foldtrack
from foldtrack.media.live import camera_device
from foldtrack.media.source import open_source
from tests.footage import Follower, needs_ffmpeg, number_of, write_video

BOX = (0, 40, 20, 20)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("live") / "clip.ts", 100, bf="0")


@contextmanager
def serving(send):
    """The address of a server on loopback that hands its one connection to `send`."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)

        def serve():
            with server.accept()[0] as connection:
                send(connection)

        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
        finally:
            thread.join()


def real_time(clip):
    """ffmpeg, sending at twice the clip's own pace."""
    command = ["ffmpeg", "-v", "quiet", "-readrate", "2", "-i", clip, "-c", "copy", "-f", "mpegts", "-"]
    return lambda connection: subprocess.run(command, stdout=connection, stdin=subprocess.DEVNULL)


@needs_ffmpeg
def test_a_slow_tracker_gets_the_newest_frame_and_is_told_of_the_gap(clip):
    gaps = []

    class Slow(Follower):
        def update(self, frame, elapsed=1.0):
            gaps.append(elapsed)
            time.sleep(0.15)
            return super().update(frame)

    with serving(real_time(clip)) as address:
        rows = list(foldtrack.track_targets(address, [(0, "a", BOX)], tracker=Slow))
    frames = [row.frame for row in rows]
    assert (frames[0], frames[-1]) == (0, 99)
    assert len(rows) < 50
    assert [(row.x, round(row.time * 25)) for row in rows] == list(zip(frames, frames, strict=True))
    assert sum(gaps) == pytest.approx(99)


def test_rows_come_before_the_stream_ends_and_a_stall_times_out(clip):
    done = threading.Event()
    rows = []
    with serving(lambda connection: (connection.sendall(clip.read_bytes()), done.wait(30))) as address:
        with pytest.raises(foldtrack.FoldtrackError, match=r"sent nothing for 0\.5 s"):
            source = open_source(address, timeout=0.5)
            rows.extend(foldtrack.track_targets(source, [(0, "a", BOX)], tracker=Follower))
        done.set()
    assert rows[-1].frame > 90


def test_a_silent_sender_times_out_and_no_password_is_shown():
    done = threading.Event()
    with serving(lambda _: done.wait(30)) as address:
        with pytest.raises(foldtrack.FoldtrackError, match=r"nothing came for 0\.3 s") as raised:
            open_source(address.replace("://", "://ann:secret@") + "?token=secret", timeout=0.3)
        done.set()
    assert "secret" not in str(raised.value)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_pipe_drops_nothing_and_can_be_cut_by_time(clip, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[clip.read_bytes()], daemon=True).start()
    rows = foldtrack.track_targets(tmp_path / "pipe", {"a": BOX}, tracker=Follower, start="1s", end="2s")
    assert [(row.frame, row.x) for row in rows] == [(frame, frame - 25) for frame in range(25, 51)]


def test_a_file_behind_a_url_is_not_live(tmp_path):
    write_video(tmp_path / "a.mp4", 30, muxing={"movflags": "faststart"})
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            source = open_source(f"http://127.0.0.1:{server.server_port}/a.mp4")
            assert [number_of(picture.pixels) for picture in source.frames(20)] == list(range(20, 30))
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("platform", "address", "device"),
    [
        ("linux", "camera:2", ("/dev/video2", "v4l2")),
        ("darwin", "camera:0", ("0:none", "avfoundation")),
        ("win32", "camera:USB Camera", ("video=USB Camera", "dshow")),
    ],
)
def test_cameras_are_named_as_ffmpeg_names_them(monkeypatch, platform, address, device):
    monkeypatch.setattr(sys, "platform", platform)
    assert camera_device(address) == device


def test_a_mac_camera_is_opened_at_a_rate_that_it_has_and_polled(clip, monkeypatch):
    class Camera:
        """As AVFoundation: it has one rate, and says that no frame is ready before each."""

        def __init__(self, _, format, container_options, timeout):
            if container_options["framerate"] != "25":
                raise av.error.OSError(errno.EIO, "Input/output error")
            self._file = open_file(str(clip))
            self._packets = self._file.demux()

        def __getattr__(self, name):
            return getattr(self._file, name)

        def demux(self, _):
            for packet in self._packets:
                yield packet
                raise av.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

    open_file = av.open
    monkeypatch.setattr(av, "open", Camera)
    monkeypatch.setattr(sys, "platform", "darwin")
    with open_source("camera:0") as camera:
        assert [number_of(picture.pixels) for picture in camera.frames()][-1] == 99


def rtsp_behind_nat(clip):
    """A camera that agrees to either transport, but whose UDP would never arrive."""
    description = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 33\r\na=control:video\r\n"

    def answer(connection):
        with connection.makefile("r", encoding="latin-1") as requests, suppress(OSError):
            while request := "".join(takewhile(str.strip, requests)):
                body = description * request.startswith("DESCRIBE")
                echoed = "".join(f"{line}\r\n" for line in re.findall("(?:CSeq|Transport):.*", request))
                head = f"RTSP/1.0 200 OK\r\n{echoed}Session: 1\r\nContent-Length: {len(body)}\r\n\r\n"
                connection.sendall((head + body).encode())
                if request.startswith("SETUP"):
                    data = clip.read_bytes() * ("TCP" in request)
                if request.startswith("PLAY"):
                    for number, at in enumerate(range(0, len(data), 188)):
                        header = struct.pack(">cBHBBHII", b"$", 0, 200, 0x80, 33, number, 0, 1)
                        connection.sendall(header + data[at : at + 188])

    return answer


def test_rtsp_works_where_udp_does_not_pass(clip):
    with (
        serving(rtsp_behind_nat(clip)) as address,
        open_source(address.replace("tcp", "rtsp"), timeout=1) as camera,
    ):
        assert number_of(next(camera.frames()).pixels) == 0


def test_a_missing_camera_is_one_line(tmp_path):
    with pytest.raises(foldtrack.FoldtrackError, match="cannot open camera:"):
        open_source(f"camera:{tmp_path}/none")
