"""Tracks as labels for annotation and training tools."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from foldtrack.errors import FoldtrackError
from foldtrack.files import PathLike
from foldtrack.outcome import Outcome, Progress

if TYPE_CHECKING:
    from foldtrack.formats.track_table import TracksLike
    from foldtrack.media.source import SourceLike

Format = Literal["mot", "cvat", "coco", "yolo", "davis"]

FORMATS: tuple[Format, ...] = get_args(Format)
SUFFIXES = {"mot": ".txt", "cvat": ".xml", "coco": ".json", "yolo": "", "davis": ""}
"""Of an export without images. YOLO's and DAVIS's are folders."""


def export(
    tracks: "TracksLike",
    output: PathLike,
    format: str,
    *,
    source: "SourceLike | None" = None,
    images: bool = False,
    masks: bool = False,
    progress: Progress | None = None,
) -> Outcome:
    """Write the boxes of `tracks`, which are a track file or its rows, in one of `FORMATS`.

    `output` is a file, or a folder for YOLO, DAVIS and any format with `images`. `source` is the footage that
    was tracked; MOT without images can do without it. With `masks`, COCO and YOLO outline each target inside
    its box; DAVIS always has masks. After a failure an earlier output is whole.
    """
    if format not in FORMATS:
        raise FoldtrackError(f"there is no format {format!r}: choose from {', '.join(FORMATS)}")
    if masks and format in ("mot", "cvat"):
        raise FoldtrackError(
            f"{format} is written without masks: leave out --masks, or use coco, yolo or davis"
        )
    if source is None and (images or format != "mot"):
        raise FoldtrackError(
            f"this {format} export needs the footage that was tracked: give it with --source"
        )

    from foldtrack.exporting.job import export_table
    from foldtrack.formats.track_table import TrackTable

    return export_table(
        TrackTable(tracks), Path(output), format, source, images, masks or format == "davis", progress
    )
