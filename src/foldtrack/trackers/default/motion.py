"""Where the box is, where it is heading, and the limits that it keeps to."""

from foldtrack.box import Box

_LEAD = 0.9
_VELOCITY_RATE = 0.5
_COAST = 0.95
"""The share of the velocity that survives a frame without the target."""
_ASPECT_PULL = 0.018
"""For each frame, toward the given box's aspect ratio. Errors in the shape would add up without it."""
_LEAST_SIDE = 5.0
_MOST_FRAMES = 1.2
_LEAST_IN_VIEW = 0.25


class Motion:
    """Starts at rest, from a box that a person or a detector gave."""

    def __init__(self, box: Box, width: int, height: int) -> None:
        self.box = self._given = self._sure = box
        self._frame = Box(0.0, 0.0, float(width), float(height))
        self.velocity = 0j

    def expect(self, elapsed: float) -> Box:
        """The box led by its velocity, with its centre kept in the frame."""
        centre = complex(*self.box.centre) + _LEAD * elapsed * self.velocity
        cx, cy = min(max(centre.real, 0.0), self._frame.w), min(max(centre.imag, 0.0), self._frame.h)
        return Box.around(cx, cy, self.box.w, self.box.h)

    def advance(self, box: Box, elapsed: float) -> None:
        """The target has moved to this box."""
        surprise = complex(*box.centre) - complex(*self.box.centre) - elapsed * self.velocity
        self.velocity += _VELOCITY_RATE * surprise / max(elapsed, 1.0)
        self.box = box

    def restart(self, box: Box) -> None:
        """The target has turned up at this box, by an unknown way."""
        self.box, self.velocity = box, 0j

    def coast(self, box: Box, elapsed: float) -> None:
        """The target is not seen; this box is a guess."""
        self.box, self.velocity = box, self.velocity * _COAST**elapsed

    def vouch(self) -> None:
        """The box is surely the target's."""
        if self.box.overlap(self._frame) > 0.98 * self.box.w * self.box.h:
            self._sure = self.box

    def recall_size(self) -> None:
        """Go back to the last sure size: a box shrinks as its target is covered, or leaves the frame."""
        self.box = Box.around(*self.box.centre, self._sure.w, self._sure.h)

    def restrained(self, box: Box) -> Box:
        """A fitted box, nearer to the given shape, and neither a speck nor far larger than the frame."""
        given, frame = self._given, self._frame
        pull = (given.w / given.h * box.h / box.w) ** _ASPECT_PULL
        w = min(max(box.w * pull, min(given.w, _LEAST_SIDE)), max(given.w, _MOST_FRAMES * frame.w))
        h = min(max(box.h / pull, min(given.h, _LEAST_SIDE)), max(given.h, _MOST_FRAMES * frame.h))
        return Box.around(*box.centre, w, h)

    def in_view(self, box: Box) -> bool:
        most = min(box.w, self._frame.w) * min(box.h, self._frame.h)
        given_share = self._given.overlap(self._frame) / (self._given.w * self._given.h)
        return box.overlap(self._frame) > min(_LEAST_IN_VIEW, given_share / 2) * most

    def reported(self, box: Box) -> Box:
        """The part of the box that is in the frame; all of it for a user whose own box overran the frame."""
        given, frame = self._given, self._frame
        overran = min(given.x, given.y, frame.w - given.x - given.w, frame.h - given.y - given.h) < -1
        x, y = max(box.x, 0.0), max(box.y, 0.0)
        inside = Box(x, y, min(box.x + box.w, frame.w) - x, min(box.y + box.h, frame.h) - y)
        return box if overran or inside.w < min(box.w, 1.0) or inside.h < min(box.h, 1.0) else inside
