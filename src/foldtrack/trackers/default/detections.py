"""A detector's boxes start, correct and end targets."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from foldtrack.box import MIN_SIDE, Box, checked_box
from foldtrack.errors import FoldtrackError
from foldtrack.estimate import Estimate, State
from foldtrack.trackers.default.settings import Settings
from foldtrack.trackers.default.target import Target
from foldtrack.trackers.options import MAX_TARGETS
from foldtrack.vision.image import Image

_STARTS_FROM = 0.5
"""A detection with a lower score only corrects a target."""
_MATCHED_ABOVE = 0.35
"""IoU."""
_PART_ABOVE = 0.6
"""The share of a detection that lies in a target's box, above which it is taken for a part of that target."""
_MISSED_RUNS = 3
_MISSED_FRAMES = 40
"""A target ends when the detector has missed it for both this many runs and this many frames."""
_CONFIRMED_AT = 2
_RECOGNISED_ABOVE = 1.0
_MISSED_COST = 0.1


class Detection(NamedTuple):
    box: Box
    score: float


def checked_detections(rows: ArrayLike, width: int, height: int) -> list[Detection]:
    """The surest first. Boxes that show nothing of the frame are left out, since detectors do give them."""
    try:
        table = np.asarray(rows, float)
    except (TypeError, ValueError, RuntimeError):
        table = np.zeros(1)
    if table.size and (table.ndim != 2 or table.shape[1] not in (4, 5) or not np.isfinite(table).all()):
        raise FoldtrackError(
            f"{repr(rows)[:80]} are no detections: give rows of x, y, w, h and perhaps a score, all finite"
        )
    if len(table) > MAX_TARGETS:
        raise FoldtrackError(f"{len(table)} detections in a frame are over the limit of {MAX_TARGETS}")
    found = [Detection(Box(*row[:4]), (*row, 1.0)[4]) for row in table.tolist() if row]
    frame = Box(0, 0, width, height)
    shown = (each for each in found if min(each.box[2:]) >= MIN_SIDE and each.box.overlap(frame))
    checked = [each._replace(box=checked_box(each.box, width, height)) for each in shown]
    return sorted(checked, key=lambda each: -each.score)


@dataclass
class _Record:
    """Of a target that the detector started."""

    hits: int = 1
    missed_runs: int = 0
    missed_frames: float = 0.0

    @property
    def ended(self) -> bool:
        if self.hits < _CONFIRMED_AT:
            return self.missed_runs > 0
        return self.missed_runs >= _MISSED_RUNS and self.missed_frames >= _MISSED_FRAMES


class Roster:
    """Keeps the books on targets that a detector started. Those that a person gave are never ended."""

    def __init__(self) -> None:
        self._records: dict[Hashable, _Record] = {}
        self._reserved: set[str] = set()
        self._started = 0

    def reserve(self, name: Hashable) -> None:
        """A person has given a target of this name."""
        self._records.pop(name, None)
        if isinstance(name, str | int):
            self._reserved.add(str(name))

    def age(self, elapsed: float) -> None:
        for record in self._records.values():
            record.missed_frames += elapsed

    def update(
        self,
        image: Image,
        targets: dict[Hashable, Target],
        estimates: dict[Hashable, Estimate],
        detections: list[Detection],
        settings: Settings,
    ) -> None:
        """Change the targets and this frame's estimates in place. An ended target's last one is `away`."""
        self._records = {name: record for name, record in self._records.items() if name in targets}
        matches = dict(self._by_place(estimates, detections))
        for name, detection in self._by_look(image, targets, estimates, detections, matches):
            matches[name] = detection
        for name, detection in matches.items():
            estimates[name] = targets[name].confirm(image, detection.box, estimates[name])
        for name, record in list(self._records.items()):
            if name in matches:
                self._records[name] = _Record(record.hits + 1)
                continue
            record.missed_runs += 1
            if record.ended or estimates[name].state is State.AWAY:
                estimates[name] = Estimate.of(estimates[name].box, 0.0, State.AWAY)
                del targets[name], self._records[name]
        for detection in detections:
            box = detection.box
            unexplained = detection not in matches.values() and not any(
                box.iou(each.box) > _PART_ABOVE for each in estimates.values() if each.visible
            )
            if unexplained and detection.score >= _STARTS_FROM and len(targets) < MAX_TARGETS:
                name = self._new_name()
                targets[name] = Target(image, box, settings._replace(search=0))
                self._records[name], estimates[name] = _Record(), Estimate.of(box, 1.0, State.KEY)

    def _by_place(
        self, estimates: dict[Hashable, Estimate], detections: list[Detection]
    ) -> Iterator[tuple[Hashable, Detection]]:
        from scipy.optimize import linear_sum_assignment  # It loads slowly, and only a detector needs it.

        names = [name for name, each in estimates.items() if each.state is not State.AWAY]
        gains = np.zeros((len(names), len(detections)))
        for row, name in enumerate(names):
            estimate, record = estimates[name], self._records.get(name)
            weight = (1.0 if estimate.visible else _LOSTW) * (
                _TENTW if record and record.hits < _CONFIRMED_AT else 1.0
            )
            gains[row] = [
                weight * max(estimate.box.iou(each.box) - _MATCHED_ABOVE, 0.0) for each in detections
            ]
        for row, column in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
            if gains[row, column]:
                yield names[row], detections[column]

    def _by_look(
        self,
        image: Image,
        targets: dict[Hashable, Target],
        estimates: dict[Hashable, Estimate],
        detections: list[Detection],
        matches: dict[Hashable, Detection],
    ) -> list[tuple[Hashable, Detection]]:
        """What is left over goes to the targets that are left over, where they recognise it."""
        spare = [each for each in detections if each not in matches.values()]
        pairs = [
            (target.recognition(image, detection.box), name, detection)
            for name, target in targets.items()
            if name not in matches
            for detection in spare
        ]
        found: dict[Hashable, Detection] = {}
        for odds, name, detection in sorted(pairs, key=lambda pair: -pair[0]):
            if odds > _RECOGNISED_ABOVE and name not in found and detection not in found.values():
                found[name] = detection
        return list(found.items())

    def _new_name(self) -> str:
        self._started += 1
        return self._new_name() if str(self._started) in self._reserved else str(self._started)


_LOSTW = 0.7
_TENTW = 0.5
