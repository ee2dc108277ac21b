"""Runs the pipeline in the background, on only those stretches that have no result yet."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from foldtrack.formats.tracks import Row
from foldtrack.media.source import Source
from foldtrack.media.video import CutShortError
from foldtrack.pipeline import Stretch, track_stretches
from foldtrack.trackers import TrackerFactory
from foldtrack.ui.failures import explain
from foldtrack.ui.results import Result

SPARE_RESULTS = 64
"""Results that no target needs are kept, so that undo is instant."""
MAX_PASSES = 6
"""Each pass holds a decoder and its frames."""
HEAD_START = 0.6
"""Seconds for which older passes give way to a new edit."""


@dataclass
class _Pass:
    """One reading of the source."""

    results: Sequence[Result]
    cancel: threading.Event = field(default_factory=threading.Event)
    began: float = field(default_factory=time.monotonic)


class Tracking:
    def __init__(self, source: Source, tracker: TrackerFactory) -> None:
        self._source, self._tracker = source, tracker
        self._lock = threading.RLock()
        self._wanted: dict[Stretch, Result] = {}
        self._spare: dict[Stretch, Result] = {}
        self._passes: list[_Pass] = []
        self._threads: list[threading.Thread] = []
        self._edited = 0.0
        self.error: str | None = None
        """Why a pass failed, until the next begins."""

    def want(self, stretches: Sequence[Stretch]) -> list[Result]:
        """The result of each stretch. New ones start at once, and work on any others stops."""
        keys = [replace(stretch, id="") for stretch in stretches]
        with self._lock:
            known = self._spare | self._wanted
            self._wanted = {key: known.get(key) or Result(key) for key in keys}
            spare = [(key, old) for key, old in known.items() if old.finished and key not in self._wanted]
            self._spare = dict(spare[-SPARE_RESULTS:])
            self._drop_needless()
            self._launch([result for key, result in self._wanted.items() if key not in known])
            return [self._wanted[key] for key in keys]

    @property
    def state(self) -> Literal["idle", "running", "stopped"]:
        with self._lock:
            return "idle" if not self._unfinished() else "running" if self._passes else "stopped"

    def cancel(self) -> None:
        """Stop, and keep the rows so far."""
        with self._lock:
            self._stop(self._passes)

    def resume(self) -> None:
        """Track the unfinished stretches that no pass is working on."""
        with self._lock:
            busy = {result for each in self._passes for result in each.results}
            self._launch([result for result in self._unfinished() if result not in busy])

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
        self._stop([each for each in self._passes if needed.isdisjoint(each.results)])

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

    def _start(self, results: Sequence[Result]) -> None:
        for result in results:
            result.guesses = 0
        self._passes.append(_Pass(results))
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

        stretches = [result.stretch for result in this.results]
        error = None
        try:
            for row in track_stretches(
                self._source, stretches, tracker=self._tracker, cancel=this.cancel, on_guess=guess
            ):
                if not this.cancel.is_set():
                    results[row.id].put(row)
            complete = True
        except Exception as failure:
            # A file that is cut short has still given every frame that it has.
            complete = isinstance(failure, CutShortError)
            error = None if this.cancel.is_set() else explain(failure)
        with self._lock:
            for result in this.results:
                result.finished |= complete and not this.cancel.is_set()
            self.error = error or self.error
            self._stop([this])
