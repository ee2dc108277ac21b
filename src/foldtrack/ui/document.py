"""All that a person has told the page, and its text as a box file.

What is not a keyframe goes into further columns, which appear only when they are needed.
"""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.formats.boxes import COLUMNS, Keyframe, format_boxes, read_boxes
from foldtrack.formats.table import as_text_cell, format_row, read_table
from foldtrack.formats.tracks import read_name
from foldtrack.rendering import PALETTE
from foldtrack.ui.motion import CALIBRATION, checked_calibration

_serial = itertools.count(1)
_APPROVAL = re.compile(r"(\d{1,9})@(-?\d{1,9})/(-?\d{1,9})")


@dataclass(frozen=True)
class Target:
    name: str
    colour: str
    boxes: Mapping[int, Box | None]
    """By frame. None marks it as gone."""
    tracker: str = ""
    """A built-in one, in place of the command's."""
    approved: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    """By frame, the corner of a doubtful box that a person has called right. It changes no row."""
    id: int = field(default_factory=lambda: next(_serial))
    """It outlasts a change of name."""


@dataclass(frozen=True)
class Document:
    targets: Sequence[Target] = ()
    calibration: Mapping[str, str] = field(default_factory=dict)
    """Options of `foldtrack measure`, as it takes them."""

    @classmethod
    def read(cls, path: Path) -> "Document":
        boxes: dict[str, dict[int, Box | None]] = {}
        calibration: dict[str, str] = {}
        keyframes = read_boxes(path)
        for frame, name, box in keyframes:
            if boxes.setdefault(name, {}).setdefault(frame, box) != box:
                raise FoldtrackError(f"{path} has two boxes for {name} in frame {frame}: remove one")
        colours = dict(zip(boxes, itertools.cycle(PALETTE)))
        approved: dict[str, dict[int, tuple[int, int]]] = {name: {} for name in boxes}
        for record in read_table(path, COLUMNS):
            for at, x, y in _APPROVAL.findall(record.text("approved")):
                approved.get(read_name(record), {})[int(at)] = int(x), int(y)
            if re.fullmatch("#[0-9a-f]{6}", record.text("colour")):
                colours[read_name(record)] = record.text("colour")
            for option in filter(record.text, CALIBRATION):
                with suppress(FoldtrackError):  # Another program's column may have the same name.
                    calibration |= checked_calibration({option: record.text(option)})
        trackers = {key.id: key.tracker for key in keyframes}
        return cls(
            [Target(name, colours[name], own, trackers[name], approved[name]) for name, own in boxes.items()],
            calibration,
        )

    def keyframes(self) -> list[Keyframe]:
        return [
            Keyframe(frame, target.name, target.boxes[frame]).using(target.tracker)
            for target in self.targets
            for frame in sorted(target.boxes)
        ]

    def text(self) -> str:
        """Empty without targets, since a box file without boxes is no box file."""
        extras = list(self._extras())
        columns = list(dict.fromkeys(column for cells in extras for column, cell in cells.items() if cell))
        lines = format_boxes(self.keyframes()).splitlines(keepends=True) if self.targets else []
        if not columns:
            return "".join(lines)
        rows = [columns, *([cells.get(column, "") for column in columns] for cells in extras)]
        return "".join(
            line.rstrip("\n") + format_row(["", *row]) for line, row in zip(lines, rows, strict=True)
        )

    def _extras(self) -> Iterator[dict[str, str]]:
        """For each keyframe. A target's stand in its first row, and the calibration in the file's."""
        shared = {option: as_text_cell(self.calibration.get(option, "")) for option in CALIBRATION}
        for target, usual in zip(self.targets, itertools.cycle(PALETTE)):
            own = {"colour": "" if target.colour == usual else target.colour, "tracker": target.tracker}
            own["approved"] = " ".join(f"{at}@{x}/{y}" for at, (x, y) in sorted(target.approved.items()))
            yield own | shared if target is self.targets[0] else own
            yield from [{}] * (len(target.boxes) - 1)
