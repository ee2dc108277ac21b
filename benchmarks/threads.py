"""What a second thread gains: for trackers of a user's own loop, and for the targets of one job."""

from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.footage import people
from benchmarks.timing import call, table
from foldtrack import track_targets
from foldtrack.media.source import open_source
from foldtrack.trackers.spec import tracker_factory

FRAMES = 60
ROUNDS = 15
LAPS = {"default": 4, "mrct": 4, "atomic": 2}


@cache
def decoded(crowd: Path, planes: bool) -> list:
    pictures = open_source(crowd / "video.mp4").frames(0, FRAMES)
    return [picture.pixels if planes else np.ascontiguousarray(picture.rgb()) for picture in pictures]


def follow(spec: str, crowd: Path, planes: bool) -> None:
    frames = decoded(crowd, planes)
    tracker = tracker_factory(spec)(frames[0], people(crowd, 1)[0])
    for lap in range(LAPS[spec]):
        for frame in frames[:: -1 if lap % 2 else 1]:
            tracker.update(frame)


def twice(pool: Executor, *job: object) -> None:
    for future in [pool.submit(follow, *job) for _ in range(2)]:
        future.result()


def two_trackers(data: Path) -> str:
    rows = []
    with (
        ThreadPoolExecutor(1) as one,
        ThreadPoolExecutor(2) as two,
        ProcessPoolExecutor(2, get_context("spawn")) as apart,
    ):
        for spec, planes in (("default", False), ("default", True), ("mrct", False), ("atomic", False)):
            job = spec, data / "crowd", planes
            follow(*job)
            twice(apart, *job)
            rounds = [[call(twice, pool, *job).wall for pool in (one, two, apart)] for _ in range(ROUNDS)]
            walls = np.array(rounds)
            quartiles = np.percentile(walls[:, :1] / walls[:, 1:], (25, 50, 75), axis=0).T
            gains = (f"{median:.2f}x ({low:.2f} to {high:.2f})" for low, median, high in quartiles)
            rows.append([f"`{spec}`", "the decoder's planes" if planes else "RGB", *gains])
    return table(["two trackers", "frames", "on two threads, against one", "in two processes"], rows)


def many_targets(data: Path) -> str:
    def job(count: int, threads: int) -> None:
        boxes = {str(place): box for place, box in enumerate(people(data / "crowd", count))}
        list(track_targets(data / "crowd" / "video.mp4", boxes, end=FRAMES - 1, threads=threads))

    job(1, 1)
    rows = []
    for count in (1, 10, 100):
        one, two = (1000 * call(job, count, threads).wall / FRAMES for threads in (1, 2))
        rows.append([count, f"{one:.1f}", f"{two:.1f}", f"{two / count:.2f}"])
    return table(["targets", "ms a frame, `threads=1`", "`threads=2`", "the same, for each target"], rows)
