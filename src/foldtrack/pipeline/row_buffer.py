"""Rows that wait for their turn, on disk once there are many."""

import pickle
import tempfile
from contextlib import suppress
from typing import BinaryIO

from foldtrack.files import blaming_temporary_folder
from foldtrack.formats.tracks import Row

_PAGE = 128
"""Rows."""


class Spool:
    """Pages of rows in a temporary file, which is made only if it is needed."""

    def __init__(self) -> None:
        self._file: BinaryIO | None = None

    def put(self, page: list[Row]) -> int:
        with blaming_temporary_folder():
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
            offset = self._file.seek(0, 2)
            pickle.dump(page, self._file)
            self._file.flush()
        return offset

    def get(self, offset: int) -> list[Row]:
        assert self._file
        self._file.seek(offset)
        return pickle.load(self._file)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # What it could not write is no longer needed.
                self._file.close()


class RowBuffer:
    """Rows that are added at the back, and taken from either end."""

    __slots__ = ("_back", "_front", "_pages", "_spool")

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._front: list[Row] = []
        self._back: list[Row] = []
        self._pages: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._front or self._pages or self._back)

    def append(self, row: Row) -> None:
        self._back.append(row)
        if len(self._back) == _PAGE:
            self._pages.append(self._spool.put(self._back))
            self._back = []

    def pop_first(self) -> Row:
        if not self._front and self._pages:
            self._front = self._spool.get(self._pages.pop(0))
        return (self._front or self._back).pop(0)

    def pop_last(self) -> Row:
        if not self._back and self._pages:
            self._back = self._spool.get(self._pages.pop())
        return (self._back or self._front).pop()

    def pop_all(self) -> list[Row]:
        rows = [*self._front, *(row for page in self._pages for row in self._spool.get(page)), *self._back]
        self._front, self._pages, self._back = [], [], []
        return rows
