"""One track from the two that run between a pair of keyframes.

Where the two agree they are blended, each counting more near its own keyframe, which cancels slow drift.
Where they part, a direction is borne out if it comes through to agree with the other on the far side.
"""

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box
from foldtrack.pipeline.trail import BOX, CONFIDENCE, VISIBLE

Table = NDArray[np.float64]
"""A row for each frame, as a trail stores it."""

AGREEMENT = 0.4
"""The least IoU of two boxes that are on the same thing."""

CONTESTED = 0.49
"""Scales the confidence of a box that the other direction contradicts, so that it is listed as doubtful."""


def merge(forward: Table, backward: Table) -> Table:
    """Both tables run from one keyframe to the next, inclusive, in order of frame."""
    pairs = zip(forward[:, BOX], backward[:, BOX], strict=True)
    overlaps = np.fromiter((Box(*a.tolist()).iou(Box(*b.tolist())) for a, b in pairs), float)
    agree = (overlaps >= AGREEMENT) & (forward[:, VISIBLE] * backward[:, VISIBLE] > 0)

    merged = forward.copy()
    share = np.linspace(0, 1, len(forward))[:, None]
    merged[:, BOX] += share * (backward[:, BOX] - forward[:, BOX])
    merged[:, CONFIDENCE] = np.maximum(forward[:, CONFIDENCE], backward[:, CONFIDENCE])
    for start, stop in np.flatnonzero(np.diff(~agree, prepend=False, append=False)).reshape(-1, 2):
        run = slice(start, stop)
        merged[run] = _settle(forward[run], backward[run], stop < len(forward), start > 0)
    merged[0], merged[-1] = forward[0], backward[-1]
    return merged


def _settle(forward: Table, backward: Table, forward_arrives: bool, backward_arrives: bool) -> Table:
    """A run of frames in which the directions differ."""
    lead = _belief(forward, forward_arrives) - _belief(backward[::-1], backward_arrives)[::-1]
    if forward_arrives and backward_arrives:
        # Either may have strayed for a while. Keep to one wherever it sees the target, so as not to flicker.
        better, other = (forward, backward) if lead.sum() >= 0 else (backward, forward)
        settled = np.where((better[:, VISIBLE] >= other[:, VISIBLE])[:, None], better, other)
        settled[forward[:, VISIBLE] * backward[:, VISIBLE] > 0, CONFIDENCE] *= CONTESTED
        return settled
    # A direction that does not arrive went wrong once and for all, so the track changes over once.
    cut = int(np.argmax(np.cumsum(np.append(0.0, lead))))
    settled = np.concatenate([forward[:cut], backward[cut:]])
    # One that ends on something else is trusted less the further it goes. One that says it is lost is not.
    if not forward_arrives and forward[-1, VISIBLE]:
        settled[:cut, CONFIDENCE] *= np.linspace(1, 0, cut, endpoint=False)
    if not backward_arrives and backward[0, VISIBLE]:
        settled[cut:, CONFIDENCE] *= np.linspace(1, 0, len(settled) - cut, endpoint=False)[::-1]
    return settled


def _belief(track: Table, arrives: bool) -> NDArray[np.float64]:
    """Saying that the target is hidden counts as the weakest sighting. The nearer keyframe breaks ties."""
    nearness = np.linspace(1, 0.9, len(track))
    return (1 + track[:, VISIBLE] * track[:, CONFIDENCE]) * nearness * (1.0 if arrives else 0.6)
