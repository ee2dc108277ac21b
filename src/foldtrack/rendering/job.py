"""Decode, apply an effect, encode."""

from collections.abc import Callable
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from foldtrack.errors import FoldtrackError
from foldtrack.files import check_output, replacing
from foldtrack.formats.track_table import TrackTable
from foldtrack.media.canvas import Canvas, canvases
from foldtrack.media.source import SourceLike
from foldtrack.media.writer import writing_video
from foldtrack.outcome import Outcome, Progress, reporting
from foldtrack.pipeline.fit import open_fitting
from foldtrack.rendering import HIDING, Untracked
from foldtrack.rendering.hiding import Hider, hiding_notes
from foldtrack.rendering.overlay import Overlay


class Look(NamedTuple):
    """An effect with its options."""

    effect: str
    margin: float
    aspect: float
    zoom: float

    def painter(
        self, table: TrackTable, first: Canvas, pixel_aspect: Fraction
    ) -> Callable[[Canvas, int], Canvas]:
        if self.effect in HIDING:
            return Hider(table, self.effect, self.margin)
        if self.effect == "boxes":
            return Overlay(table, first)
        if self.effect == "masks":
            from foldtrack.rendering.masks import MaskOverlay  # It alone loads the network.

            return MaskOverlay(table, first)
        from foldtrack.rendering.follow import Follower  # It alone loads SciPy.

        return Follower(table, first, self.aspect / pixel_aspect, self.zoom)


def render_table(
    source: SourceLike,
    table: TrackTable,
    output: Path,
    look: Look,
    untracked: Untracked | None,
    progress: Progress | None,
) -> Outcome:
    footage = open_fitting(source, table)
    check_output(output, [*footage.paths, *table.paths])
    whole, tracked = range(footage.count()), range(table.first, table.last + 1)
    if look.effect in HIDING and tracked != whole and not untracked:
        raise FoldtrackError(
            f"{table.label} covers only frames {table.first}-{table.last} of 0-{whole[-1]}, so the rest "
            "would show: track it all, or give --untracked cut (to leave it out) or --untracked keep"
        )
    frames = tracked if untracked == "cut" else whole
    # Reading to the very end is what shows that a file is cut short.
    stop = frames.stop if untracked == "cut" else None
    with (
        replacing(output) as partial,
        writing_video(partial, footage, frames) as writer,
        closing(footage.frames(frames.start, stop)) as pictures,
    ):
        paint = None
        for picture, canvas in reporting(canvases(pictures), len(frames), progress):
            paint = paint or look.painter(table, canvas, writer.pixel_aspect)
            writer.write(picture, paint(canvas, picture.index))
    notes = [f"Wrote {len(frames)} frame{'s' * (len(frames) > 1)} to {output}."]
    return Outcome(len(frames), notes + (hiding_notes(table, frames) if look.effect in HIDING else []))
