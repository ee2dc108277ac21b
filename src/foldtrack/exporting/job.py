"""Writing a format's files and images."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from PIL import Image

from foldtrack.exporting import coco, cvat, mot, yolo
from foldtrack.exporting.folder import replacing_folder
from foldtrack.exporting.labels import Labels, track_numbers
from foldtrack.files import check_output, replacing
from foldtrack.formats.track_table import TrackTable
from foldtrack.media.source import SourceLike
from foldtrack.outcome import Outcome, Progress, reporting
from foldtrack.pipeline.fit import open_fitting

IMAGE_OPTIONS = {".jpg": {"quality": 95}, ".png": {"compress_level": 1}}

_MODULES = {"mot": mot, "cvat": cvat, "coco": coco, "yolo": yolo}


def export_table(
    table: TrackTable,
    output: Path,
    format: str,
    source: SourceLike | None,
    images: bool,
    progress: Progress | None,
) -> Outcome:
    labels = None if source is None else Labels(table, open_fitting(source, table), images)
    inputs = [*table.paths, *(labels.footage.paths if labels else ())]
    count = table.last + 1 - table.first
    if labels and (images or format == "yolo"):
        with replacing_folder(output, inputs) as folder:
            for name, text in _MODULES[format].dataset(labels):
                _write_text(_in_new_folder(folder / name), text)
            if images:
                count = _write_images(labels, format, folder, progress)
            elif progress:
                progress(count, count)
    else:
        check_output(output, inputs)
        with replacing(output) as partial:
            _write_text(partial, mot.results(table) if format == "mot" else _MODULES[format].document(labels))
            if progress:
                progress(count, count)
    return Outcome(count, _notes(table, output, format, count))


def _in_new_folder(path: Path) -> Path:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True)
    return path


def _write_text(path: Path, pieces: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(pieces)


def _write_images(labels: Labels, format: str, folder: Path, progress: Progress | None) -> int:
    from foldtrack.media.canvas import rgb_arrays  # It loads PyAV, which labels for images do not need.

    # Tools for video number the images by their place, so those formats need the frames without rows too.
    whole = {"mot": range(labels.frames.stop), "cvat": range(labels.footage.count())}
    frames = whole.get(format, labels.frames)
    with closing(labels.footage.frames(frames.start, frames.stop)) as pictures:
        for frame, pixels in enumerate(reporting(rgb_arrays(pictures), len(frames), progress), frames.start):
            path = _in_new_folder(folder / _MODULES[format].image_path(labels, frame))
            Image.fromarray(pixels).save(path, None, **IMAGE_OPTIONS[path.suffix])
    return len(frames)


def _notes(table: TrackTable, output: Path, format: str, count: int) -> list[str]:
    notes = [f"Wrote {count} frame{'s' * (count > 1)} to {output}."]
    if lost := int((~table.visible).sum()):
        notes.append(f"Rows in which a target is lost have no label: {lost} of {len(table.rows)}.")
    numbers = track_numbers(table.names)
    if format == "mot" and any(name != str(number) for name, number in numbers.items()):
        notes.append("MOT ids: " + ", ".join(f"{number} is {name}" for name, number in numbers.items()) + ".")
    return notes
