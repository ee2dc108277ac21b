"""How a long job tells its caller what it is doing, and what it did."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

Progress = Callable[[int, int], object]
"""Called with the frames done and the frames in all. An exception from it cancels the job."""

Item = TypeVar("Item")


class Outcome(NamedTuple):
    frames: int
    notes: list[str]
    """Sentences for the user."""


def reporting(items: Iterable[Item], total: int, progress: Progress | None) -> Iterator[Item]:
    """Pass items on, and report each once it has been dealt with."""
    for done, item in enumerate(items, 1):
        yield item
        if progress:
            progress(done, total)
