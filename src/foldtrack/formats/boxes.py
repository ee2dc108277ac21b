"""Keyframes: where a person or a detector says that a target is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.estimate import State
from foldtrack.files import PathLike, replacing
from foldtrack.formats.stamps import Stamp
from foldtrack.formats.table import as_text_cell, format_row, read_table
from foldtrack.formats.tracks import checked_name, read_name, read_state

COLUMNS = ("frame", "id", *Box._fields)


class _Keyframe(NamedTuple):
    frame: int
    id: str
    box: Box | None


class Keyframe(_Keyframe):
    """A target's box in one frame. No box means that it is gone until its next keyframe."""

    tracker: str = ""
    """The built-in tracker for its whole target, in place of the job's."""

    def using(self, tracker: str) -> "Keyframe":
        self.tracker = tracker
        return self

    def __repr__(self) -> str:  # Receipts tell jobs apart by it.
        return super().__repr__() + f".using({self.tracker!r})" * bool(self.tracker)


def parse_boxes(texts: Sequence[str], *, frame: int = 0, taken: Iterable[str] = ()) -> list[Keyframe]:
    """Keyframes from `[NAME=]X,Y,W,H[@FRAME]`. Boxes without a name get the numbers that are not `taken`."""
    parts = [text.rpartition("=") for text in texts]
    used = {*taken, *(name.strip() for name, _, _ in parts)}
    numbers = (name for name in map(str, count(1)) if name not in used)
    keyframes = []
    for text, (name, _, place) in zip(texts, parts, strict=True):
        values, at, index = place.partition("@")
        try:
            box = Box(*map(float, re.split(r"\s*[,;]\s*|\s+", values.strip(" ()[]"))))
            keyframe = Keyframe(int(index) if at else frame, name, box)
        except (TypeError, ValueError):
            raise FoldtrackError(
                f"{text!r} is no box: give [NAME=]X,Y,W,H[@FRAME], such as car=120,80,40,60@25"
            ) from None
        keyframes.append(keyframe._replace(id=checked_name(name) if name.strip() else next(numbers)))
    return keyframes


def read_boxes(path: PathLike, size: tuple[int, int] | None = None) -> list[Keyframe]:
    """The keyframes of a box file. Those of a track file are its sure boxes, and its marks for gone.

    Given the `size` of the footage, boxes that were tracked at another are scaled to it.
    """
    from foldtrack.trackers.spec import BUILT_IN  # It loads NumPy, which --help does without.

    keyframes = []
    away: dict[str, set[int]] = defaultdict(set)
    trackers: dict[str, str] = {}
    for record in read_table(path, COLUMNS):
        frame, name = record.integer("frame"), read_name(record)
        if record.text("tracker").lower() in BUILT_IN:  # A file must not be able to name code to run.
            trackers[name] = record.text("tracker").lower()
        state = read_state(record) if record.text("visible") and record.text("confidence") else State.KEY
        if all(record.text(column).lower() in ("", "nan", "na") for column in Box._fields):
            keyframes.append(Keyframe(frame, name, None))
        elif state in (State.KEY, State.SEEN):
            x, y, w, h = map(record.number, Box._fields)
            stamp = Stamp.parse(record.text("footage"))
            across, down = (size[0] / stamp.width, size[1] / stamp.height) if size and stamp else (1, 1)
            keyframes.append(Keyframe(frame, name, Box(x * across, y * down, w * across, h * down)))
        elif state is State.AWAY:
            away[name].add(frame)
    # A mark is a row on its own. A run of them is only a tracker's opinion.
    for name, frames in away.items():
        keyframes += [
            Keyframe(at, name, None) for at in sorted(frames) if frames.isdisjoint((at - 1, at + 1))
        ]
    if not keyframes:
        raise FoldtrackError(f"{path} has no boxes: add a row under the header")
    return [key.using(trackers[key.id]) if key.id in trackers else key for key in keyframes]


def format_boxes(keyframes: Iterable[Keyframe]) -> str:
    """The text of a box file, which reads back to exactly these numbers."""
    rows = ([key.frame, as_text_cell(key.id), *(key.box or [""] * 4)] for key in keyframes)
    return "".join(map(format_row, [COLUMNS, *rows]))


def write_boxes(path: PathLike, keyframes: Iterable[Keyframe]) -> None:
    """Write a box file. After a failure an earlier one is whole."""
    with replacing(path) as partial:
        partial.write_bytes(format_boxes(keyframes).encode())
