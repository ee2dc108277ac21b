"""What an evaluation found."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foldtrack.errors import FoldtrackError
from foldtrack.evaluation import metrics
from foldtrack.evaluation.metrics import MEASURES, Difference, Scores
from foldtrack.evaluation.protocols import Trial
from foldtrack.evaluation.sequence import Run, Sequence

COMPARED_MEASURES = ("auc", "precision", "f_score")


class Problem(NamedTuple):
    """A sequence that could not be read (`tracker` is None), or on which a tracker failed."""

    set: str
    sequence: str
    tracker: str | None
    message: str

    def __str__(self) -> str:
        who = f" with {self.tracker}" if self.tracker else ""
        return f"{self.set}/{self.sequence}{who}: {self.message}"


@dataclass
class SetResults:
    """The trackers' results on one set. `runs` and `scores` are indexed by tracker, then by sequence."""

    name: str
    sequences: dict[str, Sequence] = field(default_factory=dict)
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    runs: dict[str, dict[str, list[Run]]] = field(default_factory=dict)
    scores: dict[str, dict[str, Scores]] = field(default_factory=dict)

    @property
    def trackers(self) -> list[str]:
        """Those that finished a sequence."""
        return list(self.scores)

    @property
    def size(self) -> str:
        frames = sum(map(len, self.sequences.values()))
        return f"{len(self.sequences)} sequence{'s' * (len(self.sequences) != 1)}, {frames:,} frames"

    @property
    def has_absences(self) -> bool:
        return not all(sequence.present.all() for sequence in self.sequences.values())

    @property
    def attributes(self) -> dict[str, list[str]]:
        """The names of the sequences that have each attribute."""
        groups: dict[str, list[str]] = {}
        for name, sequence in self.sequences.items():
            for attribute in sequence.attributes:
                groups.setdefault(attribute, []).append(name)
        return dict(sorted(groups.items()))

    def add(self, tracker: str, name: str, trials: list[Trial], runs: list[Run]) -> None:
        """Score a tracker's runs on a sequence."""
        self.runs.setdefault(tracker, {})[name] = runs
        sequence = self.sequences[name]
        self.scores.setdefault(tracker, {})[name] = metrics.score(
            sequence.truth, trials, runs, sequence.absence
        )

    def mean(self, tracker: str, sequences: Iterable[str] | None = None) -> Scores:
        """A tracker's mean over these sequences, or over all that it finished."""
        scores = self._scores_of(tracker)
        return metrics.mean_scores([scores[name] for name in (scores if sequences is None else sequences)])

    def by_attribute(self, tracker: str) -> dict[str, Scores]:
        scores = self._scores_of(tracker)
        groups = {key: [name for name in names if name in scores] for key, names in self.attributes.items()}
        return {attribute: self.mean(tracker, names) for attribute, names in groups.items() if names}

    def difference(self, tracker: str, other: str, measure: str = "auc") -> Difference:
        """`tracker` minus `other`, over the sequences that both finished."""
        ours, theirs = self._scores_of(tracker), self._scores_of(other)
        pairs = [(ours[name], theirs[name]) for name in ours if name in theirs]
        return metrics.paired_bootstrap(
            np.array([getattr(a, measure) - getattr(b, measure) for a, b in pairs])
        )

    def comparisons(self) -> dict[tuple[str, str], dict[str, Difference]]:
        """The first tracker against each of the others."""
        return {
            (first, other): {measure: self.difference(first, other, measure) for measure in COMPARED_MEASURES}
            for first in self.trackers[:1]
            for other in self.trackers[1:]
        }

    def _scores_of(self, tracker: str) -> dict[str, Scores]:
        if tracker not in self.scores:
            raise FoldtrackError(f"{tracker!r} has no results on {self.name}: choose from {self.trackers}")
        return self.scores[tracker]


@dataclass
class Results:
    """The results by set, and all that was left out of them."""

    protocol: str
    trackers: list[str]
    sets: dict[str, SetResults] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Folders and sequences that were passed over, each with the reason."""
    problems: list[Problem] = field(default_factory=list)
    stored: dict[str, Path] = field(default_factory=dict)
    """The folders of the trackers that were given as stored boxes."""
    reused: int = 0
    """How many pairs of a tracker and a sequence came from the store, with the timings of an earlier run."""

    @property
    def only_set(self) -> SetResults:
        """The results, where one set was evaluated."""
        if len(self.sets) != 1:
            raise FoldtrackError(f"there is not one set but {len(self.sets)}: choose from {list(self.sets)}")
        return next(iter(self.sets.values()))

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON. A measure that does not apply is None."""
        return {
            "format": 1,
            "protocol": self.protocol,
            "thresholds": {
                "success_curve": metrics.OVERLAP_THRESHOLDS.round(2).tolist(),
                "precision_curve": metrics.PIXEL_THRESHOLDS.tolist(),
                "normalised_curve": metrics.NORMALISED_THRESHOLDS.round(2).tolist(),
            },
            "sets": {name: _set_dict(results) for name, results in self.sets.items()},
            "skipped": self.skipped,
            "problems": [problem._asdict() for problem in self.problems],
            "reused": self.reused,
        }


def _set_dict(results: SetResults) -> dict[str, Any]:
    return {
        "trackers": {tracker: _tracker_dict(results, tracker) for tracker in results.trackers},
        "differences": [
            {
                "tracker": tracker,
                "minus": other,
                "measure": measure,
                **_numbers(difference, Difference._fields),
            }
            for (tracker, other), differences in results.comparisons().items()
            for measure, difference in differences.items()
        ],
    }


def _tracker_dict(results: SetResults, tracker: str) -> dict[str, Any]:
    mean = results.mean(tracker)
    curves = ("success_curve", "precision_curve", "normalised_curve")
    return {
        "mean": _numbers(mean, MEASURES),
        **{curve: getattr(mean, curve).tolist() for curve in curves},
        "attributes": {
            key: _numbers(scores, MEASURES) for key, scores in results.by_attribute(tracker).items()
        },
        "sequences": {name: _numbers(scores, MEASURES) for name, scores in results.scores[tracker].items()},
    }


def _numbers(holder: object, names: Iterable[str]) -> dict[str, float | None]:
    values = {name: getattr(holder, name) for name in names}
    return {name: value if math.isfinite(value) else None for name, value in values.items()}
