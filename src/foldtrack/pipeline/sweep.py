"""One pass through a source, forwards or backwards, which every target shares."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.estimate import Estimate
from foldtrack.formats.tracks import Row
from foldtrack.frame import YuvFrame
from foldtrack.media.picture import Picture, Pictures, Source
from foldtrack.pipeline.ahead import ahead
from foldtrack.pipeline.span import Span
from foldtrack.trackers import TrackerFactory, Tracking
from foldtrack.trackers.spec import is_built_in

SEEK_OVER = 100
"""Frames that no target needs are decoded all the same, unless there are more in a row than this."""

DROPPED_OVER = 1.5
"""A gap between frames of up to this many usual intervals is only an uneven clock."""


@dataclass(eq=False, slots=True)
class Leg:
    """A tracker's run from a keyframe, in one direction."""

    name: str
    box: Box
    first: int
    last: float
    """Included; infinite for the end of the source."""
    tracker: Tracking | None = None


class Step(NamedTuple):
    """What one frame brought."""

    rows: list[tuple[Leg, Row]]
    finished: list[Leg]


Mapper = Callable[[Callable[[Leg], Row], list[Leg]], Iterable[Row]]


@dataclass(frozen=True)
class Sweeper:
    source: Source
    span: Span
    factory: TrackerFactory
    map: Mapper
    """Applies a function to legs, perhaps on several threads."""

    def sweep(self, legs: Sequence[Leg], direction: int) -> Generator[Step, None, None]:
        """Run legs that all go one way: 1 for forwards, -1 for backwards."""
        waiting = sorted(legs, key=lambda leg: -direction * leg.first)
        running: list[Leg] = []
        pictures = self._pictures(waiting[::-1], direction)
        if self.source.decoded and self.source.seekable:
            pictures = ahead(pictures)
        time = 0.0
        with closing(pictures):
            for picture in self.span.during(pictures):
                place = direction * picture.index
                while waiting and direction * waiting[-1].first <= place:
                    running.append(waiting.pop())
                due = [leg for leg in running if direction * leg.last >= place]
                rows = self._advance(due, picture, abs(picture.time - time) * self.source.rate)
                finished = [leg for leg in running if direction * leg.last <= place]
                if finished:
                    running = [leg for leg in running if direction * leg.last > place]
                for leg in finished:
                    leg.tracker = None
                time = picture.time
                yield Step(list(zip(due, rows, strict=True)), finished)
        if waiting:
            leg = waiting[-1]
            raise FoldtrackError(
                f"{self.source.name} ended before the box of {leg.name} in frame {leg.first}"
            )
        yield Step([], running)

    def _advance(self, legs: list[Leg], picture: Picture, elapsed: float) -> Iterable[Row]:
        pixels = picture.pixels
        if isinstance(pixels, YuvFrame) and not is_built_in(self.factory):
            pixels = picture.rgb()
        options: dict[str, Any] = {"elapsed": elapsed} if elapsed > DROPPED_OVER else {}

        def advance(leg: Leg) -> Row:
            if leg.tracker is not None:
                estimate = leg.tracker.update(pixels, **options)
            else:
                estimate = Estimate(leg.box, 1.0, True)
                if picture.index != leg.last:
                    leg.tracker = self.factory(pixels, leg.box)
            return Row.of(picture.index, picture.time, leg.name, estimate)

        return list(self.map(advance, legs) if len(legs) > 1 else map(advance, legs))

    def _pictures(self, legs: Sequence[Leg], direction: int) -> Pictures:
        for first, last in _covered(legs, direction, SEEK_OVER if self.source.seekable else math.inf):
            if direction > 0:
                pictures = self.source.frames(first, None if last == math.inf else int(last) + 1)
            else:
                pictures = self.source.frames_backward(int(last), first + 1)
            with closing(pictures):
                for picture in pictures:
                    picture.pixels  # noqa: B018  (Any conversion happens here, on the decoder's thread.)
                    yield picture


def _covered(legs: Sequence[Leg], direction: int, gap: float) -> Iterator[tuple[int, float]]:
    """The first and last frames of each run of legs, which are in the order that they are met."""
    first, last = legs[0].first, legs[0].last
    for leg in legs:
        if direction * (leg.first - last) > gap:
            yield first, last
            first = leg.first
        if direction * leg.last > direction * last:
            last = leg.last
    yield first, last
