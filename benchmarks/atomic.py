"""The atomic tracker's accuracy, its speed beside OpenCV's CSRT, and its ablation, printed as Markdown.

python -m benchmarks.atomic OTB_FOLDER [--speed | --ablation] [--seeds N] [--workers N]
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from foldtrack import AtomicTracker
from foldtrack.evaluation import SetResults, evaluate

TABLE_I = {"David": 0.90, "Sylvester": 0.94, "Fish": 0.93, "Singer1": 0.83, "Singer2": 0.60}

TIMED = ["Bolt", "CarScale", "Crossing", "David3", "Freeman1", "Jogging-1", "MotorRolling", "Subway"]
"""The shortest of OTB-2013's targets that we have, since CSRT is slow."""

FULL = "the default"
ABLATION: dict[str, dict[str, Any]] = {
    FULL: {},
    **{f"{norm} alone": {"norms": norm} for norm in ("l1", "nuclear", "fourier", "wavelet")},
    "fixed weights": {"coding": "fixed"},
    "low-rank sparse": {"coding": "low-rank-sparse"},
    "least squares alone": {"coding": "least-squares"},
    "no velocity": {"velocity": False},
    "no prefilters": {"prefilters": False},
    "raw grey patches": {"features": "grey"},
}


def run(folder: Path, trackers: Any, **options: Any) -> SetResults:
    results = evaluate(folder, trackers, subset="OTB-2013", **options)
    if results.problems:
        sys.exit("\n".join(map(str, results.problems)))
    return results.only_set


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_speed(folder: Path) -> None:
    results = run(folder, ["atomic", "csrt"], sequences=TIMED, workers=1, fresh=True)
    ours, theirs = (results.mean(tracker).fps for tracker in ("atomic", "csrt"))
    print(f"{results.size}: atomic {ours:.0f} updates/s, CSRT {theirs:.0f}: {ours / theirs:.1f}x")


def print_variants(
    folder: Path, variants: dict[str, dict[str, Any]], seeds: int, workers: int | None
) -> None:
    runs = {name: [f"{name}, seed {seed}" for seed in range(seeds)] for name in variants}
    trackers = {
        label: partial(AtomicTracker, seed=seed, **options)
        for name, options in variants.items()
        for seed, label in enumerate(runs[name])
    }
    results = run(folder, trackers, workers=workers)
    table_i = [name for name in TABLE_I if name in results.sequences]

    def values(name: str, measure: str, sequences: list[str] | None = None) -> np.ndarray:
        return np.array([getattr(results.mean(label, sequences), measure) for label in runs[name]])

    print(f"OTB-2013 ({results.size}), mean of {seeds} seeds\n")
    print_header("variant", "precision / AUC", "AUC of each seed", "Table I", "ms an update")
    for name in variants:
        print_row(
            name,
            f"{values(name, 'precision').mean():.3f} / {values(name, 'auc').mean():.3f}",
            " ".join(f"{auc:.3f}" for auc in values(name, "auc")),
            f"{values(name, 'mean_precision', table_i).mean():.3f}" if table_i else "",
            f"{np.mean(1000 / values(name, 'fps')):.2f}",
        )
    print()
    print_header("Table I", *table_i)
    print_row("ours", *(f"{values(FULL, 'mean_precision', [name]).mean():.2f}" for name in table_i))
    print_row("the paper", *(f"{TABLE_I[name]:.2f}" for name in table_i))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="OTB, or a part of it")
    job = parser.add_mutually_exclusive_group()
    job.add_argument("--speed", action="store_true", help="time it beside CSRT")
    job.add_argument("--ablation", action="store_true", help="run every variant")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int, help="processes; all cores by default")
    arguments = parser.parse_args()
    if arguments.speed:
        print_speed(arguments.folder)
    else:
        variants = ABLATION if arguments.ablation else {FULL: {}}
        print_variants(arguments.folder, variants, arguments.seeds, arguments.workers)


if __name__ == "__main__":
    main()
