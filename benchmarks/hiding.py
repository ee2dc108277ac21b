"""How often `fill` leaves a labelled target in view, and how often it hides the whole picture."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.timing import table
from foldtrack import Box, track_targets
from foldtrack.evaluation import find_sequences
from foldtrack.formats.track_table import TrackTable
from foldtrack.media.canvas import BLACK, Canvas, Colours
from foldtrack.media.source import Source, open_source
from foldtrack.rendering.hiding import Hider, Hiding

SHOT = 100
"""A splice is at most this many frames from a clip's start, and as many from its end."""

Labels = Mapping[str, Mapping[int, Box]]


class Counts(NamedTuple):
    labels: int
    exposed: int
    """Labels of which under half is covered."""
    frames: int
    hidden: int
    """Frames that are covered whole."""


def counts(source: Source, labels: Labels, given: Mapping[str, tuple[int, Box]]) -> dict[str, Counts]:
    """For each choice of `--lost`, from one box for each target."""
    rows = TrackTable(track_targets(source, [(frame, name, box) for name, (frame, box) in given.items()]))
    canvas, found = Canvas(source.width, source.height, Colours(1, 1, 1)), {}
    for lost in ("whole", "guess"):
        hider, shares, hidden = Hider(rows, Hiding("fill", lost=lost)), [], 0
        for frame in range(source.count()):
            canvas.y[:] = BLACK + 1
            covered = hider(canvas, frame).y[: source.height, : source.width] == BLACK
            hidden += bool(covered.all())
            for x, y, w, h in (boxes[frame] for boxes in labels.values() if frame in boxes):
                left, top, right, bottom = np.rint([x, y, x + w, y + h]).clip(0).astype(int)
                if (label := covered[top:bottom, left:right]).size:
                    shares.append(label.mean())
        found[lost] = Counts(len(shares), sum(share < 0.5 for share in shares), source.count(), hidden)
    return found


def clips(folder: Path, *, spliced: bool, names: Iterable[str] = ()) -> Iterator[dict[str, Counts]]:
    for sequence in find_sequences(folder, names=list(names)).sequences.values():
        source, truth, present = open_source(sequence.source), sequence.truth, sequence.present
        if spliced:  # At least a third of the clip is left out.
            shot = min(SHOT, len(sequence) // 3)
            kept = np.r_[:shot, len(sequence) - shot : len(sequence)]
            pictures = [*source.frames(0, shot), *source.frames(len(sequence) - shot, len(sequence))]
            source = open_source([picture.rgb() for picture in pictures], rate=source.rate)
            truth, present = truth[kept], present[kept]
        boxes = {int(frame): Box(*truth[frame]) for frame in np.flatnonzero(present)}
        yield counts(source, {"target": boxes}, {"target": min(boxes.items())})


def groups(folder: Path) -> Iterator[dict[str, Counts]]:
    from foldtrack.evaluation.groups import find_groups

    for group in find_groups(folder):
        yield counts(open_source(group.source), group.labels, group.one_box_each())


def row(name: str, found: Iterable[dict[str, Counts]]) -> list[str]:
    """The frames of all clips are pooled."""
    results = list(found)
    whole, guess = (Counts(*np.sum([each[lost] for each in results], axis=0)) for lost in ("whole", "guess"))
    shares = whole.exposed / whole.labels, whole.hidden / whole.frames, guess.exposed / guess.labels
    return [f"{name} ({len(results)})", f"{whole.labels:,}", *(f"{share:.2%}" for share in shares)]


def leaks(data: Path) -> str:
    return table(
        [
            "footage",
            "labels",
            "under half covered",
            "whole picture hidden",
            "under half, with `--lost guess`",
        ],
        [
            row("otb", clips(data / "otb", spliced=False)),
            row("groups", [*groups(data / "crowd"), *groups(data / "groups")]),
            row("otb, with a jump cut", clips(data / "otb", spliced=True)),
        ],
    )
