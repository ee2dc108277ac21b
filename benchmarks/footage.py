"""Videos for the benchmarks. This loads no decoder, which would count toward a child's peak memory."""

import subprocess
from itertools import cycle, islice
from pathlib import Path

from benchmarks.timing import ROOT

SAMPLE = ROOT / "examples" / "sample.mp4"
SAMPLE_FRAMES, SAMPLE_RATE, SAMPLE_HEIGHT = 180, 30, 360
BOAT = (560, 232, 54, 60)
"""In the sample's first frame."""
CROWD_FRAMES = 240


def ffmpeg(words: str, source: Path | None = None) -> None:
    given = ["-i", source] if source else []
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *given, *words.split()], check=True)


def looped(video: Path, laps: int) -> Path:
    """A video's packets repeated, without encoding, in the current folder."""
    lap, output = Path(f"{video.stem}-{laps}-lap.mp4"), Path(f"{video.stem}-{laps}.mp4")
    lap.symlink_to(video.resolve(strict=True))
    ffmpeg(f"-stream_loop {laps - 1} -i {lap} -an -c copy {output}")
    return output


def people(crowd: Path, count: int) -> list[tuple[float, ...]]:
    """The people in the first frame, then the same boxes moved sideways until there are enough."""
    rows = [list(map(float, line.split(","))) for line in (crowd / "gt.txt").read_text().split()]
    first = [row[2:6] for row in rows if row[0] == 1]
    return [
        ((x - 1 + place // len(first) * 410) % (1920 - w), y - 1, w, h)
        for place, (x, y, w, h) in enumerate(islice(cycle(first), count))
    ]


def as_text(box: tuple[float, ...]) -> str:
    return ",".join(f"{value:g}" for value in box)
