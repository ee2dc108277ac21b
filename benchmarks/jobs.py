"""Whole tracking jobs against their floors: python benchmarks/jobs.py [one] [many] [memory]

Each figure is for a whole process, started warm, on all cores. `many` needs OpenCV (contrib).
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TRACK = [sys.executable, "-c", "from foldtrack.cli import main; main()", "track"]
CROWD_FRAMES = 240
CSRT_FRAMES = 16

DECODE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = sys.argv[2]
    for frame in container.decode(video=0):
        pass
"""

CSRT = """
import cv2, sys, time
capture = cv2.VideoCapture(sys.argv[1])
frame = capture.read()[1]
trackers = []
for box in sys.argv[3:]:
    trackers.append(cv2.TrackerCSRT_create())
    trackers[-1].init(frame, [round(float(value)) for value in box.split(",")])
began = time.perf_counter()
for _ in range(int(sys.argv[2])):
    frame = capture.read()[1]
    for tracker in trackers:
        tracker.update(frame)
print(time.perf_counter() - began)
"""

# A child's peak memory starts from its parent's, so the parent never loads a decoder.
LOOP = """
import av, sys
written, wanted = 0, int(sys.argv[3])
with av.open(sys.argv[2], "w") as output:
    while written < wanted:
        with av.open(sys.argv[1]) as source:
            video = source.streams.video[0]
            copy = output.streams.video[0] if written else output.add_stream_from_template(video)
            shift = written // video.frames * video.duration
            for packet in source.demux(video):
                if packet.size and written < wanted:
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, copy
                    output.mux(packet)
                    written += 1
"""


class Run(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s ({self.processor_seconds:.1f} s of processor)"


def run(*command: object) -> Run:
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = status
        log.seek(0)
        if status:
            raise SystemExit(log.read())
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Run(seconds, usage.ru_utime + usage.ru_stime, megabytes, log.read())


def looped(video: Path, frames: int, folder: Path) -> Path:
    path = folder / f"{video.stem}-{frames}.mp4"
    run(sys.executable, "-c", LOOP, video, path, frames)
    return path


def track(video: Path, boxes: list[str], *options: str) -> Run:
    return run(*TRACK, video, *(f"--box={box}" for box in boxes), "-o", video.with_suffix(".csv"), *options)


def people(crowd: Path, count: int) -> list[str]:
    """The people in the first frame, then the same boxes moved sideways until there are enough."""
    rows = [list(map(float, line.split(","))) for line in (crowd / "gt.txt").read_text().split()]
    first = [row[2:6] for row in rows if row[0] == 1]
    return [
        f"{(x - 1 + place // len(first) * 410) % (1920 - w):g},{y - 1:g},{w:g},{h:g}"
        for place, (x, y, w, h) in enumerate(islice(cycle(first), count))
    ]


def one_target(video: Path, crowd: Path) -> None:
    ours = track(video, people(crowd, 1))
    print(f"one target                       {ours}")
    for label, threading in (("PyAV's defaults", "SLICE"), ("on all cores", "AUTO")):
        floor = run(sys.executable, "-c", DECODE, video, threading)
        print(f"  only decoding, {label:<15} {floor}: ours takes {ours.seconds / floor.seconds:.2f}x")


def many_targets(video: Path, crowd: Path, frames: int) -> None:
    boxes = people(crowd, 20)
    ours = track(video, boxes)
    peer = run(sys.executable, "-c", CSRT, video, CSRT_FRAMES, *boxes)
    updating = float(peer.output.split()[-1])
    whole = peer.seconds + updating * ((frames - 1) / CSRT_FRAMES - 1)
    print(f"20 targets                       {ours}")
    print(f"  a CSRT for each                {whole:6.1f} s: ours is {whole / ours.seconds:.1f}x as fast")
    print(f"  (CSRT is timed on the first {CSRT_FRAMES} frames, and scaled up to {frames})")


def memory(folder: Path) -> None:
    videos = {frames: looped(ROOT / "examples" / "sample.mp4", frames, folder) for frames in (2_000, 20_000)}
    for label, share in (("forwards", 0.0), ("both ways", 0.5)):
        # The sample has 180 frames, and the box is that of its first.
        short, long = (
            track(video, [f"560,232,54,60@{int(share * frames) // 180 * 180}"]).megabytes
            for frames, video in videos.items()
        )
        print(
            f"peak memory, {label}: {short:.0f} MB for 2,000 frames, {long:.0f} MB for 20,000: "
            f"{long / short:.2f}x"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="*", default=["one", "many", "memory"])
    parser.add_argument("--crowd", type=Path, default=ROOT.parent / "shared" / "data" / "crowd")
    parser.add_argument("--loops", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, frames = Path(name), options.loops * CROWD_FRAMES
        track(looped(ROOT / "examples" / "sample.mp4", 180, folder), ["560,232,54,60"], "--end=3")
        if {"one", "many"} & set(options.figures):
            video = looped(options.crowd / "video.mp4", frames, folder)
        if "one" in options.figures:
            one_target(video, options.crowd)
        if "many" in options.figures:
            many_targets(video, options.crowd, frames)
        if "memory" in options.figures:
            memory(folder)


if __name__ == "__main__":
    main()
