"""What `batch` and `eval` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Abort, Option

Workers = Annotated[int | None, Option(help="Processes to run (one for each core); 0 runs in this one.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is here.")
]
Fresh = Annotated[bool, Option("--fresh", help="Run everything again, and reuse no earlier result.")]


@contextmanager
def resumable(*notes: str) -> Iterator[None]:
    """Say on Ctrl-C that nothing is lost."""
    try:
        yield
    except KeyboardInterrupt:
        abort = Abort()
        for note in (*notes, "what has finished is kept: run the same command to go on"):
            abort.add_note(note)
        raise abort from None
