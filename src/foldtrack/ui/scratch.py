"""The private folder that exports are made in. It holds footage, so none may be left behind."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foldtrack.files import in_use, is_abandoned

PREFIX, LOCK = "foldtrack-page-", "lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It also clears away those of servers that were killed."""
    own = f"{PREFIX}{os.getpid()}-"  # A process cannot see its own locks.
    for lock in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        if not lock.parent.name.startswith(own) and not lock.parent.is_symlink() and is_abandoned(lock):
            shutil.rmtree(lock.parent, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=own, ignore_cleanup_errors=True) as folder:
        Path(folder, LOCK).touch()
        with in_use(Path(folder, LOCK)):
            yield Path(folder)
