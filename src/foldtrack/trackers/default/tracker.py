"""The default tracker's loop: locate, search if in doubt, fit the box, learn."""

from foldtrack.box import Box, BoxLike, checked_box
from foldtrack.estimate import Estimate
from foldtrack.frame import Frame
from foldtrack.trackers.default.locator import Locator, Sighting
from foldtrack.trackers.default.motion import Motion
from foldtrack.trackers.default.outline import Outline, widened
from foldtrack.trackers.default.search import Search
from foldtrack.trackers.default.views import Views
from foldtrack.trackers.options import checked_elapsed, whole, within
from foldtrack.vision.colour import colour_model
from foldtrack.vision.image import Image
from foldtrack.vision.reader import FrameReader

# Levels of a sighting's score, where the target's usual one is 1.
_DOUBT_BELOW = 0.72
_DRIFTING_BELOW = 0.6
"""For the slow filter, which notices when the quick one has slid onto something else."""
_VISIBLE_ABOVE = 0.55
_FOUND_ABOVE = 0.43
_LOST_BELOW = 0.31
_GUESS_ABOVE = 0.25

_OFF_CENTRE = 3.0
"""Cells. A doubtful peak this far out gets a window of its own, where the taper does not weaken it."""
_UNCHANGED_ABOVE = 0.7
"""A view this like a stored one can place the box more finely than the filter's peak, which is biased."""
_STILL_BELOW = 0.04
"""Cells. So can any view, after a shift this small."""
_OUTLINE_FEEDBACK = 0.1
"""The share of the outline's offsets that stays in the next frame. More lets its mistakes add up."""
_DOUBT_INTERVAL = 3
"""Frames between searches while the target is doubtful but visible."""
_DISTRACTOR_INTERVAL = 8
_PROBATION = 60
"""Frames for which whatever is followed after a loss is checked further, and kept out of long memory."""
_PROBATION_AFTER = 3
_PROVEN_ABOVE = 0.75
_PROOF = 15
"""Frames of probation that one counts for if the slow filter knows the target. Odd colours count less."""


class Tracker:
    """Follows one object from a box in its first frame: its place, its sides, and whether it is there.

    Confidence is the square of the match with the target over the match that is usual for it, up to 1. Below
    0.5 the tracker also searches elsewhere, below 0.3 the target is not visible, and below 0.1 nothing is
    learned.

    Args:
        search: Windows searched in each frame while the target is in doubt. Raising it finds the target
            sooner and makes those frames slower; with 0 it is only found near where it was expected.
        negatives: The weight of look-alikes seen elsewhere in the frame, as negative samples. Raising it
            makes the tracker slower to accept anything like them.
        views: How many past views size the box and verify a find. Raising it remembers more poses.
        outline: Move the edges to the outline of a target that stands out. Without it, a rigid target's
            box is steadier, and that of one that bends is looser.
        resize: Follow the width and the height. Otherwise the box keeps its size.
    """

    def __init__(
        self,
        frame: Frame,
        box: BoxLike,
        *,
        search: int = 2,
        negatives: float = 2.0,
        views: int = 12,
        outline: bool = True,
        resize: bool = True,
    ) -> None:
        self._windows = whole("search", search, 0, 64)
        self._negatives = within("negatives", negatives, 0, 100)
        self._resize = bool(within("resize", resize, False, True))
        self._reader = FrameReader(frame)
        image, colours = self._reader.read(frame), colour_model()
        first = checked_box(box, image.width, image.height)
        self._locator = Locator(image, first, colours)
        self._views = Views(image, first, colours, whole("views", views, 1, 256))
        self._outline = Outline(image, first, colours) if within("outline", outline, False, True) else None
        self._search = Search(self._locator, self._views, self._outline, colours)
        self._motion = Motion(first, image.width, image.height)
        self._frames, self._frames_lost, self._probation = 0, 0, 0.0

    def update(self, frame: Frame, elapsed: float = 1.0) -> Estimate:
        """Find the target in a frame `elapsed` usual intervals after the last, and learn from it."""
        elapsed, image = checked_elapsed(elapsed), self._reader.read(frame)
        expected = self._motion.expect(elapsed)
        sighting, jumped = self._locate(image, expected)
        score, least = (
            min(sighting.score, 1.0),
            _FOUND_ABOVE if self._frames_lost and not jumped else _LOST_BELOW,
        )
        if score <= least or not self._motion.in_view(sighting.box):
            worth_a_guess = score > _GUESS_ABOVE * (1 + sighting.shift / 8)
            self._motion.coast(sighting.box if worth_a_guess else expected, elapsed)
            self._frames_lost += 1
            if self._frames_lost >= _PROBATION_AFTER:
                self._probation = _PROBATION
                self._motion.recall_size()
            return Estimate(self._motion.reported(self._motion.box), min(score, _LOST_BELOW) ** 2, False)
        colouring = self._locator.colouring(sighting) ** 2
        if self._probation:
            served = _PROOF if sighting.slow * colouring > _PROVEN_ABOVE else max(colouring, 0.25)
            self._probation = max(self._probation - served, 0.0)
        box, shown = self._fit_and_learn(image, sighting, expected, colouring)
        if jumped or self._frames_lost:
            self._motion.restart(box)
            if not self._probation:
                self._search.rest()
        else:
            self._motion.advance(box, elapsed)
        if score > _DOUBT_BELOW and not self._probation:
            self._motion.vouch()
        self._frames_lost = 0
        return Estimate(self._motion.reported(shown), score**2, score > _VISIBLE_ABOVE)

    def correct(self, frame: Frame, box: BoxLike) -> None:
        """Move to where a person or a detector says that the target is in this frame, and keep the past."""
        image = self._reader.read(frame)
        given = checked_box(box, image.width, image.height)
        self._locator.correct(image, given)
        self._views.correct(image, given)
        if self._outline:
            self._outline.correct(image, given)
        self._search.rest()
        before, self._motion = self._motion, Motion(given, image.width, image.height)
        if not self._frames_lost and given.iou(before.box) > 0.3:
            self._motion.velocity = before.velocity
        self._frames_lost, self._probation = 0, 0.0

    def _locate(self, image: Image, expected: Box) -> tuple[Sighting, bool]:
        """The best sighting, and whether the search found it."""
        sighting, windows = self._locator.follow(image, expected), self._windows
        if sighting.score < _DOUBT_BELOW and sighting.shift > _OFF_CENTRE:
            closer, windows = self._locator.follow(image, sighting.box), windows - 1
            sighting = max(sighting, closer, key=lambda seen: seen.score)
        urgent = self._frames_lost or self._search.challenger or sighting.score < _VISIBLE_ABOVE
        if not (
            urgent or self._probation or sighting.score < _DOUBT_BELOW or sighting.slow < _DRIFTING_BELOW
        ):
            self._search.rest()
        elif self._windows and (urgent or self._frames % _DOUBT_INTERVAL == 0):
            better = self._search.find_better(image, expected, sighting, windows)
            return better or sighting, better is not None
        return sighting, False

    def _fit_and_learn(
        self, image: Image, sighting: Sighting, expected: Box, colouring: float
    ) -> tuple[Box, Box]:
        """The box to go on from, and the box to report."""
        trust = colouring * min(sighting.quick / _VISIBLE_ABOVE, 1.0) ** 3
        lasting_trust = 0.0 if self._probation else trust
        match = self._views.match(image, sighting.box)
        if (match.similarity > _UNCHANGED_ABOVE or sighting.shift < _STILL_BELOW) and match.box.iou(
            expected
        ) > 0.9:
            match = max(match, self._views.match(image, expected), key=lambda seen: seen.resemblance)
        box = match.fitted(trust)
        box = shown = (
            self._motion.restrained(box) if self._resize else Box.around(*box.centre, *match.box[2:])
        )
        if self._outline and self._resize:
            offsets = self._outline.offsets(image, box)
            feedback = _OUTLINE_FEEDBACK * trust * (1 - max(match.similarity, 0.0))
            box, shown = widened(box, offsets, feedback * match.novelty), widened(box, offsets, match.novelty)
        self._locator.learn(sighting, box, trust, lasting_trust)
        self._views.learn(image, match, box, lasting_trust)
        self._frames += 1
        if self._negatives and lasting_trust > 0.9 and self._frames % _DISTRACTOR_INTERVAL == 0:
            distractor = self._search.find_distractor(image, box)
            if distractor:
                self._locator.reject(distractor, self._negatives * _DISTRACTOR_INTERVAL)
        return box, shown
