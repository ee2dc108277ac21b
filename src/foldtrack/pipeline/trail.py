"""Rows that wait for their turn, on disk once there are many."""

import tempfile
from array import array
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from foldtrack.formats.tracks import Row

BOX, CONFIDENCE, VISIBLE = slice(2, 6), 6, 7
WIDTH = 8
"""A row less its name is this many numbers."""

_PAGE = 256 * WIDTH


class Spool:
    """Pages of numbers in a temporary file, which is made only if it is needed."""

    def __init__(self) -> None:
        self._file: BinaryIO | None = None

    def put(self, page: "array[float]") -> int:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        offset = self._file.seek(0, 2)
        page.tofile(self._file)
        self._file.flush()
        return offset

    def get(self, offset: int) -> "array[float]":
        assert self._file
        page = array("d")
        self._file.seek(offset)
        page.fromfile(self._file, _PAGE)
        return page

    def close(self) -> None:
        if self._file:
            self._file.close()


class Trail:
    """One target's rows, added at the back and taken from either end."""

    __slots__ = ("_back", "_front", "_name", "_pages", "_spool")

    def __init__(self, name: str, spool: Spool) -> None:
        self._name, self._spool = name, spool
        self._front, self._back = array("d"), array("d")
        self._pages: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._front or self._pages or self._back)

    def append(self, row: Row) -> None:
        self._back.extend((*row[:2], *row[3:]))
        if len(self._back) == _PAGE:
            self._pages.append(self._spool.put(self._back))
            self._back = array("d")

    def pop_first(self) -> Row:
        if not self._front and self._pages:
            self._front = self._spool.get(self._pages.pop(0))
        numbers = self._front or self._back
        row = as_row(self._name, numbers[:WIDTH])
        del numbers[:WIDTH]
        return row

    def pop_last(self) -> Row:
        if not self._back and self._pages:
            self._back = self._spool.get(self._pages.pop())
        numbers = self._back or self._front
        row = as_row(self._name, numbers[-WIDTH:])
        del numbers[-WIDTH:]
        return row

    def pop_all(self) -> NDArray[np.float64]:
        table = np.concatenate([self._front, *map(self._spool.get, self._pages), self._back])
        del self._front[:], self._pages[:], self._back[:]
        return table.reshape(-1, WIDTH)


def as_row(name: str, numbers: "array[float] | list[float]") -> Row:
    frame, time, x, y, w, h, confidence, visible = numbers
    return Row(int(frame), time, name, x, y, w, h, confidence, bool(visible))
