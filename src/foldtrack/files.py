"""Writing files without losing any."""

import errno
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from foldtrack.errors import FoldtrackError

PathLike = str | os.PathLike[str]


def check_output(output: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output file that cannot be written, or that is one of the inputs under any name."""
    path = Path(output)
    if path.is_dir():
        raise FoldtrackError(f"{path} is a folder: give the name of a file to write")
    if not path.parent.is_dir():
        raise FoldtrackError(f"there is no folder {path.parent} for {path.name}: make it first")
    for other in map(Path, inputs):
        if path.samefile(other) if path.exists() and other.exists() else _same_name(path, other):
            raise FoldtrackError(f"writing {path} would replace {other}: choose another name for the output")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PermissionError(errno.EACCES, "cannot be written: choose another output", str(path))


def _same_name(path: Path, other: Path) -> bool:
    return path.name.casefold() == other.name.casefold() and path.resolve() == other.resolve()


@contextmanager
def replacing(output: PathLike, *, keep_partial: bool = False) -> Iterator[Path]:
    """Give an empty file beside `output`, with the same suffix, which takes its place if the block succeeds.

    After a failure an earlier output is still whole. The unfinished file is deleted, unless `keep_partial`
    is set and it holds something; a note on the exception then names it.
    """
    path = Path(output)
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        yield path
        return
    if path.is_symlink():
        path = path.resolve()
    partial = _new_file_beside(path)
    try:
        if path.exists():
            shutil.copymode(path, partial)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except BaseException as error:
        if keep_partial and partial.exists() and partial.stat().st_size:
            error.add_note(f"what was done so far is in {partial}")
        else:
            partial.unlink(missing_ok=True)
        raise


def _new_file_beside(path: Path) -> Path:
    attempts = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    while True:
        partial = path.with_name(f"{path.stem}.partial{next(attempts)}{path.suffix}")
        try:
            partial.touch(exist_ok=False)
        except FileExistsError:
            continue
        return partial
