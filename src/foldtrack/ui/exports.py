"""Makes exports and rendered videos in a private folder, from which the browser downloads them."""

import itertools
import re
import shutil
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from foldtrack.errors import FoldtrackError
from foldtrack.exporting import FORMATS, SUFFIXES, export
from foldtrack.formats.tracks import write_tracks
from foldtrack.rendering import EFFECTS, render
from foldtrack.ui.failures import explain
from foldtrack.ui.session import Session, Snapshot

TRACK_FILE = "csv"


@dataclass(frozen=True)
class Order:
    product: str
    """The track file, a format or an effect."""
    selected: str | None = None
    """The target for a crop to follow."""
    images: bool = False
    """Whether a format comes with its frames."""

    @property
    def ending(self) -> str:
        """Of the file's name. A folder is downloaded as a zip."""
        if self.product == TRACK_FILE:
            return "tracks.csv"
        if self.product in EFFECTS:
            return f"{self.product}.mp4"
        if self.product in FORMATS:
            return self.product + (
                SUFFIXES[self.product] if SUFFIXES[self.product] and not self.images else ".zip"
            )
        raise FoldtrackError(f"there is no format or effect {self.product!r}")


@dataclass
class Job:
    id: int
    path: Path
    revision: int
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    share: float = 0.0
    notes: list[str] = field(default_factory=list)
    cancel: threading.Event = field(default_factory=threading.Event)

    def report(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in ("id", "revision", "state", "share", "notes")}
        return {**facts, "file": self.path.name}


class Exports:
    """One job at a time; only the last one's file is kept."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self.job: Job | None = None

    def start(self, order: Order) -> Job:
        stem = re.sub(r"[^\w. -]", "_", Path(self._session.name).stem)[:50]
        name = f"{stem}.{order.ending}"
        if not self._session.snapshot.tracks:
            raise FoldtrackError("there is nothing to export: draw a box first")
        with self._lock:
            if self.job and self.job.state in ("waiting", "running"):
                raise FoldtrackError(f"{self.job.path.name} is still being made: wait, or cancel it")
            self.close()
            path = Path(tempfile.mkdtemp(prefix="foldtrack-"), name)
            self.job = Job(next(self._ids), path, self._session.snapshot.revision)
            self._thread = threading.Thread(target=self._run, args=[self.job, order], daemon=True)
            self._thread.start()
            return self.job

    def cancel(self) -> None:
        if self.job:
            self.job.cancel.set()

    def close(self) -> None:
        """Stop the last job and delete its files."""
        self.cancel()
        if self.job and self._thread:
            self._thread.join()
            shutil.rmtree(self.job.path.parent, ignore_errors=True)

    def _run(self, job: Job, order: Order) -> None:
        try:
            snapshot = self._finish_tracking(job)
            job.revision, job.state = snapshot.revision, "running"
            notes = self._write(job, snapshot, order)
            job.notes = [note for note in notes if str(job.path.parent) not in note]
            job.state = "done"
        except Exception as error:
            job.notes = [] if job.cancel.is_set() else [explain(error)]
            job.state = "cancelled" if job.cancel.is_set() else "failed"

    def _finish_tracking(self, job: Job) -> Snapshot:
        """Half a track is never exported: it would leave a face uncovered."""
        tracking = self._session.tracking
        tracking.resume()
        while True:
            stopped, snapshot = tracking.state == "stopped", self._session.snapshot
            if all(result.finished for result in snapshot.results):
                return snapshot
            if stopped or job.cancel.wait(0.05):
                raise FoldtrackError(tracking.error or "tracking was cancelled, so nothing was exported")

    def _write(self, job: Job, snapshot: Snapshot, order: Order) -> list[str]:
        def progress(done: int, total: int) -> None:
            if job.cancel.is_set():
                raise FoldtrackError("cancelled")
            job.share = round(done / total, 3)

        # By way of a track file, so that the numbers are rounded as they are on the command line.
        tracks = job.path.with_name("tracks.csv")
        write_tracks(tracks, sorted(snapshot.rows(), key=lambda row: row.frame))
        source, product = self._session.source, order.product
        if product == TRACK_FILE:
            tracks.rename(job.path)
            return []
        if product in EFFECTS:
            targets = [order.selected] if product == "follow" and order.selected else None
            # The whole source is tracked, so a frame has no row only where a person said "gone".
            outcome = render(
                source, tracks, job.path, product, targets=targets, untracked="keep", progress=progress
            )
            return outcome.notes
        output = job.path.with_suffix("") if job.path.suffix == ".zip" else job.path
        notes = export(tracks, output, product, source=source, images=order.images, progress=progress).notes
        if output.is_dir():
            shutil.make_archive(str(output), "zip", output)
        return notes
