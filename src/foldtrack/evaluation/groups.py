"""Labelled footage of many targets, the jobs that are made from it, and how their rows are scored."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.estimate import State
from foldtrack.files import PathLike
from foldtrack.formats.boxes import Keyframe
from foldtrack.formats.detections import read_mot
from foldtrack.formats.tracks import Row
from foldtrack.media.source import open_source

RIGHT_ABOVE, WRONG_BELOW = 0.5, 0.2
"""A row's IoU with its own target's label."""

Labels = Mapping[str, Mapping[int, Box]]
"""By target and frame."""

_FOOTAGE = ("img1", "*.mp4", "*.mov", "*.mkv", "*.avi", "*.webm", "*.mpg")


@dataclass(frozen=True)
class Group:
    name: str
    source: Path
    labels: Labels
    detections: Path | None

    def one_box_each(self) -> dict[str, tuple[int, Box]]:
        """For each target, the first frame in which least of it is outside the picture or overlaps others."""
        with open_source(self.source) as source:
            picture = Box(0, 0, source.width, source.height)
        present = _by_frame(self.labels)

        def obscured(name: str, frame: int) -> float:
            box = self.labels[name][frame]
            others = sum(box.overlap(each) for other, each in present[frame].items() if other != name)
            return round(1 + (others - box.overlap(picture)) / (box.w * box.h), 9)

        frames = {name: min(boxes, key=lambda f: obscured(name, f)) for name, boxes in self.labels.items()}
        return {name: (frame, self.labels[name][frame]) for name, frame in frames.items()}

    def keyframes(self, every: int) -> list[Keyframe]:
        """At both ends of each labelled run and in every so many frames, and "gone" outside the runs."""
        keyframes = []
        for name, boxes in self.labels.items():
            for frame, box in boxes.items():
                if frame % every == 0 or frame - 1 not in boxes or frame + 1 not in boxes:
                    keyframes.append(Keyframe(frame, name, box))
            absent = {0, *(frame + 1 for frame in boxes)}.difference(boxes)
            keyframes += [Keyframe(frame, name, None) for frame in sorted(absent)]
        return keyframes


def find_groups(folder: PathLike) -> list[Group]:
    """The folders, however deep, that hold footage and MOTChallenge's `gt.txt` or `gt/gt.txt`."""
    groups = []
    for labels in sorted(Path(folder).absolute().rglob("gt.txt")):
        home = labels.parent.parent if labels.parent.name == "gt" else labels.parent
        if source := next((path for pattern in _FOOTAGE for path in sorted(home.glob(pattern))), None):
            detections = next(filter(Path.exists, [home / "det.txt", home / "det" / "det.txt"]), None)
            groups.append(Group(home.name, source, _read_labels(labels), detections))
    return groups


def _read_labels(path: Path) -> Labels:
    labels: dict[str, dict[int, Box]] = {}
    for frame, number, *box, considered in read_mot(path).tolist():
        if considered and min(box[2:]) > 0:
            boxes = labels.setdefault(f"{number:.0f}", {})
            if boxes.setdefault(int(frame), Box(*box)) != tuple(box):
                raise FoldtrackError(f"{path} has two boxes for {number:.0f} in frame {frame + 1:.0f}")
    if not labels:
        raise FoldtrackError(f"every row of {path} is marked to be ignored: give 1 in its seventh column")
    return labels


def _by_frame(labels: Labels) -> dict[int, dict[str, Box]]:
    present: dict[int, dict[str, Box]] = {}
    for name, boxes in labels.items():
        for frame, box in boxes.items():
            present.setdefault(frame, {})[name] = box
    return present


def _claimed(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.visible or row.state is State.HIDDEN]


def _overlap(row: Row, labels: Labels) -> float:
    label = labels[row.id].get(row.frame)
    return row.box.iou(label) if label else 0.0


class Identity(NamedTuple):
    """Of targets that were given by name."""

    idf1: float
    unflagged_wrong: float
    """Wrong rows that are not flagged, over right rows."""
    flagged_right: float
    """The share of right rows that are flagged."""


def score_identity(rows: Iterable[Row], labels: Labels) -> Identity:
    claimed = [(_overlap(row, labels), row.flagged) for row in _claimed(rows)]
    right = [flagged for overlap, flagged in claimed if overlap > RIGHT_ABOVE]
    unflagged = sum(overlap < WRONG_BELOW and not flagged for overlap, flagged in claimed)
    idf1 = 2 * len(right) / (len(claimed) + sum(map(len, labels.values())))
    return Identity(idf1, unflagged / max(len(right), 1), sum(right) / max(len(right), 1))


def score_between(rows: Iterable[Row], labels: Labels, keyframes: Iterable[Keyframe]) -> float:
    """The share of the labels between keyframes that have a right row."""
    given = {(key.frame, key.id) for key in keyframes if key.box}
    others = (row for row in _claimed(rows) if (row.frame, row.id) not in given)
    wanted = sum(map(len, labels.values())) - len(given)
    return sum(_overlap(row, labels) > RIGHT_ABOVE for row in others) / wanted if wanted else 1.0


def straight_lines(labels: Labels, keyframes: Iterable[Keyframe]) -> list[Row]:
    """What a person gets without a tracker: a row for each label, interpolated between the keyframes."""
    rows, given = [], sorted(key for key in keyframes if key.box)
    for name, boxes in labels.items():
        frames, _, keys = zip(*(key for key in given if key.id == name), strict=True)
        lines = np.transpose([np.interp(list(boxes), frames, side) for side in np.transpose(keys)]).tolist()
        rows += [Row._make((f, 0.0, name, *box, 1.0, True)) for f, box in zip(boxes, lines, strict=True)]
    return rows


def score_detected(rows: Iterable[Row], labels: Labels) -> float:
    """IDF1 of targets that named themselves: each is matched to at most one labelled target."""
    claimed, present = _claimed(rows), _by_frame(labels)
    shared = Counter(
        (row.id, name)
        for row in claimed
        for name, label in present.get(row.frame, {}).items()
        if row.box.iou(label) >= RIGHT_ABOVE
    )
    found = dict.fromkeys(name for name, _ in shared)
    counts = np.array([[shared[own, name] for name in labels] for own in found]).reshape(-1, len(labels))
    right = counts[linear_sum_assignment(counts, maximize=True)].sum()
    return float(2 * right / (len(claimed) + sum(map(len, labels.values()))))
