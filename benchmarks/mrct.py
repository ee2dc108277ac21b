"""MRCT's accuracy and speed beside OpenCV's KCF and CSRT, and its cost in 4K against 480p.

python -m benchmarks.mrct ../shared/data/otb [--all]
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

from scipy import ndimage

from foldtrack import MRCT, Box
from foldtrack.evaluation import evaluate, find_sequences
from foldtrack.scenes import compose, texture

SHORT = 150
"""CSRT is slow, so by default it runs only on sequences of at most this many frames."""


def compare(folder: Path, trackers: list[str], names: list[str]) -> None:
    """Print the first tracker beside the others, all timed in one process."""
    results = evaluate(folder, trackers, sequences=names, workers=1, fresh=True)
    if results.problems:
        sys.exit("\n".join(map(str, results.problems)))
    scored = results.only_set
    print(f"{scored.name}: {scored.size}")
    for tracker in trackers:
        mean = scored.mean(tracker)
        lead = scored.mean(trackers[0]).fps / mean.fps
        print(f"  {tracker:5} {mean.precision:.3f} / {mean.auc:.3f} {mean.fps:6.0f} fps (mrct {lead:.1f}x)")


def update_time(width: int, height: int, side: int) -> float:
    """The median milliseconds of an update, as a target of this side moves to and fro."""
    zoom = height / 480
    background = ndimage.zoom(texture(0, round(width / zoom), 480), (zoom, zoom, 1), order=0)
    path = [Box.around(width / 2 + k * side / 30, height / 2, side, side) for k in range(8)]
    frames = [compose(background, [(texture(1), box)]) for box in path]
    tracker, rounds = MRCT(frames[0], path[0]), []
    for _ in range(15):
        start = time.thread_time()
        for frame in frames + frames[::-1]:
            estimate = tracker.update(frame)
        rounds.append(1000 * (time.thread_time() - start) / (2 * len(frames)))
        if estimate.box.iou(path[0]) < 0.9:
            sys.exit(f"the {side} px target was lost, so its time would mean nothing")
    return statistics.median(rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?", help="a labelled set; without it, only the 4K ratio")
    parser.add_argument("--all", action="store_true", help="run CSRT on every sequence")
    arguments = parser.parse_args()

    small, large = update_time(854, 480, 60), update_time(3840, 2160, 600)
    print(f"60 px in 480p: {small:.2f} ms; 600 px in 4K: {large:.2f} ms; ratio {large / small:.2f}")
    if arguments.folder and arguments.all:
        compare(arguments.folder, ["mrct", "kcf", "csrt"], [])
    elif arguments.folder:
        compare(arguments.folder, ["mrct", "kcf"], [])
        sequences = find_sequences(arguments.folder).sequences.values()
        if short := [sequence.name for sequence in sequences if len(sequence) <= SHORT]:
            compare(arguments.folder, ["mrct", "csrt"], short)


if __name__ == "__main__":
    main()
