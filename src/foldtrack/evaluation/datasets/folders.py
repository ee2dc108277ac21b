"""What the layouts have in common."""

import csv
from collections.abc import Callable
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from foldtrack.errors import FoldtrackError
from foldtrack.evaluation.sequence import Sequence
from foldtrack.media.images import in_order

VIDEO_SUFFIXES = frozenset(
    {".avi", ".flv", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
)
IMAGE_FOLDERS = ("img", "color")


class Entry(NamedTuple):
    """A sequence that has been recognised. Its labels are read only if it is chosen."""

    home: Path
    """The folder of its set."""
    name: str
    load: Callable[[], Sequence]


Listing = dict[str, Path]
"""What a folder holds, by lower-case name."""


def listing(folder: Path) -> Listing:
    """Without hidden files, or what a Mac adds to an archive."""
    paths = (path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "__MACOSX")))
    return {path.name.lower(): path for path in paths}


def subfolders(folder: Path) -> list[Path]:
    return [path for path in listing(folder).values() if path.is_dir()]


def videos(contents: Listing) -> list[Path]:
    return [path for path in contents.values() if path.suffix.lower() in VIDEO_SUFFIXES]


def footage(folder: Path) -> Path:
    """The frames that go with a label file: a folder of images, or the one video."""
    contents = listing(folder)
    for name in IMAGE_FOLDERS:
        if name in contents:
            return contents[name]
    found = videos(contents)
    if len(found) == 1:
        return found[0]
    if len(in_order(contents.values())) > len(found):  # GOT-10k and old VOT keep images beside the labels.
        return folder
    raise FoldtrackError(f"{folder} has labels and {len(found)} videos: give it one video, or images in img/")


def excerpt(folder: Path, first: int, last: int) -> int:
    """Where the images with these numbers begin among all in a folder."""
    numbers = [int(path.stem) if path.stem.isdecimal() else -1 for path in in_order(folder.iterdir())]
    start = numbers.index(first) if first in numbers else 0
    if numbers[start : start + last - first + 1] != list(range(first, last + 1)):
        raise FoldtrackError(
            f"{folder} has {len(numbers)} frames but {last - first + 1} labels, "
            f"for images {first} to {last}: download it again"
        )
    return start


@cache
def facts(table: str) -> dict[str, dict[str, str]]:
    """What a benchmark publishes about its sequences apart from their files, by lower-case name."""
    lines = resources.files(__package__).joinpath(table).read_text(encoding="utf-8").splitlines()
    return {row["name"].lower(): row for row in csv.DictReader(lines)}
