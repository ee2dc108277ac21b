"""The private folder that exports are made in. It holds footage, so none may be left behind."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foldtrack.errors import FoldtrackError
from foldtrack.files import in_use, is_abandoned

PREFIX, LOCK = "foldtrack-page-", "lock"


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = itertools.count(1)

    def add_sticker(self, content: bytes) -> int:
        """Keep an image to pin, under a number, since no request may name a file."""
        from foldtrack.rendering.pin import read_sticker

        path = self.sticker(number := next(self._numbers))
        path.write_bytes(content)
        try:
            read_sticker(path)
        except FoldtrackError as error:
            path.unlink()
            raise FoldtrackError(str(error).replace(str(path), "that file")) from None
        return number

    def sticker(self, number: int) -> Path:
        return self.folder / f"sticker-{number}"


@contextmanager
def scratch_folder() -> Iterator[Scratch]:
    """It also clears away those of servers that were killed."""
    own = f"{PREFIX}{os.getpid()}-"  # A process cannot see its own locks.
    for lock in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        if not lock.parent.name.startswith(own) and not lock.parent.is_symlink() and is_abandoned(lock):
            shutil.rmtree(lock.parent, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=own, ignore_cleanup_errors=True) as folder:
        Path(folder, LOCK).touch()
        with in_use(Path(folder, LOCK)):
            yield Scratch(Path(folder))
