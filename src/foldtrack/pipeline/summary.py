"""What a person should look at after a run."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from foldtrack.formats.tracks import DOUBTFUL_BELOW, Row

Kind = Literal["lost", "doubtful"]

BRIDGED = 5
"""Doubtful rows with no more than this many good ones between them are one spell."""


class Spell(NamedTuple):
    """Frames in a row, both ends included, in which a target is lost or doubtful."""

    id: str
    kind: Kind
    first: int
    last: int
    first_time: float
    last_time: float

    def __str__(self) -> str:
        if self.first == self.last:
            return f"{self.first} ({self.first_time:.2f} s)"
        return f"{self.first}-{self.last} ({self.first_time:.2f}-{self.last_time:.2f} s)"


class Summary:
    """Counts rows that come in order of frame, and finds their lost and doubtful spells."""

    def __init__(self) -> None:
        self.rows = self.frames = 0
        self._frame = -1
        self._spells: dict[str, list[Spell]] = {}
        self._good_since: dict[str, int] = {}

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Summary":
        summary = cls()
        for row in rows:
            summary.add(row)
        return summary

    @property
    def spells(self) -> list[Spell]:
        return [spell for spells in self._spells.values() for spell in spells]

    def watching(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Pass rows on, and add each."""
        for row in rows:
            yield row
            self.add(row)

    def add(self, row: Row) -> None:
        self.rows += 1
        self.frames += row.frame != self._frame
        self._frame = row.frame
        spells = self._spells.setdefault(row.id, [])
        good = self._good_since.get(row.id, 0)
        if row.visible and row.confidence >= DOUBTFUL_BELOW:
            self._good_since[row.id] = good + 1
            return
        self._good_since[row.id] = 0
        kind: Kind = "doubtful" if row.visible else "lost"
        if spells and spells[-1].kind == kind and good <= (BRIDGED if row.visible else 0):
            spells[-1] = spells[-1]._replace(last=row.frame, last_time=row.time)
        else:
            spells.append(Spell(row.id, kind, row.frame, row.frame, row.time, row.time))

    def lines(self) -> list[str]:
        """The summary in words."""
        lines = [f"Tracked {_counted(len(self._spells), 'target')} through {_counted(self.frames, 'frame')}."]
        for name, spells in self._spells.items():
            for kind in ("lost", "doubtful"):
                if found := [str(spell) for spell in spells if spell.kind == kind]:
                    lines.append(f"  {name}: {kind} in frames {', '.join(found)}")
        if len(lines) == 1:
            lines[0] += " No frame is lost or doubtful."
        return lines


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + "s" * (number != 1)
