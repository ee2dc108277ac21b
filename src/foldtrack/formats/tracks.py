"""The track file, format 1: CSV with a row for each target in each frame."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter
from typing import BinaryIO, NamedTuple

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.estimate import Estimate
from foldtrack.files import PathLike, replacing
from foldtrack.formats.table import Record, as_text_cell, format_row, read_batches

DOUBTFUL_BELOW = 0.5
"""A visible row with less confidence than this is worth a look."""

MAX_NAME = 100

_FLAGS = {"1": True, "0": False, "true": True, "false": False, "yes": True, "no": False}


class Row(NamedTuple):
    """One target in one frame."""

    frame: int
    time: float
    """Seconds from the source's first frame."""
    id: str
    x: float
    y: float
    w: float
    h: float
    confidence: float
    visible: bool

    @classmethod
    def of(cls, frame: int, time: float, name: str, estimate: Estimate) -> "Row":
        x, y, w, h = map(float, estimate.box)
        return cls(frame, time, name, x, y, w, h, float(estimate.confidence), bool(estimate.visible))

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.w, self.h)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.box, self.confidence, self.visible)


def checked_name(name: object) -> str:
    """A target's name as text that every output can hold."""
    text = unicodedata.normalize("NFC", " ".join(str(name).split()))
    if not 0 < len(text) <= MAX_NAME or not text.replace("\u200c", "").replace("\u200d", "").isprintable():
        raise FoldtrackError(f"{text[:40]!r} cannot name a target: give 1 to {MAX_NAME} printable characters")
    return text


def read_name(record: Record) -> str:
    """The name in a record's `id` column."""
    try:
        return checked_name(record.text("id"))
    except FoldtrackError as error:
        raise record.error(f"the id {error}") from None


def read_tracks(path: PathLike) -> list[Row]:
    """The rows of a track file, in order of frame."""
    rows: dict[tuple[int, str], Row] = {}
    known_names: dict[str, str] = {}
    for batch in read_batches(path, Row._fields):
        frames, times = (
            batch.values("frame", lambda record: record.integer("frame"), {}),
            batch.numbers("time"),
        )
        names, numbers = batch.values("id", read_name, known_names), map(batch.numbers, Row._fields[3:8])
        columns = zip(frames, times, names, *numbers, batch.values("visible", _visible, {}), strict=True)
        for place, row in enumerate(map(Row._make, columns)):
            frame, _, name, _, _, w, h, confidence, _ = row
            if w <= 0 or h <= 0:
                raise batch.record(place).error(
                    f"the box is {w:g} by {h:g}: give a positive width and height"
                )
            if not 0 <= confidence <= 1:
                raise batch.record(place).error(f"confidence is {confidence:g}: give a number from 0 to 1")
            if (first := rows.setdefault((frame, name), row)) is not row and first != row:
                raise batch.record(place).error(
                    f"{name} has two different rows for frame {frame}: remove one"
                )
    return sorted(rows.values(), key=attrgetter("frame"))


def _visible(record: Record) -> bool:
    flag = _FLAGS.get(record.text("visible").lower())
    if flag is None and record.number("visible") not in (0, 1):
        raise record.error(f"visible is {record.text('visible')!r}: give 1 or 0")
    return bool(record.number("visible")) if flag is None else flag


def stream_tracks(file: BinaryIO, rows: Iterable[Row]) -> None:
    """Write each row as it comes. The header waits for the first, so a failed start writes nothing."""
    header = format_row(Row._fields)
    for row in rows:
        numbers = (f"{value:.4f}" for value in row[3:8])
        line = format_row([row.frame, f"{row.time:.6f}", as_text_cell(row.id), *numbers, int(row.visible)])
        file.write((header + line).encode())
        file.flush()
        header = ""
    file.write(header.encode())


def write_tracks(path: PathLike, rows: Iterable[Row]) -> None:
    """Write a track file. After a failure an earlier one is whole, and the rows so far are beside it."""
    with replacing(path, keep_partial=True) as partial:
        try:
            with partial.open("wb") as file:
                stream_tracks(file, rows)
        except OSError as error:
            error.filename = error.filename or str(path)
            with suppress(OSError), partial.open("rb+") as file:  # A full disk leaves half a row.
                tail = file.seek(max(0, file.seek(0, 2) - 4096))
                file.truncate(tail + file.read(4096).rfind(b"\n") + 1)
            raise
