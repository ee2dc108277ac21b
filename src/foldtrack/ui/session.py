"""One source being worked on: its edits, its tracking, and the news of both for the page."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from foldtrack.errors import FoldtrackError
from foldtrack.formats.tracks import Row
from foldtrack.media.source import Source
from foldtrack.pipeline.angles import joined_angles
from foldtrack.trackers import TrackerFactory
from foldtrack.ui.editor import Editor, Target, Touched
from foldtrack.ui.pictures import PictureReader, WarmSource
from foldtrack.ui.results import Result
from foldtrack.ui.tracking import Tracking


class Snapshot(NamedTuple):
    """The targets after one edit, each with the results that make up its track."""

    revision: int
    tracks: Sequence[tuple[Target, Sequence[Result]]]
    can_undo: bool
    can_redo: bool

    @property
    def results(self) -> list[Result]:
        return [result for _, results in self.tracks for result in results]

    def rows(self) -> list[Row]:
        """The rows so far, a target at a time."""
        rows = (row for target, results in self.tracks for part in results for row in part.rows(target.name))
        return list(joined_angles(rows))


class Session:
    def __init__(self, source: Source, box_file: Path, tracker: TrackerFactory) -> None:
        self.source, self.box_file = source, box_file
        self.name = Path(source.name).name or Path(source.name).resolve().name
        self.frame_count = source.count_hint or 1
        """The header's word at first, so that a long video opens at once."""
        self.pictures = PictureReader(source)
        self.tracking = Tracking(WarmSource(source, self.pictures), tracker)
        self._editor = Editor(source, box_file)
        self._lock = threading.Lock()
        self._follow_edits()
        threading.Thread(target=self._count, daemon=True).start()

    def edit(self, change: Callable[[Editor], Touched]) -> dict[str, Any]:
        """Make and save an edit, and start the tracking that it calls for."""
        with self._lock:
            original = self._editor.original
            try:
                touched = change(self._editor)
            finally:  # A refused edit may have loaded the box file again.
                self._follow_edits()
            copy = self._editor.original if self._editor.original != original else None
            return {**touched._asdict(), "revision": self.snapshot.revision, "copy": copy and copy.name}

    def close(self) -> None:
        self.tracking.close()
        self.pictures.close()

    def _follow_edits(self) -> None:
        revision, targets, stretches = self._editor.draft
        results: dict[str, list[Result]] = {target.name: [] for target in targets}
        for stretch, result in zip(stretches, self.tracking.want(stretches), strict=True):
            results[stretch.id].append(result)
        tracks = [(target, results[target.name]) for target in targets]
        self.snapshot = Snapshot(revision, tracks, self._editor.can_undo, self._editor.can_redo)

    def _count(self) -> None:
        with suppress(FoldtrackError, OSError):  # Reading a frame will report it.
            self.frame_count = self.source.count()

    def news(self) -> Iterator[dict[str, Any]]:
        """For one page, without end: each time, what has changed since the time before."""
        told: dict[str, Any] = {}
        sent: dict[Result, int] = {}
        while True:
            # The state is read before the rows, so that "idle" never arrives ahead of the last of them.
            with self._lock:
                state, snapshot, count = self.tracking.state, self.snapshot, self.frame_count
            share = 1.0 if state == "idle" else _share(snapshot.results, count)
            work = {"state": state, "share": share, "error": self.tracking.error}
            facts: dict[str, Any] = {"revision": snapshot.revision, "frameCount": count, "work": work}
            news = {key: value for key, value in facts.items() if told.get(key) != value}
            told = facts
            if "revision" in news or "frameCount" in news:
                news |= {"canUndo": snapshot.can_undo, "canRedo": snapshot.can_redo}
                news["targets"] = [_outline(target, results, count) for target, results in snapshot.tracks]
                sent = {
                    each: 0 if "frameCount" in news else sent.get(each, 0)
                    for each in snapshot.results
                    if not each.stretch.gone
                }
            for result, before in sent.items():
                if result.changes != before:
                    sent[result] = result.changes
                    news.setdefault("rows", {})[result.id] = result.news(before)
            yield news


def _frames(result: Result, count: int) -> range:
    start, stop = result.stretch.start, result.stretch.stop
    return range(start, max(count, start + 1) if stop is None else stop)


def _share(results: Sequence[Result], count: int) -> float:
    """How much of the tracking is done. It stays below 1, since the last rows have yet to be merged."""
    done = total = 0
    for result in results:
        steps = len(_frames(result, count)) * (2 if result.stretch.opening and result.stretch.closing else 1)
        done += steps if result.finished else result.guesses
        total += steps
    return min(0.99, round(done / max(total, 1), 2))


def _outline(target: Target, results: Sequence[Result], count: int) -> dict[str, Any]:
    spans = [(result.id, _frames(result, count)) for result in results if not result.stretch.gone]
    return {
        "name": target.name,
        "colour": target.colour,
        "keyframes": [(frame, target.boxes[frame]) for frame in sorted(target.boxes)],
        "stretches": [{"id": id, "start": frames.start, "stop": frames.stop} for id, frames in spans],
    }
