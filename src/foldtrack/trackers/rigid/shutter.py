"""Motion blur: for what share of a frame's interval the shutter is open, as found by trial."""

from collections.abc import Callable
from typing import NamedTuple

from foldtrack.trackers.rigid.view import SHARP, Blur
from foldtrack.vision.similarity import Flow

_STEP = 0.25
_VISIBLE = 2.5
"""Cells. The alignment itself allows for a shorter blur."""
_BETTER = 0.002
_FIRST_TRIALS = 6
_TRIAL_INTERVAL = 8


class Shutter(NamedTuple):
    """The keyframe is taken to have moved as the next frame did, with a share of its own: it may be sharp."""

    radius: float
    cell: float
    first: Flow | None = None
    keyframe_share: float = 0.0
    share: float = 0.0
    blurred_frames: int = 0

    def blur(self, flow: Flow) -> Blur:
        """For a target that moves so far in an interval."""
        return Blur(self._part(self.first or flow, self.keyframe_share), self._part(flow, self.share))

    def tried(self, flow: Flow, score: Callable[[Blur], float]) -> "Shutter":
        """Now and then, each share moves by a step if that scores better."""
        best = self if self.first else self._replace(first=flow)
        if all(self._part(each, 1.0) is SHARP for each in (flow, best.first or flow)):
            return best
        best = best._replace(blurred_frames=self.blurred_frames + 1)
        if self.blurred_frames >= _FIRST_TRIALS and self.blurred_frames % _TRIAL_INTERVAL:
            return best
        others = [best._replace(share=best.share + step) for step in (-_STEP, _STEP, 2 * _STEP)]
        others += [
            best._replace(keyframe_share=best.keyframe_share + step) for step in (-_STEP, _STEP, 2 * _STEP)
        ]
        scores = {best.blur(flow): score(best.blur(flow)) + _BETTER}
        possible = [each for each in others if 0 <= each.share <= 1 and 0 <= each.keyframe_share <= 1]
        scores |= {blur: score(blur) for blur in {each.blur(flow) for each in possible} - set(scores)}
        return max([best, *possible], key=lambda each: scores[each.blur(flow)])

    def _part(self, flow: Flow, share: float) -> Flow:
        length = share * (abs(flow.shift) + abs(flow.twist) * self.radius)
        return Flow(share * flow.shift, share * flow.twist) if length > _VISIBLE * self.cell else SHARP
