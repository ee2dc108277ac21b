"""The papers' trackers beside OpenCV's on OTB, all timed in one process."""

import math
from pathlib import Path

from benchmarks.timing import table
from foldtrack.evaluation import evaluate, find_sequences


def side_by_side(folder: Path, ours: str, longest: dict[str, float]) -> str:
    """Our tracker beside each peer, on the sequences of at most so many frames."""
    sequences, rows = find_sequences(folder).sequences.values(), []
    for peer, frames in longest.items():
        names = [sequence.name for sequence in sequences if len(sequence) <= frames]
        results = evaluate(folder, [ours, peer], sequences=names, workers=1, fresh=True)
        if results.problems:
            raise RuntimeError("\n".join(map(str, results.problems)))
        mine, theirs = (results.only_set.mean(tracker).fps for tracker in (ours, peer))
        which = f"all {len(names)}" if frames == math.inf else f"the {len(names)} of up to {frames} frames"
        rows.append([which, f"{mine:,.0f}", f"{peer.upper()}: {theirs:,.0f}", f"{mine / theirs:.1f}x"])
    return table(["targets", f"`{ours}`, updates a second", "OpenCV's", "ratio"], rows)


def mrct(data: Path) -> str:
    return side_by_side(data / "otb", "mrct", {"kcf": math.inf, "csrt": 150})


def atomic(data: Path) -> str:
    return side_by_side(data / "otb", "atomic", {"csrt": 250})
