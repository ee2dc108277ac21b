"""The rows of one stretch, as they come in from the pipeline."""

import itertools
import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from foldtrack.estimate import State
from foldtrack.formats.tracks import Row
from foldtrack.pipeline import Stretch

_serial = itertools.count()
_STATES = list(State)


class Result:
    """Rows may come in any order, and a later one for a frame replaces the earlier."""

    def __init__(self, stretch: Stretch, stamps: dict[int, str]) -> None:
        """`stamps` holds each frame's `footage` cell once for all results."""
        self.id = next(_serial)
        self.stretch = replace(stretch, id=str(self.id))
        """Under a name of its own, so that its rows find their way here whatever the target is called."""
        self.finished = False
        self.guesses = 0
        """Provisional rows seen in the current pass: one a frame from each keyframe of the stretch."""
        self.changes = 0
        self._closing_angle: float | None = None
        self._lock, self._stamps = threading.Lock(), stamps
        self._values = np.empty((0, 9))  # time, x, y, w, h, confidence, state, cut, angle
        self._changed_at = np.empty(0, np.int64)

    def guess(self, row: Row) -> None:
        """Take a provisional row. Of two for a frame, the first is from the nearer keyframe, and stays."""
        self.guesses += 1
        at = row.frame - self.stretch.start
        if at >= len(self._changed_at) or not self._changed_at[at]:
            self.put(row)

    def put(self, row: Row) -> None:
        at, angle = row.frame - self.stretch.start, math.inf if row.angle is None else row.angle
        values = (row.time, *row[3:8], _STATES.index(row.state), row.cut, angle)
        self._stamps[row.frame] = row.footage
        if row.frame + 1 == self.stretch.stop:
            self._closing_angle = row.closing_angle
        with self._lock:
            if at >= len(self._values):
                extra = at + 1 if self.stretch.stop is None else self.stretch.stop - self.stretch.start
                self._values = np.pad(self._values, ((0, extra), (0, 0)))
                self._changed_at = np.pad(self._changed_at, (0, extra))
            if tuple(self._values[at]) != values:
                self.changes += 1
                self._values[at], self._changed_at[at] = values, self.changes

    def _since(self, changes: int) -> tuple[list[int], np.ndarray]:
        with self._lock:
            at = np.flatnonzero(self._changed_at > changes)
            return (at + self.stretch.start).tolist(), self._values[at]

    def news(self, changes: int) -> list[list[Any]]:
        """What is new since `changes` had this value: frame, x, y, w, h, confidence, state."""
        frames, values = self._since(changes)
        rows = zip(frames, values[:, 1:7].round(4).tolist(), strict=True)
        return [[frame, *rest, _STATES[int(code)]] for frame, (*rest, code) in rows]

    def rows(self, name: str) -> Iterator[Row]:
        frames, values = self._since(0)
        for frame, (time, *numbers, code, cut, angle) in zip(frames, values.tolist(), strict=True):
            state = _STATES[int(code)]
            yield Row._make((frame, time, name, *numbers, state.visible)).having(
                state=state,
                cut=bool(cut),
                angle=None if angle == math.inf else angle,
                closing_angle=self._closing_angle if frame + 1 == self.stretch.stop else None,
                footage=self._stamps[frame],
            )
