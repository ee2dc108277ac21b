"""Whole `track` commands against their floors, started warm, on all cores."""

from pathlib import Path

from benchmarks.footage import BOAT, CROWD_FRAMES, SAMPLE, SAMPLE_FRAMES, as_text, looped, people
from benchmarks.timing import COMMAND, Cost, python, table

LAPS = 10
CSRT_FRAMES = 16
"""CSRT would take half an hour on the whole clip, so its time on this many frames is scaled up."""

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


def track(video: Path, boxes: list[str], *options: str) -> Cost:
    return python(COMMAND, "track", video, *(f"--box={box}" for box in boxes), "-o", "tracks.csv", *options)


def long_clip(data: Path) -> str:
    video = looped(data / "crowd" / "video.mp4", LAPS)
    boxes = [as_text(box) for box in people(data / "crowd", 20)]
    track(video, boxes[:1], "--end=3")
    one, many = track(video, boxes[:1]), track(video, boxes)
    plain, threaded = (python(DECODE, video, threading) for threading in ("SLICE", "AUTO"))
    peer = python(CSRT, video, CSRT_FRAMES, *boxes)
    csrt = peer.wall + float(peer.output.split()[-1]) * ((LAPS * CROWD_FRAMES - 1) / CSRT_FRAMES - 1)

    def row(job: str, cost: Cost, comparison: str = "") -> list[str]:
        return [job, f"{cost.wall:.1f}", f"{cost.processor:.1f}", comparison]

    return table(
        ["job", "wall, s", "processor, s", "foldtrack's wall time against it"],
        [
            row("**one target**", one),
            row("only decoding, PyAV's defaults", plain, f"{one.wall / plain.wall:.2f}x the time"),
            row("only decoding, on all cores", threaded, f"{one.wall / threaded.wall:.2f}x the time"),
            row("**20 targets**", many),
            ["an OpenCV script with a CSRT for each", f"{csrt:.0f}", "", f"{csrt / many.wall:.1f}x as fast"],
        ],
    )


def memory(_: Path) -> str:
    videos = {laps: looped(SAMPLE, laps) for laps in (11, 111)}
    track(SAMPLE, [as_text(BOAT)], "--end=3")
    rows = []
    for label, share in (("forwards", 0.0), ("both ways from the middle", 0.5)):
        short, long = (
            track(video, [f"{as_text(BOAT)}@{int(share * laps) * SAMPLE_FRAMES}"]).megabytes
            for laps, video in videos.items()
        )
        rows.append([label, f"{short:.0f} MB", f"{long:.0f} MB", f"{long / short:.2f}x"])
    return table(["peak memory", *(f"{laps * SAMPLE_FRAMES:,} frames" for laps in videos), "ratio"], rows)
