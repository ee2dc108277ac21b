"""Covers that stay on their targets, lost or not."""

import numpy as np

from foldtrack.formats.track_table import TrackTable
from foldtrack.media.canvas import BLACK, NEUTRAL, Canvas
from foldtrack.pipeline.summary import Summary
from foldtrack.rendering import paint
from foldtrack.vision.arrays import Doubles

CELLS = 6
"""Blur and pixelate keep at most this many values along a cover's longer side, however large it is."""

LOST_MARGINS = 2.0
"""The margin is this many times as wide while the target is lost."""

LEAST_CELL = 4
LEAST_MARGIN = 2
"""In pixels."""


class Hider:
    """Covers each target in every frame from its first row to its last. Frames come in order.

    A cover spans the target's box, its sighting before and its sighting after. That takes in motion blur,
    and while the target is lost, the whole way from where it was lost to where it is found.
    """

    def __init__(self, table: TrackTable, effect: str, margin: float) -> None:
        self._table, self._effect, self._margin = table, effect, margin
        self._following = np.arange(len(table.frames))
        self._before = np.empty(len(table.names), np.int64)
        self._lives = np.empty((2, len(table.names)), np.int64)
        for target, rows in enumerate(table.rows_by_target()):
            self._lives[:, target] = table.frames[rows[[0, -1]]]
            sightings = rows[table.visible[rows]]
            self._following[sightings[:-1]] = sightings[1:]
            self._before[target] = sightings[0] if len(sightings) else rows[0]
        self._after = self._before.copy()

    def __call__(self, canvas: Canvas, frame: int) -> Canvas:
        covers = self._covers(frame)[(self._lives[0] <= frame) & (frame <= self._lives[1])]
        cells = np.maximum((covers[:, 2:] - covers[:, :2]).max(axis=1, keepdims=True) / CELLS, LEAST_CELL)
        # Outward to even pixels, so that no colour sample is half covered.
        covers[:, :2], covers[:, 2:] = np.floor(covers[:, :2] / 2), np.ceil(covers[:, 2:] / 2)
        corners = (2 * covers).clip(0, 2 * canvas.size).astype(np.int64)
        sizes = corners[:, 2:] - corners[:, :2]
        in_view = sizes.min(axis=1) > 0
        corners, grids = corners[in_view], (sizes / cells).clip(1, CELLS).astype(np.int64)[in_view]
        for plane, step in canvas.planes:
            if self._effect == "fill":
                paint.blocks(
                    plane, corners // step, np.full(len(corners), BLACK if step == 1 else NEUTRAL, float)
                )
            else:
                paint.coarsen(plane, corners // step, grids, self._effect == "blur")
        return canvas

    def _covers(self, frame: int) -> Doubles:
        table, rows = self._table, self._table.rows_at(frame)
        sightings = rows.start + np.flatnonzero(table.visible[rows])
        seen = table.targets[sightings]
        self._after[seen] = self._following[sightings]
        here = self._before.copy()
        here[table.targets[rows]] = np.arange(rows.start, rows.stop)
        spanned = table.corners[np.stack([self._before, here, self._after])]
        self._before[seen] = sightings

        sizes = (spanned[..., 2:] - spanned[..., :2]).max(axis=0)
        # A thin box, such as a number plate's, is off by more than a share of its short side.
        reach = np.maximum(sizes, np.sqrt(sizes[:, :1] * sizes[:, 1:]))
        shares = np.full((len(sizes), 1), LOST_MARGINS * self._margin)
        shares[seen] = self._margin
        margins = np.maximum(shares * reach, LEAST_MARGIN)
        return np.hstack([spanned[..., :2].min(axis=0) - margins, spanned[..., 2:].max(axis=0) + margins])


def hiding_notes(table: TrackTable, frames: range) -> list[str]:
    """What a person must know before publishing these frames."""
    checks = Summary.of(table.rows).lines()[1:]
    for name, rows in zip(table.names, table.rows_by_target(), strict=True):
        own = table.frames[rows]
        gaps = [(own[at] + 1, own[at + 1] - 1) for at in np.flatnonzero(np.diff(own) > 1)]
        ends = [(frames[0], own[0] - 1), (own[-1] + 1, frames[-1])]
        for state, spans in (("without rows, but covered,", gaps), ("without rows, and NOT covered,", ends)):
            if listed := [f"{first}-{last}" for first, last in spans if first <= last]:
                checks.append(f"  {name}: {state} in frames {', '.join(listed)}")
    return [
        f"Only the given targets are hidden: {', '.join(table.names)}. Nothing else is, nor the sound.",
        "Check these frames by eye:"
        if checks
        else "No frame is lost or doubtful, but a tracker can be sure and wrong: watch the result.",
        *checks,
    ]
