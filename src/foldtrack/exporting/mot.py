"""MOTChallenge: frames, ids and boxes all count from 1."""

from collections.abc import Iterator

from foldtrack.exporting.labels import Files, Labels, track_numbers
from foldtrack.formats.track_table import TrackTable
from foldtrack.formats.tracks import Row


def results(table: TrackTable) -> Iterator[str]:
    numbers = track_numbers(table.names)
    return (f"{_box(row, numbers)},{row.confidence:.4f},-1,-1,-1\n" for row in table.rows if row.visible)


def image_path(labels: Labels, frame: int) -> str:
    return f"img1/{frame + 1:06d}.jpg"


def dataset(labels: Labels) -> Files:
    """A sequence whose ground truth is the tracks. There the seventh column must be 1 for a row to count."""
    footage = labels.footage
    yield (
        "gt/gt.txt",
        (
            f"{_box(row, labels.numbers)},1,{labels.class_places[row.id] + 1},1\n"
            for row in labels.table.rows
            if row.visible
        ),
    )
    yield "gt/labels.txt", (f"{name}\n" for name in labels.classes)
    facts = {
        "name": "sequence",
        "imDir": "img1",
        "frameRate": max(round(footage.rate), 1),
        "seqLength": labels.frames.stop,
        "imWidth": footage.width,
        "imHeight": footage.height,
        "imExt": ".jpg",
    }
    yield "seqinfo.ini", iter(["[Sequence]\n", *(f"{key}={value}\n" for key, value in facts.items())])


def _box(row: Row, numbers: dict[str, int]) -> str:
    return f"{row.frame + 1},{numbers[row.id]},{row.x + 1:.3f},{row.y + 1:.3f},{row.w:.3f},{row.h:.3f}"
