"""What each adapter adds to the default tracker. This needs the extras `got10k` and `vot`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import trax
from PIL import Image
from trax.client import Client

from benchmarks.timing import call, table
from benchmarks.trackers import Scene, milliseconds, pan
from foldtrack import Tracker
from foldtrack.adapters import opencv
from foldtrack.adapters.got10k import Got10kTracker

LAPS = 10


def in_process(adapter, scene: Scene) -> tuple[float, float]:
    bare = Tracker(scene.frames[0], scene.boxes[0])
    adapter.init(scene.frames[0], scene.boxes[0])
    return tuple(
        milliseconds(lambda frame, _, t=tracker: t.update(frame), scene) for tracker in (bare, adapter)
    )


def over_trax(scene: Scene) -> tuple[float, float]:
    """Wall time, since the adapter is another process. Both sides read a JPEG file for each frame."""
    paths = [str(Path(f"{place}.jpg").resolve()) for place in range(len(scene.frames))]
    for path, frame in zip(paths, scene.frames, strict=True):
        Image.fromarray(frame).save(path)
    played = LAPS * [path for path, _ in Scene(paths, scene.boxes).to_and_fro()]
    bare = Tracker(scene.frames[0], scene.boxes[0])
    floor = call(lambda: [bare.update(np.asarray(Image.open(path))) for path in played])
    command = [sys.executable, "-m", "foldtrack.adapters.vot"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        client = Client((server.stdin.fileno(), server.stdout.fileno()), log=lambda _: None)
        start = [(trax.Rectangle.create(*scene.boxes[0]), {})]
        client.initialize({"color": trax.FileImage.create(paths[0])}, start, {})
        ours = call(lambda: [client.frame({"color": trax.FileImage.create(path)}, {}, []) for path in played])
        client.quit()
    return 1000 * floor.wall / len(played), 1000 * ours.wall / len(played)


def overheads(_: Path) -> str:
    rows = []
    for size, side in (("240p", 60), ("1080p", 300)):
        scene = pan(size, side)
        images = Scene(list(map(Image.fromarray, scene.frames)), scene.boxes)
        for name, (floor, ours) in {
            "OpenCV-style, given arrays": in_process(opencv.create(), scene),
            "got10k, given PIL images": in_process(Got10kTracker(origin=0), images),
            "VOT, given JPEG files": over_trax(scene),
        }.items():
            rows.append([name, f"{side} px in {size}", f"{ours:.2f}", f"{floor:.2f}"])
    return table(["adapter", "target", "ms a frame", "`Tracker` on the same input"], rows)
