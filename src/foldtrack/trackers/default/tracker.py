"""The default tracker's loop: locate, search if in doubt, fit the box, learn."""

from foldtrack.box import Box, BoxLike, checked_box
from foldtrack.estimate import Estimate
from foldtrack.frame import Frame
from foldtrack.trackers.default.locator import Locator, Sighting
from foldtrack.trackers.default.motion import Motion
from foldtrack.trackers.default.search import Search
from foldtrack.trackers.default.views import Views
from foldtrack.trackers.options import checked_elapsed, whole, within
from foldtrack.vision.colour import ColourModel
from foldtrack.vision.image import FrameReader, Image

# Levels of a sighting's confidence, where the target's usual one is 1.
_DOUBT_BELOW = 0.72
_FULL_TRUST = 0.55
_FOUND_ABOVE = 0.43
_LOST_BELOW = 0.31
_GUESS_ABOVE = 0.25

_SLOW_DOUBT = 0.0
_EARLY = 0
_SEEN = 0.52
_OFF_CENTRE = 3.0
"""Cells. A doubtful peak this far out gets a window of its own, where the taper does not weaken it."""
_UNCHANGED_ABOVE = 0.7
"""A view this like a stored one can place the box more finely than the filter's peak, which is biased."""
_DISTRACTOR_INTERVAL = 8


class Tracker:
    """Follows one object from a box in its first frame: its place, its sides, and whether it is there.

    Confidence is the match with the target, over the match that is usual for it, up to 1. While the target is
    lost, the tracker learns nothing and searches the whole frame.

    Args:
        search: Windows searched in each frame while the target is in doubt. Raising it finds the target
            sooner and makes those frames slower; with 0 it is only found near where it was expected.
        negatives: The weight of look-alikes seen elsewhere in the frame, as negative samples. Raising it
            makes the tracker slower to accept anything like them.
        manifold: The weight of the manifold term, which asks consecutive views for the same response.
            Raising it makes the filter ignore more of what changes from frame to frame.
        views: How many past views size the box and verify a find. Raising it remembers more poses.
        resize: Follow the width and the height. Otherwise the box keeps its size.
    """

    def __init__(
        self,
        frame: Frame,
        box: BoxLike,
        *,
        search: int = 2,
        negatives: float = 1.2,
        manifold: float = 0.4,
        views: int = 12,
        resize: bool = True,
    ) -> None:
        self._windows = whole("search", search, 0, 64)
        self._negatives = within("negatives", negatives, 0, 100)
        self._resize = bool(within("resize", resize, False, True))
        self._reader = FrameReader(frame)
        image, colours = self._reader.read(frame), ColourModel()
        first = checked_box(box, image.width, image.height)
        self._locator = Locator(image, first, colours, within("manifold", manifold, 0, 100))
        self._views = Views(image, first, colours, whole("views", views, 1, 256))
        self._search = Search(self._locator, self._views, colours)
        self._motion = Motion(first, image.width, image.height)
        self._lost, self._frames = False, 0

    def update(self, frame: Frame, elapsed: float = 1.0) -> Estimate:
        """Find the target in a frame `elapsed` usual intervals after the last, and learn from it."""
        elapsed, image = checked_elapsed(elapsed), self._reader.read(frame)
        expected = self._motion.expect(elapsed)
        sighting, jumped = self._locate(image, expected)
        confidence = min(sighting.confidence, 1.0)
        if confidence <= (_FOUND_ABOVE if self._lost and not jumped else _LOST_BELOW) or not self._motion.in_view(
            sighting.box
        ):
            worth_a_guess = confidence > _GUESS_ABOVE * (1 + sighting.shift / 8)
            self._motion.coast(sighting.box if worth_a_guess else expected, elapsed)
            self._lost = True
            return Estimate(self._motion.reported(), min(confidence, _LOST_BELOW), False)
        box = self._fit_and_learn(image, sighting, expected)
        if jumped or self._lost:
            self._motion.restart(box)
            self._search.rest()
        else:
            self._motion.advance(box, elapsed)
        self._lost = False
        return Estimate(self._motion.reported(), confidence, confidence > _SEEN)

    def correct(self, frame: Frame, box: BoxLike) -> None:
        """Move to where a person or a detector says that the target is in this frame, and keep the past."""
        image = self._reader.read(frame)
        given = checked_box(box, image.width, image.height)
        self._locator.correct(image, given)
        self._views.correct(image, given)
        self._search.rest()
        before, self._motion = self._motion, Motion(given, image.width, image.height)
        if not self._lost and given.iou(before.box) > 0.3:
            self._motion.velocity = before.velocity
        self._lost = False

    def _locate(self, image: Image, expected: Box) -> tuple[Sighting, bool]:
        """The best sighting, and whether the search found it."""
        sighting, windows = self._locator.follow(image, expected), self._windows
        if sighting.confidence < _DOUBT_BELOW and sighting.shift > _OFF_CENTRE:
            closer, windows = self._locator.follow(image, sighting.box), windows - 1
            sighting = max(sighting, closer, key=lambda seen: seen.confidence)
        if self._windows and (sighting.confidence < _DOUBT_BELOW or sighting.slow < _SLOW_DOUBT or self._lost or self._search.challenger):
            better = self._search.find_better(image, expected, sighting, windows)
            return better or sighting, better is not None
        self._search.rest()
        return sighting, False

    def _fit_and_learn(self, image: Image, sighting: Sighting, expected: Box) -> Box:
        trust = min(sighting.quick / _FULL_TRUST, 1.0) ** 3
        match = self._views.match(image, sighting.box)
        if match.similarity > _UNCHANGED_ABOVE and match.box.iou(expected) > 0.9:
            match = max(match, self._views.match(image, expected), key=lambda seen: seen.resemblance)
        box = self._views.fit(match, trust)
        box = self._motion.restrained(box) if self._resize else Box.around(*box.centre, *match.box[2:])
        self._locator.learn(sighting, box, trust)
        self._views.learn(image, match, box, trust)
        self._frames += 1
        if self._negatives and trust > 0.9 and (self._frames % _DISTRACTOR_INTERVAL == 0 or self._frames <= _EARLY):
            distractor = self._search.find_distractor(image, box)
            if distractor:
                self._locator.reject(distractor, self._negatives * _DISTRACTOR_INTERVAL)
        return box
