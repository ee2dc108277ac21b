"""While the target is in doubt, looks for something that is more like it, and decides when to move there."""

import math

from foldtrack.box import Box
from foldtrack.trackers.default.locator import Locator, Sighting
from foldtrack.trackers.default.outline import Outline
from foldtrack.trackers.default.proposals import Proposals, size_of
from foldtrack.trackers.default.views import Views
from foldtrack.vision.colour import ColourModel
from foldtrack.vision.image import Image

_FIRST_SPREAD = 1.5
_SPREAD_GROWTH = 0.35
"""How far off the target may be, in its own sizes: at first, and more for each frame of doubt."""

# A challenger's lead is its identity less a bar and these costs.
_BAR = 0.12
_INCUMBENT_COST = 0.8
_INCUMBENT_FROM = 0.3
_DISTANCE_COST = 0.15
_CLUTTER_COST = 4.0
_MISFIT_COST = 0.4

_WORTH_CHECKING = -0.15
"""A lead that a closer look may yet turn into a positive one."""
_LEAST_FAMILIARITY = 0.3
_EVIDENCE = 0.35
"""How much lead a challenger must gather over consecutive frames."""
_SAME_OBJECT = 0.3
"""IoU."""
_DISTRACTOR_SPREAD = 4.0
_DISTRACTOR_ABOVE = 0.2


class Search:
    def __init__(self, locator: Locator, views: Views, outline: Outline | None, colours: ColourModel) -> None:
        self._locator, self._views, self._outline = locator, views, outline
        self._proposals = Proposals(colours)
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
        if not best or self._lead(best, followed, expected) < _WORTH_CHECKING:
            return None
        if best.shift > 2:
            best = self._locator.seek(image, best.box)
        if best.box.iou(followed.box) >= _SAME_OBJECT:
            return None
        lead = self._lead(best, followed, expected)
        if outline := self._outline:
            lead -= _MISFIT_COST * (outline.misfit(image, best.box) - outline.misfit(image, followed.box))
        if lead <= 0 or self._views.familiarity(self._views.match(image, best.box)) <= _LEAST_FAMILIARITY:
            return None
        if last is None or math.dist(last.centre, best.box.centre) > 1.5 * size_of(expected):
            self._evidence = 0.0
        self._evidence += lead
        if self._evidence > _EVIDENCE:
            self.rest()
            return best
        self.challenger = best.box
        return None

    def find_distractor(self, image: Image, target: Box) -> Sighting | None:
        """A window clear of the target that holds something like it."""
        boxes = self._proposals.draw(image, target, _DISTRACTOR_SPREAD, self._locator.likelihood.value, 2)
        box = next((box for box in boxes if not box.overlap(target.scaled(3, 3))), None)
        if box is None:
            return None
        sighting = self._locator.follow(image, box)
        return sighting if sighting.quick > _DISTRACTOR_ABOVE else None

    def _lead(self, sighting: Sighting, followed: Sighting, expected: Box) -> float:
        spreads = math.dist(sighting.box.centre, expected.centre) / (size_of(expected) * self._spread)
        return (
            sighting.identity * self._locator.colouring(sighting)
            - _BAR
            - _INCUMBENT_COST
            * max(followed.identity * self._locator.colouring(followed) - _INCUMBENT_FROM, 0.0)
            - _DISTANCE_COST * math.log1p(min(spreads, 2.0) ** 2)
            - _CLUTTER_COST * sighting.clutter
        )

    def _best_other(
        self, image: Image, expected: Box, followed: Sighting, last: Box | None, windows: int
    ) -> Sighting | None:
        boxes = [last] if last else []
        if len(boxes) < windows:
            usual = self._locator.likelihood.value
            boxes += self._proposals.draw(image, expected, self._spread, usual, windows - len(boxes))
        sightings = [
            self._locator.second_opinion(followed),
            *(self._locator.seek(image, box) for box in boxes),
        ]
        others = (sighting for sighting in sightings if sighting.box.iou(followed.box) < _SAME_OBJECT)
        return max(others, key=lambda sighting: self._lead(sighting, followed, expected), default=None)
