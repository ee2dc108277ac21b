"""What later frames show about earlier rows: finds that were another target, and gaps that can be bridged."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from foldtrack.estimate import Estimate, State
from foldtrack.formats.tracks import Row
from foldtrack.pipeline.angles import angle_between
from foldtrack.pipeline.bridges import LONGEST, bridge_confidence, bridged, shapes_of
from foldtrack.pipeline.stretches import Stretch

PATIENCE = 2 * LONGEST
"""Frames. What is still in doubt after so many is settled as it stands."""

_SAME_OBJECT = 0.5
"""IoU."""
_CLASHING = 0.25
"""The share of its frames that a find spends on another target's object, above which it is that target."""
_BRIDGED_FROM = 0.3
"""The least confidence in a bridge that no keyframe stands behind."""
_UNPROVEN = 0.49
"""The most confidence in a bridge to a find that is not proven."""


@dataclass(eq=False, slots=True)
class _Slot:
    stretch: Stretch
    row: Row
    clashes: bool = False


def in_hindsight(frames: Iterable[list[tuple[Stretch, Row]]]) -> Iterator[tuple[Stretch, Row]]:
    """Revise each frame's rows. A frame waits only while something in it is in doubt."""
    waiting: deque[_Slot] = deque()
    # Each stretch's rows from the last that was beyond doubt.
    doubts: dict[Stretch, list[_Slot]] = {}

    def released(before: float) -> Iterator[tuple[Stretch, Row]]:
        while waiting and waiting[0].row.frame < before:
            yield waiting[0].stretch, waiting.popleft().row

    def rest() -> Iterator[tuple[Stretch, Row]]:
        for slots in doubts.values():
            _settle(slots)
        return released(math.inf)

    try:
        for pairs in frames:
            present = [_Slot(*pair) for pair in pairs]
            _mark_clashes(present)
            waiting += present
            earlier, doubts = doubts, {}
            for slot in present:
                slots = doubts[slot.stretch] = earlier.pop(slot.stretch, [])
                slots.append(slot)
                if len(slots) > 1 and (_is_sure(slot.row) or len(slots) > PATIENCE):
                    _settle(slots)
                    del slots[:-1]
            for slots in earlier.values():
                _settle(slots)
            undecided = (slots[_is_sure(slots[0].row) :] for slots in doubts.values())
            yield from released(min((slots[0].row.frame for slots in undecided if slots), default=math.inf))
    except Exception:
        yield from rest()
        raise
    yield from rest()


def _is_sure(row: Row) -> bool:
    return row.state in (State.KEY, State.SEEN)


def _standing(row: Row) -> int:
    return 0 if not row.visible else 3 if _is_sure(row) else 1 if row.remote else 2


def _mark_clashes(present: list[_Slot]) -> None:
    for slot in present:
        if slot.row.state is State.CHECK:
            surer = (other.row for other in present if _standing(other.row) > _standing(slot.row))
            slot.clashes = any(slot.row.box.iou(row.box) > _SAME_OBJECT for row in surer)


def _settle(slots: list[_Slot]) -> None:
    if len(slots) <= 2 and all(_is_sure(slot.row) for slot in slots):
        return
    if not (slots[0].stretch.opening and slots[0].stretch.closing):  # There the best path has decided.
        _drop_impostors(slots)
        _clear_proven(slots if slots[0].stretch.opening else slots[::-1])
        _bridge_gaps(slots)


def _drop_impostors(slots: list[_Slot]) -> None:
    for unproven, group in groupby(slots, lambda slot: slot.row.state is State.CHECK):
        run = list(group)
        if unproven and sum(slot.clashes for slot in run) > _CLASHING * len(run):
            for slot in run:
                slot.row = slot.row.revised(Estimate.of(slot.row.box, 0.0, slot.row.otherwise))


def _clear_proven(slots: list[_Slot]) -> None:
    """Slots are in the order that they were tracked. A proof holds for all that was followed up to it."""
    if slots[-1].row.state is State.SEEN:
        for slot in reversed(slots[:-1]):
            if slot.row.state is not State.CHECK:
                return
            slot.row = slot.row.revised(Estimate.of(slot.row.box, slot.row.confidence, State.SEEN))


def _bridge_gaps(slots: list[_Slot]) -> None:
    sightings = [at for at, slot in enumerate(slots) if slot.row.visible]
    for start, stop in pairwise(sightings):
        rows = [slot.row for slot in slots[start : stop + 1]]
        if len(rows) > 2 and not any(row.cut or row.state is State.AWAY for row in rows[1:]):
            confidence = bridge_confidence(rows[0], rows[-1])
            if not (_is_sure(rows[0]) and _is_sure(rows[-1])):
                confidence = min(confidence, _UNPROVEN)
            if confidence < _BRIDGED_FROM:
                continue
            first, last = shapes_of([rows[0], rows[-1]])
            path = np.linspace(first, last, len(rows))
            for slot, shape in zip(slots[start + 1 : stop], path[1:], strict=False):
                angle = angle_between(rows[0], rows[-1], slot.row.frame)
                slot.row = bridged(slot.row, shape, confidence).having(angle=angle)
