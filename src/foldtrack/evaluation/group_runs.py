"""Scoring a tracker on groups in three ways: from one box each, between keyframes, and from detections."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from foldtrack.errors import FoldtrackError
from foldtrack.evaluation import groups
from foldtrack.evaluation.groups import Group
from foldtrack.evaluation.tables import NOT_APPLICABLE, Table
from foldtrack.formats.detections import read_detections
from foldtrack.outcome import Progress, reporting
from foldtrack.pipeline import track_targets
from foldtrack.pipeline.groups import has_group
from foldtrack.trackers import TrackerFactory
from foldtrack.trackers.spec import tracker_factory

KEYFRAME_STEPS = 30, 100
DETECTION_STEPS = 1, 10

MEASURES = {
    "idf1": "one box each, IDF1",
    "unflagged_wrong": "unflagged wrong rows, over right rows",
    "flagged_right": "right rows that are flagged",
    **{
        f"{way}_{step}": f"{words} every {step} frames"
        for step in KEYFRAME_STEPS
        for way, words in (("keyframes", "keyframes"), ("lines", "straight lines between keyframes"))
    },
    "detections_1": "detections in every frame, IDF1",
    "detections_10": "detections in every tenth, IDF1",
}

GroupScores = dict[str, dict[str, float]]
"""By group and measure. One that does not apply is left out."""


def evaluate_groups(
    found: Sequence[Group],
    tracker: str | TrackerFactory = "default",
    *,
    keyframes: bool = True,
    detections: bool = True,
    progress: Progress | None = None,
) -> GroupScores:
    """Always from one box each, and in each of the other two ways unless it is turned off."""
    factory = tracker_factory(tracker)
    names = [group.name for group in found]
    scores = {}
    for group in reporting(found, len(found), progress):
        name = group.name if names.count(group.name) == 1 else str(group.source)
        try:
            scores[name] = dict(_scores(group, factory, keyframes, detections))
        except FoldtrackError as error:
            raise FoldtrackError(f"{error} (the group {name})") from None
    return scores


def _scores(
    group: Group, factory: TrackerFactory, between: bool, detected: bool
) -> Iterator[tuple[str, float]]:
    def rows(keyframes: Any = (), **options: Any) -> Any:
        return track_targets(group.source, keyframes, tracker=factory, **options)

    given = [(frame, name, box) for name, (frame, box) in group.one_box_each().items()]
    yield from groups.score_identity(rows(given), group.labels)._asdict().items()
    for step in KEYFRAME_STEPS if between else ():
        keyframes = group.keyframes(step)
        for way, own in (
            ("keyframes", rows(keyframes)),
            ("lines", groups.straight_lines(group.labels, keyframes)),
        ):
            yield f"{way}_{step}", groups.score_between(own, group.labels, keyframes)
    if detected and group.detections and has_group(factory):
        detections = read_detections(group.detections)
        for step in DETECTION_STEPS:
            some = {frame: boxes for frame, boxes in detections.items() if frame % step == 0}
            yield f"detections_{step}", groups.score_detected(rows(detections=some), group.labels)


def group_table(title: str, scores: Mapping[str, Mapping[str, float]]) -> Table:
    """A column for each group, after their mean."""
    rows = []
    for measure, words in MEASURES.items():
        values = [own.get(measure, math.nan) for own in scores.values()]
        if known := [value for value in values if math.isfinite(value)]:
            form = ".1%" if "flagged" in measure else ".3f"
            cells = (sum(known) / len(known), *values)
            rows.append(
                [words, *(format(each, form) if math.isfinite(each) else NOT_APPLICABLE for each in cells)]
            )
    return Table(title, ["", "mean", *scores], rows)
