"""A whole track file as columns, for the outputs that look ahead and back."""

import os
from collections.abc import Iterable, Sequence
from operator import attrgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldtrack.errors import FoldtrackError
from foldtrack.files import PathLike
from foldtrack.formats.tracks import Row, checked_name, read_tracks

TracksLike = PathLike | Iterable[Row]

MAX_NUMBER = 1e9
"""No frame, time or box is further from 0."""

TIME_SLACK = 0.25
"""In frame intervals: enough for times that a spreadsheet has rounded, too little for the wrong frame."""


class TrackTable:
    """Rows in order of frame. `targets` holds each row's place in `names`."""

    def __init__(self, tracks: TracksLike, only: Iterable[str] | None = None) -> None:
        self.paths: list[Path] = []
        if isinstance(tracks, str | os.PathLike):
            self.paths, tracks = [Path(tracks)], read_tracks(tracks)
        self.label = str(self.paths[0]) if self.paths else "the track"
        rows = sorted(tracks, key=attrgetter("frame"))
        if not rows:
            raise FoldtrackError(f"{self.label} has no rows: track a target first")
        self.first, self.last = int(rows[0].frame), int(rows[-1].frame)
        """The stretch that was tracked, whichever targets are chosen."""
        if only is not None:
            rows = self._chosen(rows, [only] if isinstance(only, str) else list(only))

        self.rows = rows
        frames, times, names, *numbers, visible = (
            list(map(attrgetter(field), rows)) for field in Row._fields
        )
        values = np.array([frames, times, *numbers], float)
        if not (np.abs(values).max() < MAX_NUMBER and values[4:6].min() > 0 and self.first >= 0):
            raise FoldtrackError(f"{self.label} has a frame, a time or a box out of range: track it again")
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        self.names = [checked_name(name) for name in places]
        self.targets = np.array([places[name] for name in names], np.int64)
        self.frames, self.times = values[0].astype(np.int64), values[1]
        self.corners = np.ascontiguousarray(np.vstack([values[2:4], values[2:4] + values[4:6]]).T)
        """Left, top, right, bottom."""
        self.visible = np.array(visible, bool)
        if not np.diff(np.sort(self.frames * len(places) + self.targets)).all():
            raise FoldtrackError(f"{self.label} has two rows for one target in one frame: remove one")

    def _chosen(self, rows: list[Row], only: list[str]) -> list[Row]:
        known, wanted = list(dict.fromkeys(row.id for row in rows)), set(only)
        if not wanted or wanted.difference(known):
            missing = min(wanted.difference(known), default="")
            raise FoldtrackError(
                f"{self.label} has no target {missing!r}: choose from {', '.join(known[:20])}"
            )
        return [row for row in rows if row.id in wanted]

    @property
    def rate(self) -> float | None:
        """Frames a second up to the last row, if there is time to tell by."""
        return float(self.frames[-1] / self.times[-1]) if self.frames[-1] and self.times[-1] > 0 else None

    def rows_at(self, frame: int) -> slice:
        return slice(*self.frames.searchsorted((frame, frame + 1)).tolist())

    def rows_by_target(self) -> list[NDArray[np.intp]]:
        """For each name, its rows in order of frame."""
        order = np.argsort(self.targets, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.targets))[:-1])

    def check_fit(self, footage: str, width: int, height: int, times: Sequence[float]) -> None:
        """Refuse rows that were not made from footage of this size, with frames at these times."""

        def misfit(reason: str) -> FoldtrackError:
            return FoldtrackError(f"{self.label} does not fit {footage}: {reason}; track this very file")

        if self.last >= len(times):
            raise misfit(f"it has a row for frame {self.last}, but the last frame is {len(times) - 1}")
        clock = np.asarray(times)
        slack = TIME_SLACK * np.median(np.diff(clock)) if len(clock) > 1 else 0.0
        for row in np.flatnonzero(np.abs(clock[self.frames] - self.times) > max(slack, 1e-6))[:1]:
            frame = self.frames[row]
            raise misfit(f"it has frame {frame} at {self.times[row]:.3f} s, not at {clock[frame]:.3f} s")
        in_view = (self.corners[:, :2] < (width, height)).all(axis=1) & (self.corners[:, 2:] > 0).all(axis=1)
        for target in np.setdiff1d(self.targets[self.visible], self.targets[in_view])[:1]:
            raise misfit(f"{self.names[target]} is never inside the {width}x{height} frame")
