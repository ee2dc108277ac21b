"""The part of a source that is asked for, in frames or in seconds."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile

from foldtrack.errors import FoldtrackError
from foldtrack.media.picture import TIME_TOLERANCE, Picture, Source
from foldtrack.pipeline.stretches import Stretch

Position = int | str | None
"""A frame number, or a time such as "2.5s" or "1:30"."""


@dataclass(frozen=True)
class Span:
    start: int = 0
    stop: int | None = None
    start_time: float = 0.0
    end_time: float = math.inf
    """Times are kept only for a source that cannot say in advance which frames they are."""

    @classmethod
    def of(cls, source: Source, start: Position, end: Position) -> "Span":
        """From the first frame to the last, both included."""
        (first, start_time), (last, end_time) = _parsed(start), _parsed(end)
        span = cls(first or 0, None if last is None else last + 1)
        if not source.seekable:
            span = replace(
                span, start_time=start_time or 0.0, end_time=math.inf if end_time is None else end_time
            )
        else:
            if start_time:
                span = replace(span, start=source.frame_at(start_time))
            if end_time is not None:
                span = replace(span, stop=source.frame_at(end_time + 2 * TIME_TOLERANCE))
            if span.start and span.start >= source.count():
                raise FoldtrackError(
                    f"the start {start} is past the end of {source.name}: "
                    f"give at most frame {source.count() - 1}, or {source.times()[-1]:g}s"
                )
        if span.start_time > span.end_time or (span.stop is not None and span.stop <= span.start):
            raise FoldtrackError(f"there are no frames from {start} to {end}: give an end after the start")
        return span

    def __contains__(self, frame: int) -> bool:
        return self.start <= frame and (self.stop is None or frame < self.stop)

    def clip(self, stretches: Iterable[Stretch]) -> Iterator[Stretch]:
        """The stretches that have rows here, cut where that changes none of those rows."""
        stop = math.inf if self.stop is None else self.stop
        for stretch in stretches:
            own_stop = math.inf if stretch.stop is None else stretch.stop
            if stretch.start >= stop or own_stop <= self.start:
                continue
            if stretch.gone:
                yield stretch
            elif stretch.opening is None:
                yield replace(stretch, start=max(stretch.start, self.start))
            elif stretch.closing is None and own_stop > stop:
                yield replace(stretch, stop=self.stop)
            else:
                yield stretch

    def work(self, stretches: Iterable[Stretch], count: int | None) -> int | None:
        """About how many guesses these stretches take, in a source of `count` frames."""
        if count is None:
            return None
        return sum(
            (min(stretch.stop or count, count) - stretch.start)
            * (bool(stretch.opening) + bool(stretch.closing))
            for stretch in self.clip(stretches)
        )

    def during(self, pictures: Iterable[Picture]) -> Iterator[Picture]:
        begun = dropwhile(lambda picture: picture.time < self.start_time - TIME_TOLERANCE, pictures)
        return takewhile(lambda picture: picture.time <= self.end_time + TIME_TOLERANCE, begun)


def _parsed(position: Position) -> tuple[int | None, float | None]:
    """As a frame or as seconds."""
    if position is None:
        return None, None
    text = str(position).strip().lower()
    if re.fullmatch(r"\d{1,15}", text):
        return int(text), None
    if re.fullmatch(r"(\d+\.?\d*|\.\d+) ?s|(\d+:){1,2}\d+(\.\d*)?", text):
        parts = reversed(text.removesuffix("s").split(":"))
        return None, sum(float(part) * 60**place for place, part in enumerate(parts))
    raise FoldtrackError(f"{position!r} is no place in a video: give a frame (75) or a time (2.5s or 1:30)")
