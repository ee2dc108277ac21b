"""Sweeps that repeat no work: they replay what earlier ones found, and track on from a checkpoint."""

import math
import pickle
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import groupby, takewhile
from operator import itemgetter
from typing import Any

from foldtrack.pipeline.groups import Mapper
from foldtrack.pipeline.sweep import Pass, Standing, Step, Sweeper
from foldtrack.trackers.spec import is_built_in
from foldtrack.ui.recording import Ends, Found, Origin, Recording

MAX_RECORDINGS = 256
MAX_BYTES = 512 << 20
BREATH = 8
"""After so many replayed frames, a tracker on another thread gets its turn."""


class Archive:
    """The recordings of one source and tracker, the most recently used last."""

    def __init__(self, stored: Callable[[], list[Recording] | None]) -> None:
        self._stored = stored
        self._recordings: list[Recording] | None = None
        self._running: dict[Recording, tuple[threading.Event, threading.Event]] = {}
        """Each with the request to stop it, and the sign that it has stopped."""
        self._lock = threading.RLock()
        self.changed = False

    def recordings(self) -> list[Recording]:
        with self._lock:
            if self._recordings is None:
                self._recordings = self._stored() or []
            return self._recordings

    def sharing(self, direction: int, ends: Ends) -> list[Recording]:
        """Those with any of these passes, latest first, once cancelled ones have left a checkpoint."""
        shared = [
            each
            for each in reversed(self.recordings())
            if each.direction == direction and not ends.keys().isdisjoint(each.ends)
        ]
        for cancel, stopped in filter(None, map(self._running.get, shared)):
            if cancel.is_set():
                stopped.wait()
        return shared

    @contextmanager
    def running(self, recording: Recording, cancel: threading.Event) -> Iterator[None]:
        with self._lock:
            self._running[recording], self.changed = (cancel, threading.Event()), True
            kept, room = [recording], MAX_BYTES
            for each in reversed(self.recordings()[-MAX_RECORDINGS:]):
                repeated = (each.direction, each.ends) == (recording.direction, recording.ends)
                if not (repeated and each.reached <= recording.reached) and (room := room - each.size) > 0:
                    kept.append(each)
            self._recordings = kept[::-1]
        try:
            yield
        finally:
            self._running.pop(recording)[1].set()


class _Relay:
    """A group's mapper, which outlives the threads of one run."""

    def __init__(self, mapper: Mapper = map) -> None:
        self.mapper = mapper

    def __call__(self, *arguments: Any) -> Iterable[Any]:
        return self.mapper(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Relay, ()


@dataclass(kw_only=True)
class _Resumable(Standing):
    relay: _Relay
    origins: dict[Pass, Origin]


@dataclass(frozen=True)
class Replayer(Sweeper):
    archive: Archive
    cancel: threading.Event
    on_borrow: Callable[[], None] | None = None
    """If given, rows may do that were found in other company, and this is told of them."""

    def sweep(
        self, passes: Sequence[Pass], direction: int, standing: Standing | None = None
    ) -> Generator[Step, None, None]:
        unfinished = _by_origin(passes, direction)
        ends = {origin: direction * each.last for origin, each in unfinished.items()}
        earlier, bound = self._best(direction, ends)
        recording = Recording(direction, ends)

        def step(place: int, found: Found) -> Step:
            rows = [(unfinished[origin], row._replace(id=unfinished[origin].name)) for origin, row in found]
            return Step(rows, [unfinished.pop(origin) for origin, _ in found if ends[origin] <= place])

        complete = bound >= max(ends.values())
        for place, found in _replayed(earlier, ends, bound) if earlier else ():
            if not complete:
                recording.add(place, found)
            yield step(place, found)
        if not complete:
            resumable = earlier.hand_over(bound, recording) if earlier else None
            with (
                self.archive.running(recording, self.cancel),
                closing(self._tracked(dict(zip(ends, passes, strict=True)), recording, resumable)) as tracked,
            ):
                for place, found in tracked:
                    yield step(place, found)
        yield Step([], list(unfinished.values()))

    def _best(self, direction: int, ends: Ends) -> tuple[Recording | None, float]:
        """The recording that leaves the least to track, and the last place in which it holds."""
        end, shared = max(ends.values()), self.archive.sharing(direction, ends)
        bounds = {each: each.holds_until(ends) for each in shared}
        best = max(
            shared, key=lambda each: (bounds[each] >= end, each.checkpoint_before(bounds[each])), default=None
        )
        if best and bounds[best] < end and self.on_borrow:
            for each in shared:
                if each.holds_until(ends, in_company=False) >= end:
                    self.on_borrow()
                    return each, end
        return best, bounds[best] if best else -math.inf

    def _tracked(
        self, passes: dict[Origin, Pass], recording: Recording, resumable: Standing | None
    ) -> Generator[tuple[int, Found], None, None]:
        """Track on, and record. Frames that were replayed, or that no pass needs, come without rows."""
        standing = self._prepared(resumable, passes, recording.direction)
        origins = standing.origins
        # A user's tracker may not survive pickling.
        frozen = pickle.dumps if is_built_in(self.factory) else None
        with closing(Sweeper.sweep(self, list(origins), recording.direction, standing)) as steps:
            for rows, _ in steps:
                place = int(standing.place) if rows else 0
                found = [(origins[each], row) for each, row in rows if place > recording.reached]
                if found:
                    recording.add(place, found)
                if frozen and rows and standing.latest and recording.wants_checkpoint(place):
                    recording.keep_checkpoint(place, frozen(standing))
                try:
                    yield place, found
                except GeneratorExit:
                    if standing.latest:
                        recording.keep_checkpoint(standing.place, frozen(standing) if frozen else standing)
                    raise
        recording.reached = math.inf

    def _prepared(self, standing: Standing | None, passes: dict[Origin, Pass], direction: int) -> _Resumable:
        """A standing with just these passes. They are copies, since its group knows them by identity."""
        if not isinstance(standing, _Resumable):
            relay = _Relay()
            standing = _Resumable(**vars(replace(self, map=relay).start()), relay=relay, origins={})
        standing.relay.mapper, origins = self.map, {}
        for each in list(standing.latest):
            wanted = passes.get(standing.origins[each])
            if wanted and direction * wanted.last > standing.place:
                each.first, each.last = direction * (int(standing.place) + 1), wanted.last
                origins[each] = standing.origins[each]
            else:
                standing.group.remove(each)
                del standing.latest[each]
        waiting = {replace(each): origin for origin, each in passes.items() if origin.place > standing.place}
        standing.origins = origins | waiting
        return standing


def _by_origin(passes: Sequence[Pass], direction: int) -> dict[Origin, Pass]:
    named, twins = {}, Counter[Any]()
    for each in passes:
        start = direction * each.first, (each.box, each.tracker)
        named[Origin(*start, twins[start])] = each
        twins[start] += 1
    return named


def _replayed(recording: Recording, ends: Ends, bound: float) -> Iterator[tuple[int, Found]]:
    last = min(bound, max(ends.values()))
    for place, rows in groupby(takewhile(lambda each: each[0] <= last, recording.rows()), itemgetter(0)):
        if place % BREATH == 0:
            time.sleep(0)
        yield place, [(origin, row) for _, origin, row in rows if place <= ends.get(origin, -math.inf)]
