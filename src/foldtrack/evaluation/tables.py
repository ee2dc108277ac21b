"""The results as tables of text, for the terminal and the report alike."""

import math
from typing import NamedTuple

from foldtrack.evaluation.datasets.otb import ATTRIBUTES
from foldtrack.evaluation.metrics import Difference, Scores
from foldtrack.evaluation.results import SetResults

NOT_APPLICABLE = "-"

_ACCURACY = {
    "precision": ("precision", ".3f"),
    "auc": ("AUC", ".3f"),
    "normalised_precision": ("norm. prec.", ".3f"),
    "mean_precision": ("mean prec.", ".3f"),
    "overlap": ("mean IoU", ".3f"),
    "centre_error": ("error px", ".1f"),
    "mask_j": ("mask J", ".3f"),
}
_LOSS_AND_SPEED = {
    "f_score": ("F-score", ".3f"),
    "absence_noticed": ("absence seen", ".1%"),
    "false_loss": ("false loss", ".1%"),
    "fps": ("fps", ",.0f"),
    "median_ms": ("median ms", ".2f"),
    "p99_ms": ("p99 ms", ".2f"),
}


class Table(NamedTuple):
    """The first column names the rows."""

    title: str
    header: list[str]
    rows: list[list[str]]


def marked(text: str, mean: Scores | None, total: int) -> str:
    """A mean over fewer sequences than there are cannot be compared with the others, and says so."""
    return f"{text} (on {mean.sequences} of {total})" if mean and mean.sequences != total else text


def summary_tables(results: SetResults) -> list[Table]:
    """The means, and the first tracker's differences from the others."""
    means = {tracker: results.mean(tracker) for tracker in results.trackers}
    total = len(results.sequences)
    means = {marked(tracker, mean, total): mean for tracker, mean in means.items()}
    losses = {
        key: form for key, form in _LOSS_AND_SPEED.items() if results.has_absences or key != "absence_noticed"
    }
    masked = any(math.isfinite(mean.mask_j) for mean in means.values())
    accuracy = {key: form for key, form in _ACCURACY.items() if masked or key != "mask_j"}
    tables = [_means_table("Accuracy", means, accuracy), _means_table("Loss and speed", means, losses)]
    if len(means) > 1 and total > 1:
        tables.append(_differences_table(results))
    return tables


def attribute_table(results: SetResults) -> Table:
    scores = [results.by_attribute(tracker) for tracker in results.trackers]
    rows = [
        [
            f"{ATTRIBUTES[key]} ({key}, {len(names)})",
            *(marked(_pair(each.get(key)), each.get(key), len(names)) for each in scores),
        ]
        for key, names in results.attributes.items()
    ]
    return Table("Precision / AUC by attribute", ["attribute (sequences)", *results.trackers], rows)


def sequence_table(results: SetResults) -> Table:
    rows = [
        [name, *(_pair(scores.get(name)) for scores in results.scores.values())] for name in results.sequences
    ]
    return Table("Precision / AUC by sequence", ["sequence", *results.trackers], rows)


def _means_table(title: str, means: dict[str, Scores], columns: dict[str, tuple[str, str]]) -> Table:
    rows = [
        [tracker, *(_number(getattr(mean, measure), form) for measure, (_, form) in columns.items())]
        for tracker, mean in means.items()
    ]
    return Table(title, ["tracker", *(heading for heading, _ in columns.values())], rows)


def _differences_table(results: SetResults) -> Table:
    measures = ["precision", "auc", "f_score"] if results.has_absences else ["precision", "auc"]
    headings = [(_ACCURACY | _LOSS_AND_SPEED)[measure][0] for measure in measures]
    rows = [
        [f"over {other}", *(_interval(differences[measure]) for measure in measures)]
        for (_, other), differences in results.comparisons().items()
    ]
    return Table(f"Lead of {results.trackers[0]} [95% interval]", ["tracker", *headings], rows)


def _number(value: float, form: str) -> str:
    return format(value, form) if math.isfinite(value) else NOT_APPLICABLE


def _interval(difference: Difference) -> str:
    mean, low, high = (_number(value, "+.3f") for value in difference)
    return f"{mean} [{low}, {high}]"


def _pair(scores: Scores | None) -> str:
    return f"{scores.precision:.3f} / {scores.auc:.3f}" if scores else NOT_APPLICABLE
