"""Writing files without losing any."""

import errno
import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from foldtrack.errors import FoldtrackError

if sys.platform != "win32":
    import fcntl

PathLike = str | os.PathLike[str]

PARTIAL = "partial"
"""In the name of an unfinished file that is worth keeping."""
DRAFT = "foldtrack-draft"
"""In the name of one that is not, and that only a killed run leaves."""

SETTLED_SECONDS = 0.1
_MISSING_NAMES = 5
"""Leftovers are numbered from the lowest free number, so few names among them are free."""


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "foldtrack"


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
    path = _behind_link(path)
    label = PARTIAL if keep_partial else DRAFT
    partial = next(filter(_created, _names_beside(path, label)))
    try:
        with in_use(partial):
            if path.exists():
                shutil.copymode(path, partial)
            yield partial
        with in_use(partial) as file:  # Anew, since closing a file anywhere in a process ends its locks.
            os.fsync(file.fileno())
        partial.replace(path)
    except BaseException as error:
        if keep_partial and partial.exists() and partial.stat().st_size:
            error.add_note(f"what was done so far is in {partial}")
        else:
            partial.unlink(missing_ok=True)
        raise
    remove_leftovers(path, DRAFT)


def remove_leftovers(output: PathLike, label: str, needless: Callable[[Path], bool] = bool) -> None:
    """Delete the unfinished files that earlier runs left beside an output, if they are `needless`."""
    missing = 0
    for path in _names_beside(_behind_link(Path(output)), label):
        if not path.is_file():
            if (missing := missing + 1) > _MISSING_NAMES:
                return
        elif is_abandoned(path) and needless(path):
            with suppress(OSError):
                path.unlink()


@contextmanager
def in_use(path: Path) -> Iterator[BinaryIO]:
    """Show other processes that a file is no leftover."""
    with path.open("rb+") as file:
        with suppress(OSError):  # Some network drives have no locks.
            _lock(file)
        yield file


def _lock(file: BinaryIO) -> None:
    if sys.platform != "win32":
        # Far past its end, since on a Windows share a lock would bar our own writing.
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, 1 << 60)


def is_abandoned(path: Path) -> bool:
    """Whether no other process has the file `in_use`."""
    try:
        with path.open("rb+") as file:
            _lock(file)
        if sys.platform == "win32":  # There an open file cannot be renamed.
            path.rename(path)
        # One that was made or finished a moment ago may be about to be locked or renamed.
        return time.time() - path.stat().st_mtime > SETTLED_SECONDS
    except OSError:
        return False


@contextmanager
def blaming_temporary_folder() -> Iterator[None]:
    """Around writing to a temporary file, which has no name for an error to give."""
    try:
        yield
    except OSError as error:
        if error.filename or error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        cure = "free some space in this temporary folder, or set TMPDIR to another"
        raise OSError(error.errno, f"{error.strerror}: {cure}", tempfile.gettempdir()) from None


def _behind_link(path: Path) -> Path:
    return path.resolve() if path.is_symlink() else path


def _names_beside(path: Path, label: str) -> Iterator[Path]:
    for number in itertools.chain([""], (f"-{number}" for number in itertools.count(2))):
        yield path.with_name(f"{path.stem}.{label}{number}{path.suffix}")


def _created(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True
