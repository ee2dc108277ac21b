"""The progress bar that the verbs share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str, total: int | None, shown: bool = True) -> Iterator[Callable[..., None]]:
    """A bar, on a terminal that the rows do not go to."""
    if not sys.stderr.isatty() or (not shown and sys.stdout.isatty()):
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done, total=None: bar.update(task, completed=done, total=total, advance=done is None)
