"""What happened along one sequence: each tracker's IoU over time, and a picture of where it first failed."""

import io
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from foldtrack.errors import FoldtrackError
from foldtrack.evaluation.metrics import overlaps
from foldtrack.evaluation.plots import Style
from foldtrack.evaluation.results import SetResults
from foldtrack.evaluation.sequence import Floats, Sequence
from foldtrack.media.source import open_source

FAILURE_IOU = 0.2
PICTURE_SIZE = (280, 210)
MAX_POINTS = 1200
MAX_TICKS = 10


class FirstFailure(NamedTuple):
    tracker: str
    frame: int
    jpeg: bytes


class Timeline(NamedTuple):
    name: str
    frames: int
    absences: list[list[int]]
    """The start and stop of each stretch without the target."""
    paths: dict[str, str]
    """For each tracker, an SVG path with a frame as the unit of x, and y from 0 (IoU 1) to 100."""
    failures: list[FirstFailure]

    @property
    def ticks(self) -> range:
        """Round frame numbers for its axis."""
        steps = (multiple * 10**power for power in count() for multiple in (1, 2, 5))
        return range(0, self.frames, next(step for step in steps if step * MAX_TICKS >= self.frames))


def timeline(results: SetResults, name: str, looks: dict[str, Style]) -> Timeline:
    """Of each tracker's first run on a sequence."""
    sequence = results.sequences[name]
    paths, failures = {}, []
    for tracker in results.trackers:
        if name not in results.runs[tracker]:
            continue
        boxes = results.runs[tracker][name][0].boxes
        start = len(sequence) - len(boxes)
        shown = np.flatnonzero(sequence.present[start:])
        frames, iou = start + shown, overlaps(boxes, sequence.truth[start:])[shown]
        paths[tracker] = _path(frames, iou)
        for frame in frames[iou < FAILURE_IOU][:1].tolist():
            with suppress(FoldtrackError, OSError):  # Stored boxes are scored without their footage.
                jpeg = _picture(sequence, frame, boxes[frame - start], looks[tracker].colour)
                failures.append(FirstFailure(tracker, frame, jpeg))
    edges = np.flatnonzero(np.diff(~sequence.present, prepend=False, append=False))
    return Timeline(name, len(sequence), edges.reshape(-1, 2).tolist(), paths, failures)


def _path(frames: np.ndarray, iou: Floats) -> str:
    """A long run is thinned to the lowest value of each group of frames, so that a brief failure stays."""
    step = -(-len(frames) // MAX_POINTS)
    heights = 100 - 100 * np.minimum.reduceat(iou, np.arange(0, len(iou), step))
    xs = frames[::step]
    moves = np.where(np.diff(xs, prepend=-np.inf) > step, "M", "L")
    return "".join(map("{}{} {:.0f}".format, moves.tolist(), xs.tolist(), heights.tolist()))


def _picture(sequence: Sequence, frame: int, box: Floats, colour: str) -> bytes:
    with open_source(sequence.source) as source:
        image = Image.fromarray(source.picture((sequence.excerpt_from or 0) + frame).rgb())
    # Around the target, since a small one would vanish in the whole picture.
    truth = sequence.truth[frame]
    reach = max(4 * max(truth[2:] / PICTURE_SIZE), 0.5) * np.array(PICTURE_SIZE)
    both = np.array([truth, box])
    centre = truth[:2] + truth[2:] / 2
    size = np.minimum(np.maximum(reach, 2.2 * abs(both[1, :2] + both[1, 2:] / 2 - centre)), image.size)
    corner = np.clip(centre - size / 2, 0, image.size - size)
    scale = min(PICTURE_SIZE / size)
    region = (*corner, *np.minimum(corner + size, image.size))
    image = image.resize(np.ceil(size * scale).astype(int).tolist(), Image.Resampling.BILINEAR, region)
    draw = ImageDraw.Draw(image)
    for (x, y, w, h), outline in zip((both - [*corner, 0, 0]) * scale, ("white", colour), strict=True):
        edges = np.clip([x, y, x + w, y + h], -9, max(PICTURE_SIZE) + 9)
        draw.rectangle((edges + np.array([-1, -1, 1, 1])).tolist(), outline="black", width=4)
        draw.rectangle(edges.tolist(), outline=outline, width=2)
    file = io.BytesIO()
    image.save(file, "JPEG", quality=80, subsampling=0)
    return file.getvalue()
