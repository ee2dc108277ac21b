"""The clocks and the tables that every benchmark shares."""

import os
import pkgutil
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
COMMAND = "from foldtrack.cli import main; main()"


class Cost(NamedTuple):
    """Seconds, by the wall's clock and of all processors together."""

    wall: float
    processor: float
    megabytes: float = 0.0
    output: str = ""


def measure(part: str, data: Path) -> str | dict[str, str]:
    """Run `module:function` of this package in a scratch folder."""
    job = pkgutil.resolve_name(f"benchmarks.{part}")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        return job(data)


def call(job: Callable[..., object], *arguments: Any, **options: Any) -> Cost:
    """Time a function, with its threads and the programs that it runs."""
    wall, processor = time.perf_counter(), _processor_time()
    job(*arguments, **options)
    return Cost(time.perf_counter() - wall, _processor_time() - processor)


def _processor_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def python(script: str, *arguments: object) -> Cost:
    """Time a whole process and its workers. Its peak memory starts from that of the caller."""
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        process = subprocess.Popen(command_line(script, *arguments), stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        log.seek(0)
        if process.returncode:
            raise RuntimeError(log.read())
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Cost(wall, usage.ru_utime + usage.ru_stime, megabytes, log.read())


def command_line(script: str, *arguments: object) -> list[str]:
    return [sys.executable, "-c", script, *map(str, arguments)]


def keep_to_one_core() -> None:
    """FFmpeg starts a thread for each core that it may use, and threads add processor time."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Markdown."""
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))
