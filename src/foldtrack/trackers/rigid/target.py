"""A target whose candidates are alignments. Its phases, states and re-detection are the default tracker's."""

import cmath
import math
from functools import partial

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
from foldtrack.trackers.rigid.movement import Movement
from foldtrack.trackers.rigid.pose import Pose
from foldtrack.trackers.rigid.search import Search
from foldtrack.trackers.rigid.shutter import Shutter
from foldtrack.trackers.rigid.view import Blur, Fit, View
from foldtrack.vision.image import Image
from foldtrack.vision.scene import Scene

_EVEN_SCORE = 0.40
_ODDS_PER_SCORE = 13.0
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
"""Of the score, for each target size from the expected place, each half turn, and each such growth:"""
_SUDDEN_GROWTH = 0.08
_SIZE_RATE = 0.15
_CLOSE = 1.5
"""Pixels of the keyframe. After so close a guess, the next is first tried without the coarser levels."""
_SHARP_ABOVE = 0.95
"""With such a score there is no blur to speak of."""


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
        self._movement, self._shutter = Movement(view.start), Shutter(view.size / 2, view.cell)
        self._usual, self._sure_size, self._close, self._age = 1.0, 1.0, False, 0
        self._outline = _Exact(self._appearance.refiner.given, box, self._settings)
        # Every candidate is this view again, so it has the same likeness and differs only in box and odds.
        seen = self._appearance.examine(image, self._appearance.filters.follow(image, box), self._motion)
        self._keyframe = seen._replace(peak=seen.peak._replace(short_term=0.0, long_term=0.0))
        self._fits: dict[Box, Fit] = {}
        """Behind the candidates of the last proposal."""

    def correct(self, image: Image, box: Box) -> None:
        before = self._movement
        super().correct(image, box)
        self._look_at(image, box)
        self._movement = before.restarted(self._view.start, self._motion.velocity)

    def confirm(self, image: Image, box: Box, followed: bool) -> Estimate:
        """A detector's box is rougher than an alignment, so it only counts once that has failed."""
        if not followed:
            self.correct(image, box)
        return self._turned(Estimate.of(box, 1.0, State.KEY))

    def propose(self, image: Image, scene: Scene, elapsed: float) -> Proposal:
        lost, self._fits = self.phase is Phase.LOST, {}
        motion = self._motion.predicted(elapsed, scene.seen_by(self._frames + 1).shift)
        motion = motion.carried() if lost else motion
        course, expected = (
            self._course.predicted(elapsed, motion.carried_by),
            self._movement.expected(elapsed),
        )
        x, y = expected.centre.real, expected.centre.imag
        if not (self.phase.visible and 0 < x < image.width and 0 < y < image.height):
            expected = expected._replace(centre=complex(*motion.expected.centre))

        followed = self._candidate(self._followed(image, expected, motion))
        search, found = self._redetection, None
        if (self._behind or not lost) and followed.log_odds > VISIBLE_ABOVE:
            claims = [self._claim(followed, Way.FOLLOWED, course)]
            return Proposal(followed, claims, motion, course, search.at_rest())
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
        unbroken, before, elapsed = self.phase.visible, self._movement, proposal.motion.elapsed
        estimate, self._age = super().commit(image, proposal, choice), self._age + 1
        if not estimate.visible:
            # The last fits before a loss are often on a part of the target, or on more.
            stretch = cmath.rect(self._sure_size, cmath.phase(before.pose.stretch))
            guess = Pose(complex(*self._motion.box.centre), stretch)
            self._movement, self._close = before.restarted(guess, 0j), False
            return self._turned(estimate)
        fit = self._fits[(choice.claim.candidate if choice.claim else proposal.followed).box]
        if unbroken and not (choice.claim and choice.claim.way.turned_up):
            fit = self._deblurred(image, fit, elapsed)
            self._movement = before.to(fit.pose, elapsed)
        else:
            self._movement = before.restarted(fit.pose, self._motion.velocity)
        if not choice.covered and self.phase is Phase.TRACKED:
            self._view.learn(fit)
        self._close = self._view.distance(before.expected(elapsed), fit.pose) < _CLOSE
        self._angle -= math.degrees(before.turn_to(fit.pose, elapsed))
        self._sure_size *= (abs(fit.pose.stretch) / self._sure_size) ** (_SIZE_RATE * fit.score)
        self._usual += _USUAL_RATE * (fit.score - self._usual)
        return self._turned(estimate)

    def _deblurred(self, image: Image, fit: Fit, elapsed: float) -> Fit:
        """Only now is it known how the target moved, and so how it is blurred."""
        view, movement = self._view, self._movement.to(fit.pose, elapsed)
        flow = movement.flow()
        if self._age == movement.steps <= 2:
            self._shutter = self._shutter._replace(first=movement.flow(movement.steps))
        if not self._shutter.matters(flow):
            return fit
        if fit.score < _SHARP_ABOVE:
            self._shutter = self._shutter.tried(flow, partial(view.judge, image, fit))
        blur = self._shutter.blur(flow)
        if blur == Blur() or (self._close and self._age > 2 and self._shutter.wait):
            return fit
        better = view.refit(image, fit.pose, blur, fit.inliers)
        return better if better.score > fit.score - _FALL else fit

    def _learn(self, image: Image, candidate: Candidate, box: Box, alone: bool) -> None:
        """The look stays the keyframe's."""
        self._motion = self._motion._replace(sure=box)

    def _box(self, pose: Pose) -> Box:
        size = abs(pose.stretch)
        return Box.around(pose.centre.real, pose.centre.imag, size * self._given.w, size * self._given.h)

    def _turned(self, estimate: Estimate) -> Estimate:
        box = self._box(self._movement.pose)
        turned = Estimate(box.on_axes(self._given_angle, box), *estimate[1:])
        return turned.having(**vars(estimate), angle=self._angle if self._turns else None)

    def _followed(self, image: Image, expected: Pose, motion: Motion) -> Fit:
        """By ever dearer means, until the score is about the usual one."""
        view, blur = self._view, Blur()
        if self.phase.visible and (self._shutter.share or self._shutter.keyframe_share):
            blur = self._shutter.blur(self._movement.to(expected, motion.elapsed).flow())
        if self._close:
            best = view.refit(image, expected, blur)
            if best.score > self._usual - _FALL / 3 and view.distance(expected, best.pose) < 2 * _CLOSE:
                return best
        best = view.fit(image, expected, blur)
        steady = abs(best.pose.twist_from(expected).real) < _SUDDEN_GROWTH
        if steady and best.score > max(self._usual - _FALL, _FOUND_ABOVE):
            return best

        def merit(fit: Fit) -> float:
            leap = abs(fit.pose.centre - expected.centre) / (view.size * abs(expected.stretch))
            twist = fit.pose.twist_from(expected)
            return fit.score - _LEAP_COST * (
                leap + abs(twist.imag) / math.pi + abs(twist.real) / _SUDDEN_GROWTH
            )

        search = Search(view, expected, self._turns)
        starts = search.around(image, expected.centre, _NEARBY, _STARTS)
        if motion.jolted:
            starts += search.around(image, complex(*motion.carried().expected.centre), _AT_PROPOSAL, 1)
        poses = [best.pose, *(pose for score, pose in starts if score > _WORTH_ALIGNING)]
        other = max((view.fit(image, pose, blur, roughly=True) for pose in poses), key=merit)
        return max(best, view.fit(image, other.pose, blur), view.refit(image, expected, blur), key=merit)

    def _found(
        self, image: Image, scene: Scene, elapsed: float, expected: Pose, motion: Motion
    ) -> tuple[Candidate | None, Redetection]:
        """Re-detection's claims, and its colour proposals too, since its filters know one angle only."""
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
        box = self._box(fit.pose).oval_bounds(math.degrees(cmath.phase(fit.pose.stretch)))
        self._fits[box] = fit
        return self._keyframe._replace(box=box, log_odds=_odds(fit.score))


def _odds(score: float) -> float:
    return _ODDS_PER_SCORE * (score - _EVEN_SCORE)
