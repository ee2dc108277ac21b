"""Running generators ahead of their reader."""

import threading
import weakref
from collections.abc import Generator
from contextlib import closing
from queue import Queue
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class _End(NamedTuple):
    error: BaseException | None


def ahead(*generators: Generator[T, None, None], depth: int = 4) -> Generator[T, None, None]:
    """The items of each generator as they come, each run on its own thread, at most `depth` items ahead.

    If one fails, the others still finish before its error is raised.
    """
    items: Queue[Any] = Queue(depth)
    abandoned = threading.Event()

    def produce(generator: Generator[T, None, None]) -> None:
        try:
            with closing(generator):
                for item in generator:
                    items.put(item)
                    if abandoned.is_set():
                        break
        except BaseException as error:
            items.put(_End(error))
        else:
            items.put(_End(None))

    threads = [threading.Thread(target=produce, args=[each], daemon=True) for each in generators]
    for thread in threads:
        thread.start()
    ends: list[_End] = []

    def drain() -> Generator[T, None, None]:
        while len(ends) < len(threads):
            item = items.get()
            if isinstance(item, _End):
                ends.append(item)
            else:
                yield item

    def abandon() -> None:
        abandoned.set()
        for _ in drain():
            pass

    # A reader may still hold this generator at exit, when a thread inside a decoder would crash the process.
    finish = weakref.finalize(abandoned, abandon)
    try:
        yield from drain()
    finally:
        finish()
    for end in ends:
        if end.error:
            raise end.error
