"""What `eval` and `batch` cost beside a bare loop that decodes and tracks, and what a second worker gains."""

from pathlib import Path

from benchmarks.timing import COMMAND, python, table
from foldtrack.evaluation import find_sequences
from foldtrack.formats.table import format_row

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


def whole_commands(data: Path) -> str:
    sequences = list(find_sequences(data / "otb").sequences.values())
    jobs = [("source", "box"), *((each.source, " ".join(map(str, each.truth[0]))) for each in sequences)]
    Path("jobs.csv").write_text("".join(map(format_row, jobs)))
    Path("one.csv").write_text("".join(map(format_row, jobs[:2])))
    evaluate = (COMMAND, "eval", data / "otb", "--store", "store")

    python(BARE_LOOP, "one.csv")  # In case the kernels need compiling.
    costs = {
        "the bare loop": (floor := python(BARE_LOOP, "jobs.csv")),
        "`eval`, one worker": (one := python(*evaluate, "--fresh", "--workers", 1)),
        "`eval`, two workers": (two := python(*evaluate, "--fresh", "--workers", 2)),
        "`batch`, two workers": python(COMMAND, "batch", "jobs.csv", "-o", "out", "--workers", 2),
        "`eval`, everything reused": python(*evaluate),
        "the same with `--report`": python(*evaluate, "--report", "report"),
    }
    size = f"{len(sequences)} targets, {sum(map(len, sequences)):,} frames"
    rows = (
        [job, f"{cost.wall:.1f}", f"{cost.processor:.1f}", f"{cost.wall / floor.wall:.2f}x"]
        for job, cost in costs.items()
    )
    header = [size, "wall, s", "processor, s", "wall time over the bare loop's"]
    return f"{table(header, rows)}\n\nTwo workers are {one.wall / two.wall:.2f}x as fast as one."
