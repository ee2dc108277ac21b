"""A target whose candidates are alignments. Its phases, states and re-detection are the default tracker's."""

import cmath
import math
from functools import partial
from typing import NamedTuple

from foldtrack.box import Box
from foldtrack.estimate import Estimate, State
from foldtrack.trackers.default.assignment import Choice, Way
from foldtrack.trackers.default.evidence import VISIBLE_ABOVE, Candidate, Phase
from foldtrack.trackers.default.motion import Motion
from foldtrack.trackers.default.outline import Outline
from foldtrack.trackers.default.proposals import everywhere
from foldtrack.trackers.default.redetection import Redetection
from foldtrack.trackers.default.settings import Settings
from foldtrack.trackers.default.target import Proposal, Target
from foldtrack.trackers.rigid.pose import Pose
from foldtrack.trackers.rigid.search import Search
from foldtrack.trackers.rigid.shutter import Shutter
from foldtrack.trackers.rigid.view import Blur, Fit, View
from foldtrack.vision.image import Image
from foldtrack.vision.scene import Scene
from foldtrack.vision.similarity import Flow

_EVEN_SCORE = 0.45
_ODDS_PER_SCORE = 14.0
"""The score that has even odds of being the target's, and how the log odds rise with it."""
_FALL = 0.12
"""A score that is this far under the usual one starts a search nearby."""
_USUAL_RATE = 0.3
_NEARBY = 1.5
_AT_PROPOSAL = 0.7
"""Target sizes that a search reaches."""
_STARTS = 3
"""Poses that are aligned after each search."""
_WORTH_ALIGNING = 0.5
_FOUND_ABOVE = 0.62
_OF_USUAL = 0.75
"""A find needs the first score, and the second's share of the usual one."""
_LEAP_COST = 0.08
"""Of the score, for each target size from where it was expected, and for each half turn."""
_SPIN_KEPT = 0.9
"""From frame to frame, so that an angle that cannot be seen, as a plain ball's, does not run away."""


class _Trial(NamedTuple):
    """What goes with the candidates of one proposal."""

    fits: dict[Box, Fit]
    turn: float
    """Radians clockwise that were expected."""
    elapsed: float


class _Exact(Outline):
    def place(self, image: Image, motion: Motion, chosen: Candidate) -> tuple[Box, Box]:
        return chosen.box, chosen.box


class RigidTarget(Target):
    def __init__(self, image: Image, box: Box, settings: Settings, turn: bool = True) -> None:
        super().__init__(image, box, settings)
        self._turns, self._angle = turn, 0.0
        self._look_at(image, box)

    def _look_at(self, image: Image, box: Box) -> None:
        """The box is upright, whatever the angle is by now."""
        self._view = view = View(image, box, (not self._settings.resize, not self._turns))
        self._given, self._given_angle = box, self._angle
        self._pose, self._velocity, self._twist = view.start, 0j, 0j
        self._shutter, self._usual = Shutter(view.size / 2, view.cell), 1.0
        self._outline = _Exact(self._appearance.refiner.given, box, self._settings)
        # Every candidate is this view again, so it has the same likeness and differs only in box and odds.
        self._keyframe = self._appearance.examine(
            image, self._appearance.filters.follow(image, box), self._motion
        )
        self._trial = _Trial({}, 0.0, 1.0)

    def correct(self, image: Image, box: Box) -> None:
        velocity, twist = self._velocity, self._twist
        super().correct(image, box)
        self._look_at(image, box)
        self._velocity, self._twist = velocity, twist

    def confirm(self, image: Image, box: Box, followed: bool) -> Estimate:
        self.correct(image, box)
        return self._turned(Estimate.of(box, 1.0, State.KEY))

    def propose(self, image: Image, scene: Scene, elapsed: float) -> Proposal:
        seen, lost = scene.seen_by(self._frames + 1), self.phase is Phase.LOST
        motion = self._motion.predicted(elapsed, seen.shift)
        motion = motion.carried() if lost else motion
        course = self._course.predicted(elapsed, motion.carried_by)
        turn = _SPIN_KEPT * elapsed * self._twist.imag
        centre = complex(*motion.expected.centre)
        if self.phase.visible and abs(elapsed * self._velocity) < max(image.width, image.height):
            centre = self._pose.centre + elapsed * self._velocity
        expected = Pose(centre, self._pose.stretch * cmath.rect(1, turn))
        self._trial = _Trial({}, turn, elapsed)

        followed, search, found = self._followed(image, expected, motion), self._redetection, None
        way = Way.FOUND if lost and not self._behind else Way.FOLLOWED
        if way is Way.FOLLOWED and followed.log_odds > VISIBLE_ABOVE:
            return Proposal(followed, [self._claim(followed, way, course)], motion, course, search.at_rest())
        if self._settings.search:
            found, search = self._found(image, scene, elapsed, expected, motion)
        least = _odds(max(_FOUND_ABOVE, _OF_USUAL * self._usual))
        claims = [
            self._claim(each, Way.FOUND, course)
            for each in (followed, found)
            if each and each.log_odds > max(least, self._identity.least_odds(each.box, course))
        ]
        return Proposal(followed, claims, motion, course, search)

    def commit(self, image: Image, proposal: Proposal, choice: Choice) -> Estimate:
        followed, trial = self.phase.visible, self._trial
        estimate = super().commit(image, proposal, choice)
        if not estimate.visible:
            self._pose = self._pose._replace(centre=complex(*self._motion.box.centre))
            self._twist *= _SPIN_KEPT
            return self._turned(estimate)
        fit = trial.fits[(choice.claim.candidate if choice.claim else proposal.followed).box]
        # Whole turns go by what was expected, so a steady spin may pass half a turn in a dropped frame.
        turn = trial.turn + math.remainder(fit.pose.twist_from(self._pose).imag - trial.turn, math.tau)
        if followed and trial.elapsed > 0:
            self._velocity = (fit.pose.centre - self._pose.centre) / trial.elapsed
            self._twist = 1j * turn / trial.elapsed
        else:
            self._velocity = self._motion.velocity
        if followed and not choice.covered:
            self._shutter = self._shutter.tried(
                self._flow(fit.pose), partial(self._view.score_with, image, fit)
            )
        if not choice.covered and self.phase is Phase.TRACKED:
            self._view.learn(fit)
        self._pose, self._angle = fit.pose, self._angle - math.degrees(turn)
        self._usual += _USUAL_RATE * (fit.score - self._usual)
        return self._turned(estimate)

    def _learn(self, image: Image, candidate: Candidate, box: Box, alone: bool) -> None:
        """The look stays the keyframe's."""
        self._motion = self._motion._replace(sure=box)

    def _turned(self, estimate: Estimate) -> Estimate:
        centre, size = self._pose.centre, abs(self._pose.stretch)
        box = Box.around(centre.real, centre.imag, size * self._given.w, size * self._given.h)
        angle = self._angle if self._turns else None
        return estimate._replace(box=box.on_axes(self._given_angle, box)).having(angle=angle)

    def _flow(self, pose: Pose) -> Flow:
        return Flow(self._velocity / pose.stretch, self._twist)

    def _followed(self, image: Image, expected: Pose, motion: Motion) -> Candidate:
        view, blur = self._view, self._shutter.blur(self._flow(expected)) if self.phase.visible else Blur()
        best = view.fit(image, expected, blur)
        if best.score > self._usual - _FALL:
            return self._candidate(best)

        def merit(fit: Fit) -> float:
            leap = abs(fit.pose.centre - expected.centre) / (view.size * abs(expected.stretch))
            return fit.score - _LEAP_COST * (leap + abs(fit.pose.twist_from(expected).imag) / math.pi)

        search = Search(view, expected, self._turns)
        starts = search.around(image, expected.centre, _NEARBY, _STARTS)
        if motion.jolted:
            starts += search.around(image, complex(*motion.carried().expected.centre), _AT_PROPOSAL, 1)
        poses = [best.pose, *(pose for score, pose in starts if score > _WORTH_ALIGNING)]
        other = max((view.fit(image, pose, blur, roughly=True) for pose in poses), key=merit)
        return self._candidate(max(best, view.fit(image, other.pose, blur), key=merit))

    def _found(
        self, image: Image, scene: Scene, elapsed: float, expected: Pose, motion: Motion
    ) -> tuple[Candidate | None, Redetection]:
        """Re-detection says where to look. Its filters know one angle only, so its colour proposals count too."""
        proposal, appearance = super().propose(image, scene, elapsed), self._appearance
        colours, likelihood = appearance.refiner.colours, appearance.filters.likelihood.value
        search, count = proposal.redetection, self._settings.search
        spread = math.inf if self._identity.cut else 1.5 + self._frames_lost
        boxes, sweep = search.sweep.draw(image, colours, likelihood, motion.expected, spread, count)
        boxes += [claim.candidate.box for claim in proposal.claims] + [*filter(None, [search.rival])]
        if scene.cut or self.phase.visible:
            boxes += everywhere(image, colours, likelihood, motion.expected, scene.change(), 4 * count)
        coarse = Search(self._view, expected, self._turns)
        starts = [
            each for box in boxes for each in coarse.around(image, complex(*box.centre), _AT_PROPOSAL, 2)
        ]
        starts.sort(key=lambda start: -start[0])
        fits = [
            self._view.fit(image, pose, Blur()) for score, pose in starts[:_STARTS] if score > _WORTH_ALIGNING
        ]
        best = max(fits, key=lambda fit: fit.score, default=None)
        return best and self._candidate(best), search._replace(sweep=sweep)

    def _candidate(self, fit: Fit) -> Candidate:
        centre, size = fit.pose.centre, abs(fit.pose.stretch)
        box = Box.around(centre.real, centre.imag, size * self._given.w, size * self._given.h)
        box = box.oval_bounds(math.degrees(cmath.phase(fit.pose.stretch)))
        self._trial.fits[box] = fit
        peak = self._keyframe.peak._replace(
            box=box, short_term=0.0, long_term=0.0
        )  # It is no guess once lost.
        return self._keyframe._replace(box=box, peak=peak, log_odds=_odds(fit.score))


def _odds(score: float) -> float:
    return _ODDS_PER_SCORE * (score - _EVEN_SCORE)
