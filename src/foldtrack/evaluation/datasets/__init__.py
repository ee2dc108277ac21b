"""Finds the labelled sequences in a folder, as its benchmark was published."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from foldtrack.errors import FoldtrackError
from foldtrack.evaluation.datasets import layouts, otb
from foldtrack.evaluation.datasets.folders import Entry, listing
from foldtrack.evaluation.sequence import Sequence
from foldtrack.files import PathLike
from foldtrack.formats.text import TextFile
from foldtrack.media.images import in_order

_WHOLE_FOLDER_LAYOUTS = (otb.recognise, layouts.groundtruth, layouts.uav123, layouts.davis)


@dataclass
class Benchmark:
    """The sequences under a folder, by set and name."""

    sequences: dict[tuple[str, str], Sequence] = field(default_factory=dict)
    unreadable: dict[tuple[str, str], str] = field(default_factory=dict)
    """Sequences whose labels or frames are at fault, each with a message."""
    skipped: list[str] = field(default_factory=list)
    """Folders that hold no sequence."""


def find_sequences(path: PathLike, *, subset: str | None = None, names: Collection[str] = ()) -> Benchmark:
    """Read one sequence, a set, or a folder of sets.

    `subset` is one of OTB's, or a file that lists names. `names` are sequences, and may have wildcards.
    """
    root = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps the name that it was given by)
    if not root.exists():
        raise FoldtrackError(f"there is no file or folder {path}: check the path")
    entries, skipped = _search(root, set()) if root.is_dir() else (_beside(root), [])
    if not entries:
        raise FoldtrackError(
            f"{path} holds no labelled sequence: give a benchmark's folder, "
            "or a video with a .txt file of its name and an x,y,w,h row for each frame"
        )
    otb_subset = _otb_subset(subset)
    if subset and not otb_subset:
        entries = _listed(entries, Path(subset))
    if names:
        entries = _matching(entries, names)

    benchmark = Benchmark(skipped=[folder.relative_to(root).as_posix() for folder in skipped])
    for entry in entries:
        inside = root in entry.home.parents
        key = entry.home.relative_to(root).as_posix() if inside else entry.home.name, entry.name
        try:
            if key in benchmark.sequences:
                raise FoldtrackError(f"two sequences in {entry.home} are called {entry.name}: rename one")
            sequence = _with_masks(entry.load(), entry.home)
        except (FoldtrackError, OSError) as error:
            benchmark.unreadable[key] = str(error)
        else:
            if not otb_subset or otb_subset in sequence.subsets:
                benchmark.sequences[key] = sequence
    if not benchmark.sequences and not benchmark.unreadable:
        raise FoldtrackError(f"none of the sequences chosen from {path} is in {subset}: leave out the subset")
    return benchmark


def _with_masks(sequence: Sequence, home: Path) -> Sequence:
    """Any set may have `masks/NAME/` in it or beside it, with an image for each frame."""
    for folder in (each / "masks" / sequence.name for each in (home, home.parent)):
        if (
            not sequence.masks
            and folder.is_dir()
            and len(paths := in_order(folder.iterdir())) == len(sequence)
        ):
            return replace(sequence, masks=tuple(paths))
    return sequence


def _search(folder: Path, visited: set[Path]) -> tuple[list[Entry], list[Path]]:
    """The sequences at any depth, and the outermost folders that hold none."""
    if folder.resolve() in visited or not os.access(folder, os.R_OK | os.X_OK):
        return [], []
    contents = listing(folder)
    for recognise in _WHOLE_FOLDER_LAYOUTS:
        if entries := recognise(folder, contents):
            return entries, []
    visited.add(folder.resolve())
    entries, skipped = layouts.labelled_videos(folder, contents), []
    for child in filter(Path.is_dir, contents.values()):
        found, passed = _search(child, visited)
        entries += found
        skipped += passed if found else [child]
    return entries, skipped


def _beside(file: Path) -> list[Entry]:
    """The sequence that a video or a label file belongs to."""
    contents = listing(file.parent)
    named = [entry for entry in layouts.labelled_videos(file.parent, contents) if entry.name == file.stem]
    return named or otb.recognise(file.parent, contents) or layouts.groundtruth(file.parent, contents)


def _otb_subset(subset: str | None) -> str | None:
    plain = re.sub(r"[-_ ]", "", (subset or "").lower())
    plain = {"otb100": "tb100", "otb2015": "tb100"}.get(plain, plain)
    return plain if plain in otb.SUBSETS else None


def _listed(entries: list[Entry], file: Path) -> list[Entry]:
    """A list such as LaSOT's testing_set.txt. A name also stands for its numbered targets."""
    if not file.is_file():
        raise FoldtrackError(f"there is no subset {file}: give OTB-2013, TB-50, TB-100 or a file of names")
    lines = "".join(TextFile(file)).lower().splitlines()
    # DAVIS 2016 lists a frame's path on each line, and not its sequence.
    wanted = {Path(line.split()[0]).parent.name if "/" in line else line.strip(' \t,;"') for line in lines}
    chosen = [
        entry
        for entry in entries
        if wanted & {entry.name.lower(), entry.name.lower().rpartition("-")[0] or None}
    ]
    if not chosen:
        raise FoldtrackError(
            f"{file} names none of the sequences, such as {entries[0].name}: give one a line"
        )
    return chosen


def _matching(entries: list[Entry], patterns: Iterable[str]) -> list[Entry]:
    chosen: set[Entry] = set()
    for pattern in map(str.lower, patterns):
        found = [e for e in entries if e.name.lower() == pattern or fnmatchcase(e.name.lower(), pattern)]
        if not found:
            raise FoldtrackError(f"no sequence is called {pattern!r}: give a name such as {entries[0].name}")
        chosen.update(found)
    return [entry for entry in entries if entry in chosen]
