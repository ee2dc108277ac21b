"""One target's life. In each frame it proposes boxes, learning nothing, and then commits to one."""

from typing import NamedTuple

from foldtrack.box import Box
from foldtrack.estimate import Estimate
from foldtrack.mask import Mask
from foldtrack.trackers.default.appearance import Appearance
from foldtrack.trackers.default.evidence import LOST_BELOW, TRACKED_ABOVE, Candidate, State
from foldtrack.trackers.default.motion import Motion
from foldtrack.trackers.default.redetection import Redetection
from foldtrack.trackers.default.refiner import Refinement, crop_of
from foldtrack.vision.arrays import Floats3
from foldtrack.vision.image import Image

_WEAK_SCORE = 0.72
"""A weaker peak that is off centre gets a window of its own."""
_GUESS_ABOVE = 0.4
"""A lost box goes along with a near peak of this score."""
_FEEDBACK = 0.5
"""The share of the network's offsets that stays in the next frame. More lets its mistakes add up."""
_MOST_ELONGATION = 12.0
"""The network has seen no thinner box, so it leaves the edges of one alone."""
_REUSES = 6
"""Further frames for which one of the network's answers may serve."""
_SEARCH_INTERVAL = 6
"""Frames between searches while the target is more likely here than not."""
_DISTRACTOR_INTERVAL = 16
_DISTRACTORS_ABOVE = 2.9
"""Log odds. With less, what is learned as a look-alike might be the target."""
_LOST_FOR_GOOD = 5
"""Frames. After that many, the box goes back to its sure size, and whatever is found is on probation."""
_PROBATION = 30
"""Frames for which what is followed is kept out of long-term memory, so that a wrong find can be undone."""
_PROOF = 15
"""Frames of probation that one counts for if its log odds are over `_PROVEN_ABOVE`."""
_PROVEN_ABOVE = 3.0


class Settings(NamedTuple):
    """`Tracker`'s options."""

    search: int
    negatives: float
    views: int
    outline: bool
    resize: bool


class Proposal(NamedTuple):
    followed: Candidate
    """Near where the target was expected."""
    redetected: Candidate | None
    """Elsewhere, and proved to be better."""
    motion: Motion
    redetection: Redetection

    @property
    def best(self) -> Candidate:
        return self.redetected or self.followed


class _Seen(NamedTuple):
    """What a mask is made from, if one is asked for."""

    answer: Refinement | Floats3
    """The network's, or the crop to ask it about."""
    asked: Box
    shown: Box


class Target:
    def __init__(self, image: Image, box: Box, settings: Settings) -> None:
        self._settings = settings
        self._appearance = Appearance(image, box, settings.views)
        self._redetection, self._frames = Redetection(), 0
        self._start_from(image, box)

    def _start_from(self, image: Image, box: Box) -> None:
        self.state = State.TRACKED
        self._seen = _Seen(self._appearance.refiner.given, box, box)
        self._motion = Motion.at_rest(box, image.width, image.height, self._settings.resize)
        # The last candidate that the network itself saw.
        self._refined: Candidate | None = None
        self._reuses = self._frames_lost = self._probation = 0

    def propose(self, image: Image, elapsed: float) -> Proposal:
        """Where the target may be in this frame. Nothing changes."""
        motion, appearance, windows = self._motion.predicted(elapsed), self._appearance, self._settings.search
        peak = appearance.filters.follow(image, motion.expected)
        if peak.score < _WEAK_SCORE and peak.off_centre:
            closer, windows = appearance.filters.follow(image, peak.box), windows - 1
            peak = max(peak, closer, key=lambda each: each.score)
        reusable = self._refined if self.state is State.TRACKED and self._reuses < _REUSES else None
        followed = appearance.examine(image, peak, motion, reusable)

        odds, redetected, search = followed.log_odds, None, self._redetection
        if odds > TRACKED_ABOVE:
            search = search.at_rest()
        elif self._settings.search and (odds < 0 or search.rival or self._frames % _SEARCH_INTERVAL == 0):
            redetected, search = search.step(image, appearance, motion, followed, max(windows, 1))
        return Proposal(followed, redetected, motion, search)

    def commit(self, image: Image, proposal: Proposal, choice: Candidate) -> Estimate:
        """Take one of the proposal's candidates: change state, move, and then learn."""
        odds = choice.log_odds
        self._frames += 1
        self._redetection, self.state = proposal.redetection, self.state.after(odds)
        if self.state is State.LOST:
            return Estimate(self._coast(proposal.motion, choice), choice.confidence, False)

        box, shown = self._place(image, proposal.motion, choice)
        self._probation = max(self._probation - (_PROOF if odds > _PROVEN_ABOVE else 1), 0)
        jumped = self._frames_lost or choice is proposal.redetected
        self._motion = proposal.motion.restarted(box) if jumped else proposal.motion.advanced(box)
        self._frames_lost = 0
        if self.state is State.TRACKED and not self._probation:
            self._motion = self._motion.vouched()

        self._appearance.learn(image, choice, box, not self._probation, not self._reuses)
        if odds > _DISTRACTORS_ABOVE and not self._probation:
            self._learn_distractor(image, box)
        return Estimate(shown, choice.confidence, self.state.visible)

    def correct(self, image: Image, box: Box) -> None:
        before, followed = self._motion, self.state is not State.LOST
        self._appearance.correct(image, box)
        self._redetection = self._redetection.at_rest()
        self._start_from(image, box)
        if followed and box.iou(before.box) > 0.3:
            self._motion = self._motion._replace(velocity=before.velocity)

    def mask(self) -> Mask | None:
        if not self.state.visible:
            return None
        answer, asked, shown = self._seen
        refinement = answer if isinstance(answer, Refinement) else self._appearance.refiner.refine(answer)
        return refinement.mask(asked, shown)

    def _place(self, image: Image, motion: Motion, choice: Candidate) -> tuple[Box, Box]:
        """The box to go on from, and the box to report."""
        refinement = choice.refinement
        if self._refined and refinement is self._refined.refinement:
            # The box already holds the part of these offsets that was fed back.
            self._reuses, gain = self._reuses + 1, self._gain(motion, self._refined)
            box, shown = choice.box, motion.reported(refinement.corrected(choice.box, (1 - _FEEDBACK) * gain))
            self._seen = _Seen(crop_of(image, box), box, shown)
        else:
            self._refined, self._reuses, gain = choice, 0, self._gain(motion, choice)
            box = refinement.corrected(choice.box, _FEEDBACK * gain)
            # A box that shrinks onto a part of the target seldom grows back, so it shrinks at half the rate.
            box = box.scaled(max(choice.box.w / box.w, 1.0) ** 0.5, max(choice.box.h / box.h, 1.0) ** 0.5)
            shown = motion.reported(refinement.corrected(choice.box, gain))
            self._seen = _Seen(refinement, choice.box, shown)
        return box, shown

    def _gain(self, motion: Motion, refined: Candidate) -> float:
        """How much of the network's offsets to take."""
        elongation = max(motion.given[2:]) / min(motion.given[2:])
        free = self._settings.outline and self._settings.resize and elongation < _MOST_ELONGATION
        return refined.refinement.presence * refined.match.novelty if free else 0.0

    def _coast(self, motion: Motion, choice: Candidate) -> Box:
        peak, odds = choice.peak, choice.log_odds
        worth_a_guess = peak.score > _GUESS_ABOVE * (1 + peak.shift / 8) and odds > LOST_BELOW - 1
        box = peak.box if worth_a_guess else motion.expected
        self._frames_lost += 1
        if self._frames_lost >= _LOST_FOR_GOOD:
            box, self._probation = motion.at_sure_size(box), _PROBATION
        self._motion = motion.coasted(box)
        return motion.reported(box)

    def _learn_distractor(self, image: Image, box: Box) -> None:
        if self._settings.negatives and self._frames % _DISTRACTOR_INTERVAL == 0:
            distractor, self._redetection = self._redetection.distractor(image, self._appearance, box)
            if distractor:
                self._appearance.filters.reject(distractor, self._settings.negatives * _DISTRACTOR_INTERVAL)
