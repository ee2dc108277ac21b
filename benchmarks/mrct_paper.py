"""The experiments of the MRCT-AS paper, made again and printed as Markdown.

python -m benchmarks.mrct_paper OTB_FOLDER [--authors FOLDER]
"""

import argparse
import sys
from collections.abc import Iterable
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

from benchmarks.timing import table
from foldtrack import MRCT, FoldtrackError
from foldtrack.evaluation import SetResults, evaluate
from foldtrack.trackers.mrct import AUTHORS_OPTIONS, DIRECTIONS

FULL, AUTHORS = "MRCT-AS", "the authors' boxes"
EXACT = " (authors' options)"

# Fig. 3, left: each variant's options, and its precision in the paper.
ABLATION: dict[str, tuple[dict[str, Any], float]] = {
    "KCF": ({"negatives": None, "manifold": 0, "features": "hog"}, 0.742),
    "KCF+IIF": ({"negatives": None, "manifold": 0}, 0.752),
    "MRCT": ({"negatives": None}, 0.786),
    "CT-AS": ({"manifold": 0}, 0.822),
    FULL: ({}, 0.843),
}

# Not in the paper: a manifold term strong enough to act, which needs each frame's own solution.
UNBLENDED, STRONG = "`filter_rate=1`", "`filter_rate=1,manifold=0.01,affinity_width=0.1`"
EXTRAS: dict[str, dict[str, Any]] = {
    UNBLENDED: {"filter_rate": 1},
    STRONG: {"filter_rate": 1, "manifold": 0.01, "affinity_width": 0.1},
}

# Fig. 3, right. The first is the full tracker's.
NEGATIVES = {"+".join(choice): choice for count in (1, 2) for choice in combinations(DIRECTIONS, count)}

# What each step adds, as a tracker and the one that lacks it.
STEPS = {
    "intensity and IIF": ("KCF+IIF", "KCF"),
    "the manifold term, without negatives": ("MRCT", "KCF+IIF"),
    "the manifold term, with a negative": (FULL, "CT-AS"),
    "a strong, narrow manifold term": (STRONG, UNBLENDED),
    "a negative above": (FULL, "MRCT"),
    "everything": (FULL, "KCF"),
}

# The subset, its number of targets, and the paper's precision and AUC.
TABLES = {"I": ("otb2013", 51, 0.843, 0.619), "II": ("tb100", 100, 0.776, 0.553)}


def run(folder: Path, trackers: dict[str, Any], subset: str, workers: int | None) -> SetResults:
    def show(done: int, total: int) -> None:
        if sys.stderr.isatty():
            print(f"{subset}: {done:,} of {total:,} frames", end="\r", file=sys.stderr)

    results = evaluate(folder, trackers, subset=subset, workers=workers, progress=show)
    if results.problems:
        raise FoldtrackError("\n".join(map(str, results.problems)))
    return results.only_set


def print_table(title: str, header: list[str], rows: Iterable[Iterable[str]]) -> None:
    print(f"\n{title}\n\n{table(header, rows)}")


def score(results: SetResults, tracker: str) -> str:
    if tracker not in results.trackers:
        return ""
    mean = results.mean(tracker)
    return f"{mean.precision:.3f} / {mean.auc:.3f}"


def gain(results: SetResults, tracker: str, other: str) -> str:
    if tracker not in results.trackers:
        return ""
    return "{:+.3f} [{:+.3f}, {:+.3f}]".format(*results.difference(tracker, other, "precision"))


def print_ablation(results: SetResults) -> None:
    paper = {name: precision for name, (_, precision) in ABLATION.items()}
    rows = [
        [name, score(results, name), score(results, name + EXACT), str(paper.get(name, ""))]
        for name in [*ABLATION, *EXTRAS]
    ]
    if AUTHORS in results.trackers:
        rows.append([AUTHORS, "", score(results, AUTHORS), ""])
    print_table(
        f"Precision / AUC on OTB-2013 ({results.size})",
        ["tracker", "defaults", "authors' options", "the paper's precision, on 51"],
        rows,
    )
    rows = []
    for step, (tracker, other) in STEPS.items():
        claimed = f"{paper[tracker] - paper[other]:+.3f}" if tracker in paper else ""
        rows.append(
            [step, gain(results, tracker, other), gain(results, tracker + EXACT, other + EXACT), claimed]
        )
    print_table(
        "What each part adds to precision [95% interval]",
        ["part", "defaults", "authors' options", "the paper"],
        rows,
    )


def print_negatives(results: SetResults) -> None:
    above, *others = NEGATIVES
    print_table(
        "Choices of negatives",
        ["negatives", "precision / AUC", "precision against above [95% interval]"],
        [
            [above, score(results, FULL), ""],
            *([n, score(results, n), gain(results, n, FULL)] for n in others),
        ],
    )


def make_experiments(folder: Path, authors: Path | None, workers: int | None) -> None:
    options = {name: variant for name, (variant, _) in ABLATION.items()} | EXTRAS
    options |= {name: {"negatives": choice} for name, choice in list(NEGATIVES.items())[1:]}
    trackers: dict[str, Any] = {name: partial(MRCT, **variant) for name, variant in options.items()}
    trackers |= {name + EXACT: partial(trackers[name], **AUTHORS_OPTIONS) for name in ABLATION}
    results = run(folder, trackers | ({AUTHORS: authors} if authors else {}), "otb2013", workers)
    print_ablation(results)
    print_negatives(results)

    rows = []
    for number, (subset, size, precision, auc) in TABLES.items():
        # Runs made above come from the store.
        results = run(folder, {FULL: trackers[FULL]}, subset, workers)
        targets = f"{len(results.sequences)} of {size}"
        rows.append([number, targets, score(results, FULL), f"{precision} / {auc}"])
    print_table(
        "MRCT-AS in Tables I and II", ["table", "targets", "precision / AUC", "the paper, on all"], rows
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="OTB, or any part of it")
    parser.add_argument(
        "--authors", type=Path, help="their stored boxes; narrows the ablation to those targets"
    )
    parser.add_argument("--workers", type=int, help="processes; all cores by default")
    given = parser.parse_args(arguments)
    try:
        make_experiments(given.folder, given.authors, given.workers)
    except (FoldtrackError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
