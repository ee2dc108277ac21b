"""Tracking stretches both ways at once, and handing their rows on in order of frame."""

import math
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from foldtrack.errors import FoldtrackError
from foldtrack.formats.tracks import Row
from foldtrack.media.source import Source
from foldtrack.pipeline.ahead import ahead
from foldtrack.pipeline.merge import merge
from foldtrack.pipeline.span import Span
from foldtrack.pipeline.stretches import Stretch
from foldtrack.pipeline.sweep import Leg, Mapper, Step, Sweeper
from foldtrack.pipeline.trail import Spool, Trail, as_row
from foldtrack.trackers import TrackerFactory
from foldtrack.trackers.spec import tracker_factory

MAX_THREADS = 8
"""By default. More would only queue for the interpreter's lock."""

EVERYTHING = Span()


class Cancelled(FoldtrackError):
    """The run was stopped before its end."""

    status = 130


def track_stretches(
    source: Source,
    stretches: Iterable[Stretch],
    *,
    tracker: str | TrackerFactory = "default",
    span: Span = EVERYTHING,
    threads: int | None = None,
    cancel: threading.Event | None = None,
    on_guess: Callable[[Row], None] | None = None,
) -> Generator[Row, None, None]:
    """The rows of some stretches, by frame and then in the order that their targets are first given.

    `on_guess` is called, on the reader's thread, with each tracker's provisional row as it comes. After a
    failure, or once `cancel` is set, the rows so far are yielded before the error is raised.
    """
    factory = tracker_factory(tracker)
    with ExitStack() as stack:
        rows = _Rows(span.clip(stretches), stack.enter_context(closing(Spool())))
        sweeper = Sweeper(source, span, factory, _mapper(threads, stack))
        sweeps = [sweeper.sweep(legs, way) for way, legs in ((1, rows.forward), (-1, rows.backward)) if legs]
        try:
            with closing(_together(sweeps, source)) as steps:
                for step in steps:
                    for guess in rows.add(step):
                        if on_guess:
                            on_guess(guess)
                    yield from (row for row in rows.ready() if row.frame in span)
                    if cancel and cancel.is_set():
                        raise Cancelled("interrupted")
        except Exception:
            yield from (row for row in rows.remaining() if row.frame in span)
            raise


def _mapper(threads: int | None, stack: ExitStack) -> Mapper:
    if threads is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        threads = min(cores or 1, MAX_THREADS)
    if threads < 1:
        raise FoldtrackError(f"there cannot be {threads} threads: give 1 or more")
    return stack.enter_context(ThreadPoolExecutor(threads, "foldtrack")).map if threads > 1 else map


def _together(sweeps: list[Generator[Step, None, None]], source: Source) -> Generator[Step, None, None]:
    if len(sweeps) > 1 and source.decoded:
        yield from ahead(*sweeps)
    else:  # The caller's own frames may share a buffer, or belong to a thread.
        for sweep in sweeps:
            yield from sweep


class _Progress:
    """How far one stretch has come."""

    __slots__ = ("backward", "forward", "next", "order", "running", "stretch")

    def __init__(self, stretch: Stretch, order: int, spool: Spool) -> None:
        self.stretch, self.order = stretch, order
        self.forward, self.backward = Trail(stretch.id, spool), Trail(stretch.id, spool)
        self.running = 0
        self.next: Row | None = None

    def finish(self) -> None:
        """Leave one row for each frame: the earlier ones in `forward`, and any others in `backward`."""
        self.running = 0
        if not (self.forward and self.backward):
            return
        forward, backward = self.forward.pop_all(), self.backward.pop_all()[::-1]
        if len(forward) == len(backward) and forward[0, 0] == backward[0, 0]:
            tables = [merge(forward, backward)]
        else:  # The run was cut off.
            tables = [forward, backward[backward[:, 0] > forward[-1, 0]]]
        for table in tables:
            for numbers in table:
                self.forward.append(as_row(self.stretch.id, numbers.tolist()))

    def peek(self) -> Row | None:
        """The next row, if it is final."""
        if self.next is None and not (self.running and self.stretch.closing):
            row = (
                self.forward.pop_first()
                if self.forward
                else self.backward.pop_last()
                if self.backward
                else None
            )
            self.next = row if row and row.frame != self.stretch.stop else None
        return self.next


class _Rows:
    """Collects what the legs find, and gives each frame's rows once all of them are final."""

    def __init__(self, stretches: Iterable[Stretch], spool: Spool) -> None:
        self.forward: list[Leg] = []
        self.backward: list[Leg] = []
        self._homes: dict[Leg, tuple[_Progress, Trail]] = {}
        self._waiting: list[_Progress] = []
        self._open: list[_Progress] = []
        orders: dict[str, int] = {}
        for stretch in stretches:
            self._waiting.append(_Progress(stretch, orders.setdefault(stretch.id, len(orders)), spool))
            self._add_legs(self._waiting[-1])
        self._waiting.sort(key=lambda progress: -progress.stretch.start)

    def _add_legs(self, progress: _Progress) -> None:
        stretch = progress.stretch
        stop = math.inf if stretch.stop is None else stretch.stop
        # Between two keyframes each leg runs on to the other's, to see whether it arrives.
        backward = stretch.closing if stretch.opening is None or stop - stretch.start > 1 else None
        if stretch.opening:
            self.forward.append(
                Leg(stretch.id, stretch.opening, stretch.start, stop if backward else stop - 1)
            )
            self._homes[self.forward[-1]] = progress, progress.forward
            progress.running += 1
        if backward:
            self.backward.append(Leg(stretch.id, backward, int(stop), stretch.start))
            self._homes[self.backward[-1]] = progress, progress.backward
            progress.running += 1

    def add(self, step: Step) -> list[Row]:
        """Take in a step, and return those of its rows that are guesses at a stretch's own frames."""
        guesses = []
        for leg, row in step.rows:
            progress, trail = self._homes[leg]
            trail.append(row)
            stretch = progress.stretch
            on_keyframe = stretch.opening and row.frame == stretch.start != leg.first
            if row.frame != stretch.stop and not on_keyframe:
                guesses.append(row)
        for leg in step.finished:
            progress, _ = self._homes.pop(leg)
            progress.running -= 1
            if not progress.running:
                progress.finish()
        return guesses

    def ready(self) -> Iterator[Row]:
        while self._open or self._waiting:
            frame = math.inf
            for progress in self._open:
                if row := progress.peek():
                    frame = min(frame, row.frame)
                elif progress.running:
                    return
            self._open = [progress for progress in self._open if progress.next]
            if self._waiting and (start := self._waiting[-1].stretch.start) <= frame:
                while self._waiting and self._waiting[-1].stretch.start == start:
                    self._open.append(self._waiting.pop())
                self._open.sort(key=lambda progress: progress.order)
                continue
            for progress in self._open:
                if progress.next and progress.next.frame == frame:
                    row, progress.next = progress.next, None
                    yield row

    def remaining(self) -> Iterator[Row]:
        for progress in (*self._open, *self._waiting):
            progress.finish()
        return self.ready()
