"""What `eval` and `batch` cost beside a bare loop that decodes and tracks, and what a second worker gains.

python -m benchmarks.evaluation ../shared/data/otb
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from foldtrack.evaluation import find_sequences
from foldtrack.formats.table import format_row

COMMAND = "from foldtrack.cli import main; main()"
BARE_LOOP = """
import csv, sys
from foldtrack import Tracker
from foldtrack.media.source import open_source

for job in csv.DictReader(open(sys.argv[1])):
    source = open_source(job["source"])
    source.decoder_threads = 1
    pictures = source.frames()
    tracker = Tracker(next(pictures).pixels, job["box"].split())
    for picture in pictures:
        tracker.update(picture.pixels)
"""


class Cost(NamedTuple):
    wall: float
    processor: float


def cost(label: str, floor: Cost | None, script: str, *arguments: object) -> Cost:
    """Time a whole process and its workers, and print that beside the floor."""
    before, began = os.times(), time.perf_counter()
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    after = os.times()
    processor = after.children_user + after.children_system - before.children_user - before.children_system
    spent = Cost(time.perf_counter() - began, processor)
    floor = floor or spent
    print(
        f"{label:28} {spent.wall:6.1f} s ({spent.wall / floor.wall:.2f}x)"
        f"   processor {spent.processor:6.1f} s ({spent.processor / floor.processor:.2f}x)",
        flush=True,
    )
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a set whose labels cover every frame")
    folder = parser.parse_args().folder
    sequences = list(find_sequences(folder).sequences.values())
    print(f"{len(sequences)} sequences, {sum(map(len, sequences)):,} frames, the default tracker")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        rows = [(each.source, " ".join(map(str, each.truth[0]))) for each in sequences]
        (scratch / "jobs.csv").write_text("".join(map(format_row, [("source", "box"), *rows])))
        (scratch / "one.csv").write_text("".join(map(format_row, [("source", "box"), rows[0]])))
        evaluate = (COMMAND, "eval", folder, "--store", scratch / "store")

        cost("one sequence, to compile", None, BARE_LOOP, scratch / "one.csv")
        floor = cost("decoding and tracking", None, BARE_LOOP, scratch / "jobs.csv")
        one = cost("eval, one worker", floor, *evaluate, "--fresh", "--workers", 1)
        two = cost("eval, two workers", floor, *evaluate, "--fresh", "--workers", 2)
        cost("eval, all reused", floor, *evaluate)
        cost("eval, all reused, --report", floor, *evaluate, "--report", scratch / "report")
        cost(
            "batch, two workers",
            floor,
            COMMAND,
            "batch",
            scratch / "jobs.csv",
            "-o",
            scratch / "out",
            "--workers",
            2,
        )
    print(f"two workers are {one.wall / two.wall:.2f}x as fast as one")


if __name__ == "__main__":
    main()
