"""The targets and their keyframes, with undo. Each edit is checked and saved before it takes effect."""

import itertools
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from foldtrack.box import Box, checked_box
from foldtrack.errors import FoldtrackError
from foldtrack.formats.boxes import Keyframe
from foldtrack.formats.tracks import checked_name
from foldtrack.media.source import Source
from foldtrack.pipeline import Stretch, plan
from foldtrack.rendering import PALETTE
from foldtrack.ui.boxfile import BoxFile

UNDO_DEPTH = 500


@dataclass(frozen=True)
class Target:
    name: str
    colour: str
    boxes: Mapping[int, Box | None]
    """By frame. None marks it as gone."""


class Draft(NamedTuple):
    """The targets at one moment, and the stretches that they call for."""

    revision: int
    targets: Sequence[Target]
    stretches: Sequence[Stretch]


class Touched(NamedTuple):
    """Where an edit was made, for the page to show."""

    name: str | None
    frame: int | None = None


class Editor:
    """Not for several threads at once, but `draft` may be read from any."""

    def __init__(self, source: Source, path: Path) -> None:
        self._source = source
        self._file = BoxFile(path, source)
        self._past: deque[tuple[Sequence[Target], Touched]] = deque(maxlen=UNDO_DEPTH)
        self._future: deque[tuple[Sequence[Target], Touched]] = deque()
        self.draft = Draft(0, (), ())
        self.original: Path | None = None
        """The copy that was made of a box file from elsewhere, before it was first replaced."""
        self._load()

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def set_keyframe(self, name: str | None, frame: int, box: Sequence[float] | None) -> Touched:
        """Place a target, or with no box mark it as gone. With no name it is a new target."""
        target = self._new_target() if name is None else self._find(name)
        size = self._source.width, self._source.height
        placed = None if box is None else checked_box([round(value, 2) for value in box], *size)
        edited = replace(target, boxes={**target.boxes, frame: placed})
        if not any(edited.boxes.values()):
            raise FoldtrackError(f"{target.name} would have no box left: draw one elsewhere, or delete it")
        return self._edit(self._swapped(target, edited), Touched(target.name, frame))

    def remove(self, name: str, frame: int | None = None) -> Touched:
        """Remove a keyframe, or with no frame the target. A target goes with its last box."""
        target = self._find(name)
        if frame is not None and frame not in target.boxes:
            raise FoldtrackError(f"{name} has no keyframe at frame {frame}")
        boxes = {at: box for at, box in target.boxes.items() if frame not in (None, at)}
        return self._edit(self._swapped(target, replace(target, boxes=boxes)), Touched(name, frame))

    def rename(self, name: str, to: str) -> Touched:
        target, to = self._find(name), checked_name(to)
        if any(other.name == to and other is not target for other in self.draft.targets):
            raise FoldtrackError(f"there is already a target called {to}: add a number to the name")
        return self._edit(self._swapped(target, replace(target, name=to)), Touched(to))

    def undo(self) -> Touched:
        return self._travel(self._past, self._future)

    def redo(self) -> Touched:
        return self._travel(self._future, self._past)

    def _find(self, name: str) -> Target:
        for target in self.draft.targets:
            if target.name == name:
                return target
        raise FoldtrackError(f"there is no target called {name}")

    def _new_target(self) -> Target:
        names = {target.name for target in self.draft.targets}
        uses = Counter(target.colour for target in self.draft.targets)
        name = next(name for name in map(str, itertools.count(1)) if name not in names)
        return Target(name, min(PALETTE, key=uses.__getitem__), {})

    def _swapped(self, old: Target, new: Target) -> list[Target]:
        targets = {target.name: target for target in self.draft.targets} | {old.name: new}
        return [target for target in targets.values() if any(target.boxes.values())]

    def _edit(self, targets: Sequence[Target], touched: Touched) -> Touched:
        before = self.draft.targets
        self._save(targets)
        self._past.append((before, touched))
        self._future.clear()
        return touched

    def _travel(
        self, towards: deque[tuple[Sequence[Target], Touched]], away: deque[tuple[Sequence[Target], Touched]]
    ) -> Touched:
        if not towards:
            return Touched(None)
        before, (targets, touched) = self.draft.targets, towards[-1]
        self._save(targets)
        towards.pop()
        away.append((before, touched))
        return touched

    def _save(self, targets: Sequence[Target]) -> None:
        if self._file.changed():
            before = self.draft.targets
            self._load()
            self._past.append((before, Touched(None)))
            self._future.clear()
            raise FoldtrackError(
                f"another program changed {self._file.path.name}, so it was loaded again: repeat your edit"
            )
        keyframes = [
            Keyframe(frame, target.name, target.boxes[frame])
            for target in targets
            for frame in sorted(target.boxes)
        ]
        stretches = self._plan(keyframes)
        self.original = self._file.save(keyframes) or self.original
        self.draft = Draft(self.draft.revision + 1, targets, stretches)

    def _load(self) -> None:
        with self._file.loading() as keyframes:
            try:
                stretches = self._plan(keyframes)
            except FoldtrackError as error:
                raise FoldtrackError(f"{self._file.path} does not fit this source: {error}") from None
        boxes: dict[str, dict[int, Box | None]] = {}
        for frame, name, box in keyframes:
            boxes.setdefault(name, {})[frame] = box
        targets = list(map(Target, boxes, itertools.cycle(PALETTE), boxes.values()))
        self.draft = Draft(self.draft.revision + 1, targets, stretches)

    def _plan(self, keyframes: Sequence[Keyframe]) -> Sequence[Stretch]:
        return plan(keyframes, self._source) if keyframes else ()
