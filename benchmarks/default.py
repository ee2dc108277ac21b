"""The default tracker's accuracy and speed beside its peers', and what each of its parts adds."""

import statistics
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import table
from foldtrack import Tracker
from foldtrack.evaluation import Results, evaluate, find_sequences, metrics

HEADLINES = {"otb": "auc", "aerial": "auc", "deformable": "auc", "longterm": "f_score"}
ABLATED_FRAMES = 310
"""Twenty starts for each variant are slow, so the longer sequences are left out."""
NUDGES, NUDGE_PIXELS = 6, 0.15

VARIANTS = {
    "the default": "default",
    "no search": "default:search=0",
    "no negative samples": "default:negatives=0",
    "one stored view": "default:views=1",
    "no outline": "default:outline=false",
    "a fixed size": "default:resize=false",
}


def run(data: Path, trackers: dict[str, Any], longest: float = np.inf, **options: Any) -> Results:
    found = find_sequences(data).sequences.items()
    names = [name for (group, name), sequence in found if group in HEADLINES and len(sequence) <= longest]
    results = evaluate(data, trackers, sequences=names, store="store", **options)
    if results.problems:
        raise RuntimeError("\n".join(map(str, results.problems)))
    return results


def headlines(results: Results, tracker: str) -> list[str]:
    values = [getattr(results.sets[group].mean(tracker), measure) for group, measure in HEADLINES.items()]
    return [f"{value:.3f}" for value in [*values, statistics.mean(values)]]


def against_peers(data: Path) -> str:
    nanotrack = f"nanotrack:models={data / 'nanotrack'}"
    trackers = {"foldtrack": "default", "NanoTrack": nanotrack, "CSRT": "csrt", "dlib": "dlib", "KCF": "kcf"}
    results = run(data, trackers)

    def column(tracker: str) -> dict[str, str]:
        means = {group: results.sets[group].mean(tracker) for group in HEADLINES}
        pooled = metrics.mean_scores(list(means.values()))
        labels = ["otb, AUC", "aerial, AUC", "deformable, AUC", "longterm, F-score", "mean of those four"]
        return {
            "otb, precision": f"{means['otb'].precision:.3f}",
            **dict(zip(labels, headlines(results, tracker), strict=True)),
            "absent, and called not visible (longterm)": f"{means['longterm'].absence_noticed:.0%}",
            "on target, but called not visible": f"{pooled.false_loss:.1%}",
            **{f"updates a second, {group}": f"{mean.fps:,.0f}" for group, mean in means.items()},
            "median update, ms": f"{pooled.median_ms:.1f}",
            "99th percentile, ms": f"{pooled.p99_ms:.1f}",
        }

    columns = list(map(column, trackers))
    return table(["", *trackers], ([label, *(each[label] for each in columns)] for label in columns[0]))


def nudged(frame: Any, box: Any, seed: int) -> Tracker:
    return Tracker(frame, np.random.default_rng(seed).normal(box, NUDGE_PIXELS))


def luck(data: Path) -> str:
    trackers = {str(seed): partial(nudged, seed=seed) for seed in range(NUDGES)}
    results = run(data, trackers)
    otb = results.sets["otb"]
    scores = np.array(
        [[otb.mean(name).precision, *map(float, headlines(results, name))] for name in trackers]
    )
    summaries = {"worst": scores.min(axis=0), "mean": scores.mean(axis=0), "best": scores.max(axis=0)}
    rows = ([name, *(f"{value:.3f}" for value in values)] for name, values in summaries.items())
    return table([f"of {NUDGES} passes", "otb, precision", *HEADLINES, "mean"], rows)


def other_starts(data: Path) -> str:
    rows = (
        [protocol.upper(), *headlines(run(data, {"default": "default"}, protocol=protocol), "default")]
        for protocol in ("tre", "sre")
    )
    return table(["protocol", *HEADLINES, "mean"], rows)


def ablation(data: Path) -> str:
    results, full = run(data, VARIANTS, ABLATED_FRAMES, protocol="tre"), next(iter(VARIANTS))

    def by_sequence(tracker: str) -> np.ndarray:
        groups = ((results.sets[group].scores[tracker], measure) for group, measure in HEADLINES.items())
        return np.array(
            [getattr(scores[name], measure) for scores, measure in groups for name in sorted(scores)]
        )

    def change(tracker: str) -> str:
        mean, low, high = metrics.paired_bootstrap(by_sequence(tracker) - by_sequence(full))
        return "" if tracker == full else f"{mean:+.3f} [{low:+.3f}, {high:+.3f}]"

    sets = [f"{group} ({len(results.sets[group].sequences)})" for group in HEADLINES]
    rows = ([name, *headlines(results, name)[:-1], change(name)] for name in VARIANTS)
    return table(["variant", *sets, "change over all sequences [95% interval]"], rows)
