"""Where and how a tracker is started: OTB's one-pass, temporal and spatial evaluations."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.evaluation.sequence import Floats, has_box

TEMPORAL_STARTS = 20
SHORTEST_RUN = 20
SHIFT = 0.1
SCALINGS = (0.8, 0.9, 1.1, 1.2)


class Trial(NamedTuple):
    """One start of a tracker, which then runs to the end."""

    start: int
    box: Box
    scale: float = 1.0
    """How much too large the first box was made; the tracker's sizes are divided by it."""


def one_pass(truth: Floats) -> list[Trial]:
    """From the first frame that shows the target."""
    start = int(has_box(truth).argmax())
    return [Trial(start, Box(*truth[start].tolist()))]


def temporal(truth: Floats) -> list[Trial]:
    """From frames spread evenly over those that show the target; fewer if the sequence is short."""
    frames = np.flatnonzero(has_box(truth))
    frames = frames[frames <= max(len(truth) - SHORTEST_RUN, frames[0])]
    places = np.arange(TEMPORAL_STARTS) * len(frames) // (TEMPORAL_STARTS - 1)
    starts = np.unique(frames[np.minimum(places, len(frames) - 1)])
    return [Trial(start, Box(*truth[start].tolist())) for start in starts.tolist()]


def spatial(truth: Floats) -> list[Trial]:
    """From a first box that is shifted, stretched at a corner, or scaled."""
    [(start, box, _)] = one_pass(truth)
    dx, dy = SHIFT * box.w, SHIFT * box.h
    shifted = [box.moved(-dx, 0), box.moved(dx, 0), box.moved(0, -dy), box.moved(0, dy)]
    stretched = [Box(x, y, box.w + dx, box.h + dy) for y in (box.y - dy, box.y) for x in (box.x - dx, box.x)]
    scaled = [Trial(start, box.scaled(scale, scale), scale) for scale in SCALINGS]
    return [Trial(start, first) for first in shifted + stretched] + scaled


PROTOCOLS: dict[str, Callable[[Floats], list[Trial]]] = {"ope": one_pass, "tre": temporal, "sre": spatial}


def checked_protocol(name: str) -> str:
    """A key of `PROTOCOLS`, from a name in any letter case."""
    if name.lower() not in PROTOCOLS:
        raise FoldtrackError(f"there is no protocol {name!r}: choose from {', '.join(PROTOCOLS)}")
    return name.lower()
