"""How long a person waits for anything to happen."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.footage import BOAT, SAMPLE, as_text
from benchmarks.timing import COMMAND, command_line, python, table

REPEATS = 5


def first_row(tracker: str, **environment: str) -> float:
    """Seconds from the command's start to the first row that its tracker made."""
    command = command_line(COMMAND, "track", SAMPLE, "--box", as_text(BOAT), "--tracker", tracker, "--end=1")
    began = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ | environment, text=True
    ) as process:
        _header, _given, tracked = (process.stdout.readline() for _ in range(3))
        waited = time.perf_counter() - began
        complaint = process.communicate()[1]
    if not tracked:
        raise RuntimeError(complaint)
    return waited


def start_up(_: Path) -> str:
    waits = {
        "Python alone": lambda: python("pass").wall,
        "`import foldtrack`": lambda: python("import foldtrack").wall,
        "`foldtrack --help`": lambda: python(COMMAND, "--help").wall,
        "`track` to its first tracked row": lambda: first_row("default"),
        "the same with `--tracker mrct`": lambda: first_row("mrct"),
        "the same with `--tracker atomic`": lambda: first_row("atomic"),
    }
    rows = [
        [name, f"{statistics.median(wait() for _ in range(REPEATS)):.2f}"] for name, wait in waits.items()
    ]
    compiling = first_row("default", NUMBA_CACHE_DIR=str(Path("empty").resolve()))
    return table(["", "wall, s"], [*rows, ["the very first `track`, which compiles", f"{compiling:.1f}"]])
