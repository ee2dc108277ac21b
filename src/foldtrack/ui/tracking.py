"""Runs the pipeline in the background, on only those stretches that have no result yet."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from foldtrack.formats.tracks import Row
from foldtrack.media.source import Source
from foldtrack.media.video import CutShortError
from foldtrack.pipeline import Stretch, track_stretches
from foldtrack.pipeline.groups import has_group
from foldtrack.trackers import TrackerFactory
from foldtrack.ui.company import Company, Reach
from foldtrack.ui.failures import explain
from foldtrack.ui.results import Result

SPARE_RESULTS = 64
"""Results that no target needs are kept, so that undo is instant."""
MAX_PASSES = 6
"""Each pass holds a decoder and its frames."""
HEAD_START = 0.6
"""Seconds for which older passes give way to a new edit."""

_Key = tuple[Stretch, int]
"""A stretch without its name, and how many targets before it have the very same."""


@dataclass
class _Pass:
    """One reading of the source."""

    results: Sequence[Result]
    again: bool = False
    """Whether they have rows already, but must be tracked together."""
    cancel: threading.Event = field(default_factory=threading.Event)
    began: float = field(default_factory=time.monotonic)


class Tracking:
    def __init__(self, source: Source, tracker: TrackerFactory) -> None:
        self._source, self._tracker = source, tracker
        self._lock = threading.RLock()
        self._wanted: dict[_Key, Result] = {}
        self._spare: dict[_Key, Result] = {}
        self._names: dict[Result, str] = {}
        self._stamps: dict[int, str] = {}
        self._company = Company()
        self._passes: list[_Pass] = []
        self._threads: list[threading.Thread] = []
        self._edited, self._unsettled = 0.0, False
        self.error: str | None = None
        """Why a pass failed, until the next begins."""

    def want(self, stretches: Sequence[Stretch]) -> list[Result]:
        """The result of each stretch. New ones start at once, and work on any others stops."""
        keys, twins = [], Counter[Stretch]()
        for nameless in (replace(stretch, id="") for stretch in stretches):
            keys.append((nameless, twins[nameless]))
            twins[nameless] += 1
        with self._lock:
            edited = self._wanted.keys() != set(keys)
            if edited:
                self._stop([each for each in self._passes if each.again])
            known = self._spare | self._wanted
            self._wanted = {key: known.get(key) or Result(key[0], self._stamps) for key in keys}
            self._names = dict(zip(self._wanted.values(), (stretch.id for stretch in stretches), strict=True))
            spare = [(key, old) for key, old in known.items() if old.finished and key not in self._wanted]
            self._spare = dict(spare[-SPARE_RESULTS:])
            if edited:
                self._company.note_edit([*self._spare.values(), *self._names], self._names)
                self._unsettled = True
            self._drop_needless()
            self._launch([result for key, result in self._wanted.items() if key not in known])
            self._settle()
            return list(self._names)

    @property
    def state(self) -> Literal["idle", "running", "stopped"]:
        with self._lock:
            return (
                "running" if self._passes else "stopped" if self._unsettled or self._unfinished() else "idle"
            )

    def cancel(self) -> None:
        """Stop, and keep the rows so far."""
        with self._lock:
            self._stop(self._passes)

    def resume(self) -> None:
        """Track the unfinished stretches that no pass is working on."""
        with self._lock:
            busy = {result for each in self._passes for result in each.results}
            self._launch([result for result in self._unfinished() if result not in busy])
            self._settle()

    def close(self) -> None:
        self.cancel()
        for thread in self._threads:
            thread.join()

    def _unfinished(self) -> list[Result]:
        return [result for result in self._wanted.values() if not result.finished]

    def _stop(self, passes: Sequence[_Pass]) -> None:
        for each in passes:
            each.cancel.set()
        self._passes = [each for each in self._passes if not each.cancel.is_set()]

    def _drop_needless(self) -> None:
        needed = set(self._unfinished())
        self._stop([each for each in self._passes if not each.again and needed.isdisjoint(each.results)])

    def _launch(self, results: Sequence[Result]) -> None:
        if not results:
            return
        # The two sides of one keyframe run apart, so that an edit to one leaves the other running.
        groups = [[result] for result in results] if len(results) <= 2 else [list(results)]
        if len(self._passes) + len(groups) > MAX_PASSES:
            younger, needed = self._passes[MAX_PASSES // 2 :], set(self._unfinished())
            self._stop(younger)
            self._start([result for each in younger for result in each.results if result in needed])
        self.error, self._edited = None, time.monotonic()
        for group in groups:
            self._start(group)

    def _settle(self) -> None:
        """Once every stretch has rows, track again those that turn out to meet."""
        if self._unsettled and not self._passes and not self._unfinished():
            if results := self._company.unsettled(self._names):
                self._start(results, again=True)
            else:
                self._unsettled = False

    def _start(self, results: Sequence[Result], again: bool = False) -> None:
        for result in results:
            result.guesses = 0
        if again:
            self._company.note_rerun(results)
        self._passes.append(_Pass(results, again))
        thread = threading.Thread(target=self._run, args=[self._passes[-1]], daemon=True)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def _run(self, this: _Pass) -> None:
        results = {result.stretch.id: result for result in this.results}

        def guess(row: Row) -> None:
            if this.began < self._edited:
                this.cancel.wait(max(0, self._edited + HEAD_START - time.monotonic()))
            if not this.cancel.is_set():
                results[row.id].guess(row)

        def claim(row: Row) -> None:
            if reaches:
                reaches[results[row.id]].add(row)

        stretches = [result.stretch for result in this.results]
        reaches = {each: Reach(each.stretch.start) for each in this.results if has_group(self._tracker)}
        error = None
        try:
            for row in track_stretches(
                self._source,
                stretches,
                tracker=self._tracker,
                cancel=this.cancel,
                on_guess=guess,
                on_claim=claim,
            ):
                if not this.cancel.is_set():
                    results[row.id].put(row)
                    claim(row)
            complete = True
        except Exception as failure:
            # A file that is cut short has still given every frame that it has.
            complete = isinstance(failure, CutShortError)
            error = None if this.cancel.is_set() else explain(failure)
        with self._lock:
            complete &= not this.cancel.is_set()
            self.error = error or self.error
            self._stop([this])
            if complete:
                for result in this.results:
                    result.finished = True
                self._company.note_run(reaches, self._names)
                self._settle()
