"""One angle for a whole track, though every pass measures it from 0 at its own keyframe."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from foldtrack.box import Box
from foldtrack.estimate import State
from foldtrack.formats.tracks import Row
from foldtrack.pipeline.best_path import best_path

_SAME_PLACE = 0.3
"""Target sizes between the centres of boxes on the same thing."""
_SAME_ANGLE = 20.0


class _Turn(NamedTuple):
    """Takes rows from the terms of a later keyframe to those of an earlier one."""

    angle: float = 0.0
    across: float = 1.0
    down: float = 1.0

    @classmethod
    def at(cls, key: Box, angle: float, like: Box) -> "_Turn":
        """For an upright keyframe of a target that has turned so far, and had the shape of `like`."""
        box = key.on_axes(angle, like)
        return cls(angle, box.w / key.w, box.h / key.h)

    def of(self, row: Row) -> Row:
        if row.angle is None or self == _Turn():
            return row
        x, y, w, h = row.box.scaled(self.across, self.down)
        return row._replace(x=x, y=y, w=w, h=h).having(angle=row.angle + self.angle)


def joined_angles(rows: Iterable[Row]) -> Iterator[Row]:
    """Let angles go on across keyframes, for rows whose stretches each began at 0.

    Each target's rows come in order of frame; those of different targets may be mixed in any way.
    """
    turns: dict[str, _Turn] = {}
    latest: dict[str, tuple[Row, float]] = {}  # Each with the angle that is expected next.
    for row in rows:
        if row.angle is None:
            yield row
            continue
        before, onward = latest.get(row.id, (row, row.angle))
        if row.state is State.KEY:
            turns[row.id] = _Turn.at(row.box, onward, before.box) if row.id in turns else _Turn()
        turn = turns.get(row.id, _Turn())
        joined, angle = turn.of(row), row.angle + turn.angle
        if row.closing_angle is not None:
            latest[row.id] = joined, row.closing_angle + turn.angle
        else:  # No pass ran on to the next keyframe, as on a stream.
            steady = row.visible and before.visible and before.frame == row.frame - 1
            latest[row.id] = joined, angle + steady * (angle - (before.angle or 0.0))
        yield joined


def turned_path(forward: list[Row], backward: list[Row]) -> list[Row]:
    """`best_path`, with any angles and sides all in the terms of the forward pass's keyframe."""
    ahead, back = (np.array([row.angle for row in rows], float) for rows in (forward, backward))
    if np.isnan([ahead, back]).any():
        return best_path(forward, backward)
    met = np.flatnonzero([_together(*pair) for pair in zip(forward, backward, strict=True)])
    if not len(met):  # Nothing tells how it turned while it was lost.
        met = np.array([next(at for at, row in enumerate(backward) if row.visible)])
    # The last meeting is the nearest to the closing keyframe, and counts its whole turns.
    gaps = ahead[met] - back[met]
    offset = float(gaps[-1] + np.median((gaps - gaps[-1] + 180) % 360 - 180))
    nearest = met.searchsorted(np.arange(len(back))).clip(max=len(met) - 1)
    back += offset + 360 * np.rint((gaps - offset) / 360)[nearest]
    # The later keyframe's sides lie along other axes, so they count only from that keyframe on.
    sides = np.median([np.divide(forward[at].box[2:], backward[at].box[2:]) for at in met.tolist()], axis=0)
    turn = _Turn(offset, *sides.tolist())
    backward = [turn.of(row) for row in backward]

    rows, angles = best_path(forward, backward), np.full(len(forward), np.nan)
    for at, row in enumerate(rows):
        share = at / max(len(rows) - 1, 1)
        first, second = _together(row, forward[at]), _together(row, backward[at])
        if first and second:
            share = share if abs(back[at] - ahead[at]) < _SAME_ANGLE else round(share)
            angles[at] = ahead[at] + share * (back[at] - ahead[at])
        elif first or second:
            angles[at] = ahead[at] if first else back[at]
    angles[0], angles[-1] = 0.0, back[-1]
    known = np.flatnonzero(np.isfinite(angles))
    filled = np.interp(np.arange(len(rows)), known, angles[known]).tolist()
    rows = [row._replace().having(angle=angle) for row, angle in zip(rows, filled, strict=True)]
    rows[-2].having(closing_angle=filled[-1])
    return rows


def angle_between(before: Row, after: Row, frame: int) -> float | None:
    if before.angle is None or after.angle is None:
        return None
    return before.angle + (after.angle - before.angle) * (frame - before.frame) / (after.frame - before.frame)


def _together(row: Row, other: Row) -> bool:
    reach = _SAME_PLACE * math.sqrt(row.w * row.h)
    return row.visible and other.visible and math.dist(row.box.centre, other.box.centre) < reach
