"""Keyframes cut each target's track into stretches that each begin afresh."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import index
from typing import Any

from foldtrack.box import Box, BoxLike, checked_box
from foldtrack.errors import FoldtrackError
from foldtrack.files import PathLike
from foldtrack.formats.boxes import Keyframe, read_boxes
from foldtrack.formats.tracks import checked_name
from foldtrack.media.source import Source
from foldtrack.trackers.options import MAX_TARGETS

KeyframesLike = PathLike | Mapping[Any, BoxLike] | Iterable[tuple[int, Any, BoxLike | None]]
"""A box file, boxes in frame 0 by name, or (frame, name, box) for each keyframe."""


@dataclass(frozen=True, slots=True)
class Stretch:
    """One target's frames from `start` up to `stop`. With no keyframe, it is one row that says "gone"."""

    id: str
    start: int
    stop: int | None
    """None for the end of the source."""
    opening: Box | None
    """The keyframe at `start`, to track forwards from."""
    closing: Box | None
    """The keyframe at `stop`, to track backwards from. Its row belongs to the next stretch."""
    tracker: str = ""
    """The target's own, in place of the job's."""

    @property
    def gone(self) -> bool:
        return not (self.opening or self.closing)


def plan(keyframes: KeyframesLike, source: Source) -> list[Stretch]:
    """The stretches of each target in turn, after checking every keyframe against the source."""
    targets: dict[str, dict[int, Box | None]] = {}
    trackers: dict[str, str] = {}
    for keyframe in _checked(keyframes, source):
        frame, name, box = keyframe
        trackers[name] = keyframe.tracker or trackers.get(name, "")
        if targets.setdefault(name, {}).setdefault(frame, box) != box:
            raise FoldtrackError(f"{name} has two boxes in frame {frame}: remove one, or use another name")
    stretches = [
        replace(stretch, tracker=trackers[name]) if trackers[name] else stretch
        for name, boxes in targets.items()
        for stretch in cut_at_keyframes(name, boxes, source.seekable)
    ]
    tracked = [stretch for stretch in stretches if not stretch.gone]
    changes = [(s.start, 1) for s in tracked] + [(s.stop, -1) for s in tracked if s.stop is not None]
    most = max(accumulate(change for _, change in sorted(changes)), default=0)
    if most > MAX_TARGETS:
        raise FoldtrackError(f"{most} targets at once are over the limit of {MAX_TARGETS}: split the job")
    last = max((max(boxes) for boxes in targets.values()), default=0)
    if last and source.seekable:
        _check_frames(targets, source)
    return stretches


def _check_frames(targets: Mapping[str, Mapping[int, Box | None]], source: Source) -> None:
    count = source.count()
    for name, boxes in targets.items():
        for frame, box in boxes.items():
            if box and frame >= count:
                raise FoldtrackError(
                    f"{name} has a box in frame {frame}, but {source.name} ends sooner: give 0 to {count - 1}"
                )


def cut_at_keyframes(
    name: str, boxes: Mapping[int, Box | None], both_ways: bool, earliest: int = 0
) -> Iterator[Stretch]:
    frames = sorted(boxes)
    if both_ways and frames[0] > earliest and boxes[frames[0]]:
        yield Stretch(name, earliest, frames[0], None, boxes[frames[0]])
    for start, stop in zip(frames, [*frames[1:], None], strict=True):
        if boxes[start]:
            yield Stretch(name, start, stop, boxes[start], boxes[stop] if both_ways and stop else None)
        else:
            yield Stretch(name, start, start + 1, None, None)


def _checked(keyframes: KeyframesLike, source: Source) -> Iterator[Keyframe]:
    if isinstance(keyframes, str | os.PathLike):
        keyframes = read_boxes(keyframes, (source.width, source.height))
    elif isinstance(keyframes, Mapping):
        keyframes = [(0, name, box) for name, box in keyframes.items()]
    for keyframe in keyframes:
        try:
            number, name, values = keyframe
            frame = index(number)
        except (TypeError, ValueError):
            raise FoldtrackError(f"{keyframe!r} is no keyframe: give (frame, name, (x, y, w, h))") from None
        name = checked_name(name)
        if frame < 0:
            raise FoldtrackError(f"{name} has a keyframe in frame {frame}: frames count from 0")
        try:
            box = None if values is None else checked_box(values, source.width, source.height)
        except FoldtrackError as error:
            raise FoldtrackError(f"{error} (target {name}, frame {frame})") from None
        yield Keyframe(frame, name, box).using(getattr(keyframe, "tracker", ""))
