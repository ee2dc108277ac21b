"""Where the box is, where it is heading, and the limits that it keeps to."""

from typing import NamedTuple

from foldtrack.box import Box

_LEAD = 0.75
_VELOCITY_RATE = 0.5
_COAST = 0.95
"""The share of the velocity that survives a frame without the target."""
_ASPECT_PULL = 0.01
"""For each frame, toward the given box's aspect ratio. Errors in the shape would add up without it."""
_SURE_RATE = 0.05
_LEAST_SIDE = 5.0
_MOST_FRAMES = 1.2
_LEAST_IN_VIEW = 0.25


class Motion(NamedTuple):
    """Each change gives a new one."""

    frame: Box
    given: Box
    """By a person or a detector."""
    resize: bool
    box: Box
    expected: Box
    sure: Box
    """Its size is a running mean of the boxes that were surely the target's, and whole."""
    velocity: complex = 0j
    elapsed: float = 1.0

    @classmethod
    def at_rest(cls, box: Box, width: int, height: int, resize: bool) -> "Motion":
        return cls(Box(0.0, 0.0, float(width), float(height)), box, resize, box, box, box)

    def predicted(self, elapsed: float) -> "Motion":
        """It expects the box to be led by its velocity, with its centre kept in the frame."""
        centre = complex(*self.box.centre) + _LEAD * elapsed * self.velocity
        cx, cy = min(max(centre.real, 0.0), self.frame.w), min(max(centre.imag, 0.0), self.frame.h)
        return self._replace(expected=Box.around(cx, cy, self.box.w, self.box.h), elapsed=elapsed)

    def advanced(self, box: Box) -> "Motion":
        """The target has moved to this box."""
        surprise = complex(*box.centre) - complex(*self.box.centre) - self.elapsed * self.velocity
        return self._replace(
            box=box, velocity=self.velocity + _VELOCITY_RATE * surprise / max(self.elapsed, 1.0)
        )

    def restarted(self, box: Box) -> "Motion":
        """The target has turned up at this box, by an unknown way."""
        return self._replace(box=box, velocity=0j)

    def coasted(self, box: Box) -> "Motion":
        """The target is not seen; this box is a guess."""
        return self._replace(box=box, velocity=self.velocity * _COAST**self.elapsed)

    def vouched(self) -> "Motion":
        """The box is surely the target's."""
        whole = self.box.overlap(self.frame) > 0.98 * self.box.w * self.box.h
        wider, taller = self.box.w / self.sure.w, self.box.h / self.sure.h
        return self._replace(sure=self.sure.scaled(wider**_SURE_RATE, taller**_SURE_RATE)) if whole else self

    def at_sure_size(self, box: Box) -> Box:
        """A box shrinks as its target is covered, or leaves the frame."""
        return Box.around(*box.centre, self.sure.w, self.sure.h)

    def restrained(self, box: Box) -> Box:
        """A fitted box, nearer to the given shape, and neither a speck nor far larger than the frame."""
        given, frame = self.given, self.frame
        if not self.resize:
            return Box.around(*box.centre, given.w, given.h)
        pull = (given.w / given.h * box.h / box.w) ** _ASPECT_PULL
        w = min(max(box.w * pull, min(given.w, _LEAST_SIDE)), max(given.w, _MOST_FRAMES * frame.w))
        h = min(max(box.h / pull, min(given.h, _LEAST_SIDE)), max(given.h, _MOST_FRAMES * frame.h))
        return Box.around(*box.centre, w, h)

    def in_view(self, box: Box) -> bool:
        most = min(box.w, self.frame.w) * min(box.h, self.frame.h)
        given_share = self.given.overlap(self.frame) / (self.given.w * self.given.h)
        return box.overlap(self.frame) > min(_LEAST_IN_VIEW, given_share / 2) * most

    def reported(self, box: Box) -> Box:
        """The part of the box that is in the frame; all of it for a user whose own box overran the frame."""
        given, frame = self.given, self.frame
        overran = min(given.x, given.y, frame.w - given.x - given.w, frame.h - given.y - given.h) < -1
        if overran or min(box.x, box.y, frame.w - box.x - box.w, frame.h - box.y - box.h) >= 0:
            return box
        x, y = max(box.x, 0.0), max(box.y, 0.0)
        inside = Box(x, y, min(box.x + box.w, frame.w) - x, min(box.y + box.h, frame.h) - y)
        return box if inside.w < min(box.w, 1.0) or inside.h < min(box.h, 1.0) else inside
