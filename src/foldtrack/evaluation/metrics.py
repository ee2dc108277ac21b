"""The measures, by OTB's conventions and each benchmark's own rule for absences."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldtrack.evaluation.protocols import Trial
from foldtrack.evaluation.sequence import Absence, Flags, Floats, Run, has_box

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
PIXEL_THRESHOLDS = np.arange(51.0)
NORMALISED_THRESHOLDS = np.linspace(0, 0.5, 51)
PRECISION_PIXELS = 20
ON_TARGET = 0.5
"""The IoU above which a tracker should not say that it is lost."""
RESAMPLES = 10_000

MEASURES = (
    "precision",
    "normalised_precision",
    "auc",
    "centre_error",
    "overlap",
    "mean_precision",
    "mask_j",
    "f_score",
    "absence_noticed",
    "false_loss",
    "fps",
    "median_ms",
    "p99_ms",
)


class Share(NamedTuple):
    """A count of frames out of a total."""

    part: int
    whole: int

    @classmethod
    def of(cls, flags: Flags) -> "Share":
        return cls(int(flags.sum()), len(flags))

    @classmethod
    def pooled(cls, shares: Iterable["Share"]) -> "Share":
        return cls(*map(sum, zip(*shares, strict=True)))

    def __float__(self) -> float:
        return self.part / self.whole if self.whole else math.nan


@dataclass(frozen=True, eq=False)
class Scores:
    """One tracker on one sequence, or its mean over several. A measure that does not apply is NaN."""

    success_curve: Floats
    precision_curve: Floats
    normalised_curve: Floats
    centre_error: float
    """The mean distance between centres, in pixels."""
    overlap: float
    """The mean IoU."""
    f_score: float
    lost_while_absent: Share
    lost_while_on_target: Share
    update_seconds: Floats
    mask_j: float
    """The mean IoU of the masks: DAVIS's region similarity."""
    sequences: int = 1

    @property
    def precision(self) -> float:
        return float(self.precision_curve[PRECISION_PIXELS])

    @property
    def mean_precision(self) -> float:
        """The mean of the precision curve from 0 to 50 pixels."""
        return float(self.precision_curve.mean())

    @property
    def normalised_precision(self) -> float:
        return float(self.normalised_curve.mean())

    @property
    def auc(self) -> float:
        return float(self.success_curve.mean())

    @property
    def absence_noticed(self) -> float:
        """The share of frames without the target that are called not visible."""
        return float(self.lost_while_absent)

    @property
    def false_loss(self) -> float:
        """The share of frames with an IoU over 0.5 that are called not visible."""
        return float(self.lost_while_on_target)

    @property
    def fps(self) -> float:
        """Updates over their total time; a mean of 1/t would flatter an uneven tracker."""
        total = float(self.update_seconds.sum())
        return len(self.update_seconds) / total if total else math.nan

    @property
    def median_ms(self) -> float:
        return self._milliseconds(50)

    @property
    def p99_ms(self) -> float:
        return self._milliseconds(99)

    def _milliseconds(self, percentile: float) -> float:
        if not len(self.update_seconds):
            return math.nan
        return 1000 * float(np.percentile(self.update_seconds, percentile))


class Difference(NamedTuple):
    """A mean difference over sequences, and its 95% interval."""

    mean: float
    low: float
    high: float


def overlaps(boxes: Floats, truth: Floats) -> Floats:
    """The IoU of each pair of rows; 0 where either has no box."""
    near = np.maximum(boxes[:, :2], truth[:, :2])
    far = np.minimum(boxes[:, :2] + boxes[:, 2:], truth[:, :2] + truth[:, 2:])
    shared = np.maximum(far - near, 0).prod(axis=1)
    union = boxes[:, 2:].prod(axis=1) + truth[:, 2:].prod(axis=1) - shared
    return np.minimum(np.divide(shared, union, out=np.zeros(len(boxes)), where=shared > 0), 1)


def mask_overlap(mask: Flags, truth: Flags) -> float:
    """The IoU; 1 if both are empty."""
    union = np.count_nonzero(mask | truth)
    return np.count_nonzero(mask & truth) / union if union else 1.0


def centres(boxes: Floats) -> Floats:
    return boxes[:, :2] + boxes[:, 2:] / 2


def scored_boxes(run: Run, trial: Trial, truth: Floats) -> Floats:
    """A run's boxes with the trial's scaling undone, and the first one set to the truth."""
    sizes = run.boxes[:, 2:] / trial.scale
    boxes = np.hstack([run.boxes[:, :2] + (run.boxes[:, 2:] - sizes) / 2, sizes])
    boxes[0] = truth[trial.start]
    return boxes


def score(truth: Floats, trials: list[Trial], runs: list[Run], absence: Absence = Absence.LEFT_OUT) -> Scores:
    """The scores of one sequence, with the frames of all its runs pooled."""
    boxes = np.vstack([scored_boxes(run, trial, truth) for run, trial in zip(runs, trials, strict=True)])
    truth = np.vstack([truth[trial.start :] for trial in trials])
    visible = np.concatenate([run.visible for run in runs])
    seconds = np.concatenate([run.seconds for run in runs])

    present = has_box(truth)
    iou = overlaps(boxes, truth)
    offsets = (centres(boxes) - centres(truth))[present]
    errors = np.linalg.norm(offsets, axis=1)
    normalised_errors = np.linalg.norm(offsets / truth[present, 2:], axis=1)
    counted = len(errors) if absence is Absence.LEFT_OUT else len(truth)
    granted = counted - len(errors) if absence is Absence.MISS_BUT_PRECISE else 0
    return Scores(
        success_curve=(iou[present, None] > OVERLAP_THRESHOLDS).sum(axis=0) / counted,
        precision_curve=((errors[:, None] <= PIXEL_THRESHOLDS).sum(axis=0) + granted) / counted,
        normalised_curve=((normalised_errors[:, None] <= NORMALISED_THRESHOLDS).sum(axis=0) + granted)
        / counted,
        centre_error=float(errors.mean()),
        overlap=float(iou[present].mean()),
        # The harmonic mean of this sum over the visible frames and over the present ones.
        f_score=float(2 * iou[visible].sum() / (visible.sum() + present.sum())),
        lost_while_absent=Share.of(~visible[~present]),
        lost_while_on_target=Share.of(~visible[iou > ON_TARGET]),
        update_seconds=seconds[np.isfinite(seconds)],
        mask_j=_known_mean(np.concatenate([run.mask_overlaps for run in runs])),
    )


def mean_scores(scores: Collection[Scores]) -> Scores:
    """Sequences weigh the same in accuracy; shares of frames and update times are pooled."""
    return Scores(
        success_curve=np.mean([each.success_curve for each in scores], axis=0),
        precision_curve=np.mean([each.precision_curve for each in scores], axis=0),
        normalised_curve=np.mean([each.normalised_curve for each in scores], axis=0),
        centre_error=float(np.mean([each.centre_error for each in scores])),
        overlap=float(np.mean([each.overlap for each in scores])),
        f_score=float(np.mean([each.f_score for each in scores])),
        lost_while_absent=Share.pooled(each.lost_while_absent for each in scores),
        lost_while_on_target=Share.pooled(each.lost_while_on_target for each in scores),
        update_seconds=np.concatenate([each.update_seconds for each in scores]),
        mask_j=_known_mean(np.array([each.mask_j for each in scores])),
        sequences=len(scores),
    )


def _known_mean(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else math.nan


def paired_bootstrap(differences: Floats) -> Difference:
    """The mean of per-sequence differences, with a seeded percentile interval. One sequence gives none."""
    count = len(differences)
    if count < 2:
        return Difference(float(differences[0]) if count else math.nan, math.nan, math.nan)
    rng = np.random.default_rng(0)
    # In batches, so that a set of thousands of sequences does not need gigabytes.
    means = [rng.choice(differences, (RESAMPLES // 100, count)).mean(axis=1) for _ in range(100)]
    return Difference(float(differences.mean()), *np.percentile(means, [2.5, 97.5]).tolist())
