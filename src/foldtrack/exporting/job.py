"""Writing a format's files and images."""

from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

from PIL import Image

from foldtrack.exporting import SUFFIXES, coco, cvat, davis, mot, yolo
from foldtrack.exporting.folder import replacing_folder
from foldtrack.exporting.labels import Labels, track_numbers
from foldtrack.files import check_output, replacing
from foldtrack.formats.track_table import TrackTable
from foldtrack.mask import Mask
from foldtrack.media.source import Source, SourceLike
from foldtrack.outcome import Outcome, Progress
from foldtrack.pipeline.fit import open_fitting

IMAGE_OPTIONS = {".jpg": {"quality": 95}, ".png": {"compress_level": 1}}

_MODULES = {"mot": mot, "cvat": cvat, "coco": coco, "yolo": yolo, "davis": davis}


def export_table(
    table: TrackTable,
    output: Path,
    format: str,
    source: SourceLike | None,
    images: bool,
    masks: bool,
    progress: Progress | None,
) -> Outcome:
    footage = None if source is None else open_fitting(source, table)
    inputs = [*table.paths, *(footage.paths if footage else ())]
    frames = range(table.first, table.last + 1)
    if footage and images:
        # Tools for video number the images by their place, so those formats need the frames without rows too.
        frames = {"mot": range(frames.stop), "cvat": range(footage.count())}.get(format, frames)
    steps, total = count(1), len(frames) * max(images + masks, 1)

    def advance() -> None:
        if progress:
            progress(next(steps) if images or masks else total, total)

    with ExitStack() as stack:
        found = stack.enter_context(closing(_masks(table, footage, advance))) if footage and masks else None
        labels = Labels(table, footage, images, found) if footage else None
        if labels and (images or not SUFFIXES[format]):
            folder = stack.enter_context(replacing_folder(output, inputs))
            for name, pieces in _MODULES[format].dataset(labels):
                _write(_in_new_folder(folder / name), pieces)
            if images:
                _write_images(labels, format, frames, folder, advance)
        else:
            check_output(output, inputs)
            pieces = mot.results(table) if format == "mot" else _MODULES[format].document(labels)
            _write(stack.enter_context(replacing(output)), pieces)
        if not (images or masks):
            advance()
    return Outcome(len(frames), _notes(table, output, format, len(frames)))


def _masks(
    table: TrackTable, footage: Source, advance: Callable[[], None]
) -> Generator[dict[str, Mask], None, None]:
    from foldtrack.pipeline.masks import Segmenter  # It loads the network.

    segmenter = Segmenter(table)
    with closing(footage.frames(table.first, table.last + 1)) as pictures:
        for picture in pictures:
            advance()
            yield segmenter(picture.pixels, picture.index)


def _in_new_folder(path: Path) -> Path:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True)
    return path


def _write(path: Path, pieces: Iterable[str] | Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)


def _write_images(
    labels: Labels, format: str, frames: range, folder: Path, advance: Callable[[], None]
) -> None:
    from foldtrack.media.canvas import rgb_arrays  # It loads PyAV, which labels for images do not need.

    with closing(labels.footage.frames(frames.start, frames.stop)) as pictures:
        for frame, pixels in enumerate(rgb_arrays(pictures), frames.start):
            path = _in_new_folder(folder / _MODULES[format].image_path(labels, frame))
            Image.fromarray(pixels).save(path, None, **IMAGE_OPTIONS[path.suffix])
            advance()


def _notes(table: TrackTable, output: Path, format: str, frames: int) -> list[str]:
    notes = [f"Wrote {frames} frame{'s' * (frames > 1)} to {output}."]
    if lost := int((~table.visible).sum()):
        notes.append(f"Rows in which a target is lost have no label: {lost} of {len(table.rows)}.")
    numbers = (davis.object_numbers if format == "davis" else track_numbers)(table.names)
    if format in ("mot", "davis") and any(name != str(number) for name, number in numbers.items()):
        listed = ", ".join(f"{number} is {name}" for name, number in numbers.items())
        notes.append(f"{format.upper()} ids: {listed}.")
    return notes
