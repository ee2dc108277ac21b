"""Identity in groups, cuts, and what a group costs beside lone trackers."""

import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.default import HEADLINES, NUDGE_PIXELS
from benchmarks.footage import people
from benchmarks.timing import table
from foldtrack import Box, MultiTracker, Tracker
from foldtrack.evaluation import find_sequences
from foldtrack.evaluation.group_runs import evaluate_groups, group_table
from foldtrack.evaluation.groups import Group, find_groups
from foldtrack.media.source import open_source
from foldtrack.vision.reader import FrameReader
from foldtrack.vision.scene import SceneWatcher

STARTS = 4
SPLICES, SHOT, SPLICE_SIZE = 1000, 4, (640, 360)
TARGETS, TIMED_FRAMES = 20, 120


class Nudged(Group):
    """One box each is a little off, by the seed at the end of its name."""

    def one_box_each(self) -> dict[str, tuple[int, Box]]:
        rng = np.random.default_rng(int(self.name.rpartition(" ")[2]))
        return {
            name: (frame, Box(*rng.normal(box, NUDGE_PIXELS)))
            for name, (frame, box) in super().one_box_each().items()
        }


def _scored(group: Group, seed: int) -> dict[str, float]:
    nudged = Nudged(**vars(replace(group, name=f"{group.name} {seed}")))
    return evaluate_groups([nudged], keyframes=not seed, detections=not seed)[nudged.name]


def identity(data: Path) -> str:
    found = [*find_groups(data / "crowd"), *find_groups(data / "groups")]
    with ProcessPoolExecutor() as pool:
        runs = pool.map(_scored, *zip(*product(found, range(STARTS)), strict=True))
        scores = {}
        for group in found:
            own = list(islice(runs, STARTS))
            scores[group.name] = {key: np.mean([each[key] for each in own if key in each]) for key in own[0]}
    _, header, rows = group_table("", scores)
    return table(header, rows)


def _cuts(frames: list) -> list[bool]:
    reader, watcher = FrameReader(frames[0]), SceneWatcher()
    return [watcher.observe(reader.read(frame)).cut for frame in frames]


def cuts(data: Path) -> str:
    sequences = [each for (group, _), each in find_sequences(data).sequences.items() if group in HEADLINES]
    videos = {each.source for each in sequences} | {each.source for each in find_groups(data)}
    rng, shots, frames, false = np.random.default_rng(0), [], 0, 0
    for video in sorted(videos):
        source = open_source(video)
        reader, watcher, start = (
            FrameReader(source.picture(0).pixels),
            SceneWatcher(),
            rng.integers(source.count() - SHOT),
        )
        shots.append([])
        for picture in source.frames():
            frames, false = frames + 1, false + watcher.observe(reader.read(picture.pixels)).cut
            if start <= picture.index < start + SHOT:
                shots[-1].append(np.asarray(Image.fromarray(picture.rgb()).resize(SPLICE_SIZE)))
    pairs = (rng.choice(len(shots), 2, replace=False) for _ in range(SPLICES))
    found = sum(_cuts(shots[one] + shots[other][:1])[-1] for one, other in pairs)
    rows = [
        [f"cuts found, in {SPLICES:,} splices of two clips", f"{found / SPLICES:.1%}"],
        [f"false cuts, in the {frames:,} frames of {len(videos)} uncut clips", str(false)],
    ]
    return table(["", "result"], rows)


def group_cost(data: Path) -> str:
    source = open_source(data / "crowd" / "video.mp4")
    first, *frames = (picture.pixels for picture in source.frames(0, TIMED_FRAMES))
    boxes, group = people(data / "crowd", TARGETS), MultiTracker()
    lone = [Tracker(first, box) for box in boxes]
    for name, box in enumerate(boxes):
        group.add(name, first, box)
    together = apart = 0.0
    for frame in frames:  # In turns, so that both meet the same machine.
        began = time.process_time()
        group.update(frame)
        between = time.process_time()
        for tracker in lone:
            tracker.update(frame)
        together, apart = together + between - began, apart + time.process_time() - between
    row = [f"{TARGETS} targets in 1080p", *(f"{1000 * each / len(frames):.1f}" for each in (together, apart))]
    return table(
        ["ms a frame", "`MultiTracker`", "a `Tracker` for each", "ratio"],
        [[*row, f"{together / apart:.2f}x"]],
    )
