"""While the target is in doubt, looks for something that is more like it, and decides when to move there."""

import math

from foldtrack.box import Box
from foldtrack.trackers.default.locator import Locator, Sighting
from foldtrack.trackers.default.proposals import Proposals, size_of
from foldtrack.trackers.default.views import Views
from foldtrack.vision.colour import ColourModel
from foldtrack.vision.image import Image

_FIRST_SPREAD = 1.5
_SPREAD_GROWTH = 0.2
"""How far off the target may be, in its own sizes: at first, and more for each frame of doubt."""
_LEAST_IDENTITY = 0.55
_RELAX = 0.4
_RESCALE = 0.15
_PATIENCE = 0.0
_CLEAR = 0.0
_LEAD = 0.1
"""By how much a challenger's identity must beat that of what is being followed."""
_LEAST_FAMILIARITY = 0.6
_EVIDENCE = 0.25
"""How much lead a challenger must gather over consecutive frames, for each spread that it lies away."""
_SAME_OBJECT = 0.3
"""IoU."""
_DISTRACTOR_SPREAD = 4.0
_DISTRACTOR_ABOVE = 0.2


class Search:
    def __init__(self, locator: Locator, views: Views, colours: ColourModel) -> None:
        self._locator, self._views, self._proposals = locator, views, Proposals(colours)
        self.rest()

    def rest(self) -> None:
        """The target is in no doubt."""
        self._spread = _FIRST_SPREAD
        self.challenger: Box | None = None
        self._evidence = 0.0

    def find_better(self, image: Image, expected: Box, followed: Sighting, windows: int) -> Sighting | None:
        """Look in so many windows for something that proves more like the target than what is followed."""
        self._spread += _SPREAD_GROWTH
        last, self.challenger = self.challenger, None
        best = self._best_other(image, expected, followed, last, windows)
        ease = 0.0
        if best:
            contrast = best.likelihood - float(best.responses.sample.likelihoods[::8, ::8].mean())
            ease = _RELAX * min(max(2 * contrast, 0.0), 1.0) * min((self._spread - _FIRST_SPREAD) / 3, 1.0)
        bar = max(_LEAST_IDENTITY * (1 - ease), followed.identity + _LEAD)
        if best and best.identity > 0.8 * bar and best.shift > 2:
            best = self._locator.seek(image, best.box)
        if not best or best.identity <= bar or best.box.iou(followed.box) >= _SAME_OBJECT:
            return None
        if self._views.familiarity(self._views.match(image, best.box)) <= _LEAST_FAMILIARITY * (1 - 2 * ease):
            return None
        size = size_of(expected)
        if last is None or math.dist(last.centre, best.box.centre) > 1.5 * size:
            self._evidence = 0.0
        self._evidence += best.identity - bar
        spreads = math.dist(best.box.centre, expected.centre) / (size * self._spread)
        if self._evidence > _EVIDENCE * (0.3 + min(spreads, 3.0)) * (1 + _PATIENCE * max(followed.confidence - 0.25, 0)):
            self.rest()
            return best
        self.challenger = best.box
        return None

    def find_distractor(self, image: Image, target: Box) -> Sighting | None:
        """A window clear of the target that holds something like it."""
        boxes = self._proposals.draw(image, target, _DISTRACTOR_SPREAD, self._locator.likelihood.value, 2)
        margin = 2.4 * size_of(target)
        zone = Box.around(*target.centre, margin, margin) if _CLEAR else target.scaled(3, 3)
        box = next((box for box in boxes if not box.overlap(zone)), None)
        if box is None:
            return None
        sighting = self._locator.follow(image, box)
        return sighting if sighting.quick > _DISTRACTOR_ABOVE else None

    def _best_other(
        self, image: Image, expected: Box, followed: Sighting, last: Box | None, windows: int
    ) -> Sighting | None:
        boxes = [last] if last else []
        if len(boxes) < windows:
            usual = self._locator.likelihood.value
            k = math.exp(_RESCALE * self._proposals._rng.standard_normal() * min((self._spread - _FIRST_SPREAD) / 4, 1.0))
            boxes += self._proposals.draw(image, expected.scaled(k, k), self._spread, usual, windows - len(boxes))
        sightings = [
            self._locator.second_opinion(followed),
            *(self._locator.seek(image, box) for box in boxes),
        ]
        others = (sighting for sighting in sightings if sighting.box.iou(followed.box) < _SAME_OBJECT)
        return max(others, key=lambda sighting: sighting.identity, default=None)
