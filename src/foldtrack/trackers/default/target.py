"""One target's life. In each frame it proposes boxes, learning nothing, and then commits to one."""

from typing import NamedTuple

from foldtrack.box import Box
from foldtrack.estimate import Estimate
from foldtrack.mask import Mask
from foldtrack.trackers.default.appearance import Appearance
from foldtrack.trackers.default.evidence import LOST_BELOW, TRACKED_ABOVE, Candidate, State
from foldtrack.trackers.default.motion import Motion
from foldtrack.trackers.default.redetection import Redetection
from foldtrack.vision.image import Image

_WEAK_SCORE = 0.72
"""A weaker peak that is off centre gets a window of its own."""
_GUESS_ABOVE = 0.25
"""A lost box goes along with a near peak of this score."""
_FEEDBACK = 0.4
"""The share of the network's offsets that stays in the next frame. More lets its mistakes add up."""
_REUSES = 3
"""Further frames for which one of the network's answers may serve."""
_SEARCH_INTERVAL = 3
"""Frames between searches while the target is more likely here than not."""
_DISTRACTOR_INTERVAL = 8
_DISTRACTORS_ABOVE = 2.9
"""Log odds. With less, what is learned as a look-alike might be the target."""
_LOST_FOR_GOOD = 3
"""Frames. After that many, the box goes back to its sure size, and whatever is found is on probation."""
_PROBATION = 60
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


class Target:
    def __init__(self, image: Image, box: Box, settings: Settings) -> None:
        self._settings = settings
        self._appearance = Appearance(image, box, settings.views)
        self._redetection, self._frames = Redetection(), 0
        self._start_from(image, box)

    def _start_from(self, image: Image, box: Box) -> None:
        self.state = State.TRACKED
        self.mask: Mask | None = self._appearance.refiner.given.mask(box, box)
        self._motion = Motion.at_rest(box, image.width, image.height, self._settings.resize)
        # The last candidate that the network itself saw.
        self._refined: Candidate | None = None
        self._reuses = self._frames_lost = self._probation = 0

    def propose(self, image: Image, elapsed: float) -> Proposal:
        """Where the target may be in this frame. Nothing changes."""
        motion, filters, windows = (
            self._motion.predicted(elapsed),
            self._appearance.filters,
            self._settings.search,
        )
        peak = filters.follow(image, motion.expected)
        if peak.score < _WEAK_SCORE and peak.off_centre:
            peak, windows = (
                max(peak, filters.follow(image, peak.box), key=lambda each: each.score),
                windows - 1,
            )
        reusable = self._refined if self.state is State.TRACKED and self._reuses < _REUSES else None
        followed = self._appearance.examine(image, peak, motion, reusable)

        redetected, redetection = None, self._redetection
        urgent = followed.log_odds < 0 or redetection.rival
        if followed.log_odds > TRACKED_ABOVE:
            redetection = redetection.at_rest()
        elif self._settings.search and (urgent or self._frames % _SEARCH_INTERVAL == 0):
            redetected, redetection = redetection.step(
                image, self._appearance, motion, followed, max(windows, 1)
            )
        return Proposal(followed, redetected, motion, redetection)

    def commit(self, image: Image, proposal: Proposal, choice: Candidate) -> Estimate:
        """Take one of the proposal's candidates for the target: change state, move, and then learn."""
        self._frames += 1
        self._redetection, self.state = proposal.redetection, self.state.after(choice.log_odds)
        if self.state is State.LOST:
            return self._coast(proposal.motion, choice)

        refined = not self._refined or choice.refinement is not self._refined.refinement
        self._refined, self._reuses = (choice, 0) if refined else (self._refined, self._reuses + 1)
        box, shown = self._place(proposal.motion, choice, refined)
        self._probation = max(self._probation - (_PROOF if choice.log_odds > _PROVEN_ABOVE else 1), 0)
        jumped = self._frames_lost or choice is proposal.redetected
        self._motion = proposal.motion.restarted(box) if jumped else proposal.motion.advanced(box)
        self._frames_lost = 0
        if self.state is State.TRACKED and not self._probation:
            self._motion = self._motion.vouched()

        self._appearance.learn(image, choice, box, not self._probation, refined)
        if choice.log_odds > _DISTRACTORS_ABOVE and not self._probation:
            self._learn_distractor(image, box)
        return Estimate(shown, choice.confidence, self.state.visible)

    def correct(self, image: Image, box: Box) -> None:
        before, followed = self._motion, self.state is not State.LOST
        self._appearance.correct(image, box)
        self._redetection = self._redetection.at_rest()
        self._start_from(image, box)
        if followed and box.iou(before.box) > 0.3:
            self._motion = self._motion._replace(velocity=before.velocity)

    def _place(self, motion: Motion, choice: Candidate, refined: bool) -> tuple[Box, Box]:
        """The box to go on from and the box to report, which bounds the mask."""
        assert self._refined
        refinement, gain = choice.refinement, 0.0
        if self._settings.outline and self._settings.resize:
            gain = refinement.presence * self._refined.match.novelty
        if refined:
            asked, box = choice.box, refinement.corrected(choice.box, _FEEDBACK * gain)
        else:
            asked, box = refinement.corrected(choice.box, -_FEEDBACK * gain), choice.box
        shown = motion.reported(refinement.corrected(asked, gain))
        self.mask = refinement.mask(asked, shown) if self.state.visible else None
        return box, shown

    def _coast(self, motion: Motion, choice: Candidate) -> Estimate:
        peak = choice.peak
        worth_a_guess = peak.score > _GUESS_ABOVE * (1 + peak.shift / 8) and choice.log_odds > LOST_BELOW - 1
        box = peak.box if worth_a_guess else motion.expected
        self._frames_lost += 1
        if self._frames_lost >= _LOST_FOR_GOOD:
            box, self._probation = motion.at_sure_size(box), _PROBATION
        self._motion, self.mask = motion.coasted(box), None
        return Estimate(motion.reported(box), choice.confidence, False)

    def _learn_distractor(self, image: Image, box: Box) -> None:
        if self._settings.negatives and self._frames % _DISTRACTOR_INTERVAL == 0:
            distractor, self._redetection = self._redetection.distractor(image, self._appearance, box)
            if distractor:
                self._appearance.filters.reject(distractor, self._settings.negatives * _DISTRACTOR_INTERVAL)
