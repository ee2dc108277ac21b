"""MOTChallenge: frames, ids and boxes all count from 1."""

from collections.abc import Iterator

from foldtrack.estimate import State
from foldtrack.exporting.labels import UNNAMED_CLASS, Files, Labels, track_numbers
from foldtrack.formats.track_table import TrackTable
from foldtrack.formats.tracks import Row


def results(table: TrackTable) -> Iterator[str]:
    numbers = track_numbers(table.names)
    return (f"{_box(row, numbers)},{row.confidence:.4f},-1,-1,-1\n" for row in _placed(table))


def image_path(labels: Labels, frame: int) -> str:
    return f"img1/{frame + 1:06d}.jpg"


def dataset(labels: Labels) -> Files:
    """A sequence whose ground truth is the tracks. A row counts only with 1 in its seventh column and as its
    class: TrackEval takes the other classes for things to be ignored.
    """
    footage = labels.footage
    yield (
        "gt/gt.txt",
        (f"{_box(row, labels.numbers)},1,1,{int(row.visible)}\n" for row in _placed(labels.table)),
    )
    yield "gt/labels.txt", iter([f"{labels.classes[0] if len(labels.classes) == 1 else UNNAMED_CLASS}\n"])
    facts = {
        "name": "sequence",
        "imDir": "img1",
        "frameRate": max(round(footage.rate), 1),
        "seqLength": labels.table.last + 1,
        "imWidth": footage.width,
        "imHeight": footage.height,
        "imExt": ".jpg",
    }
    yield "seqinfo.ini", iter(["[Sequence]\n", *(f"{key}={value}\n" for key, value in facts.items())])


def _placed(table: TrackTable) -> Iterator[Row]:
    """The benchmark follows a target while it is behind something too."""
    return (row for row in table.rows if row.visible or row.state is State.HIDDEN)


def _box(row: Row, numbers: dict[str, int]) -> str:
    x, y, w, h = row.box.bounds(row.angle)
    return f"{row.frame + 1},{numbers[row.id]},{x + 1:.3f},{y + 1:.3f},{w:.3f},{h:.3f}"
