"""`foldtrack render`: its options, its refusals, and that nothing is lost."""

import subprocess
import sys

import pytest

from foldtrack import FoldtrackError
from foldtrack.cli import run
from foldtrack.formats.tracks import write_tracks
from foldtrack.rendering import render
from tests.footage import limited_file_size
from tests.rendering.clips import FRAMES, PATTERN, ffmpeg, probe, rows_of, shown

BOXES = [(40, 30, 20, 20)] * FRAMES
ROWS = rows_of(BOXES)


@pytest.fixture
def command(clip, tmp_path, out):
    def start(*options, rows=ROWS):
        write_tracks(tracks := tmp_path / "tracks.csv", rows)
        return run(["render", str(clip), str(tracks), "-o", str(out), *options])

    return start


def test_options_reach_the_effect(command, out, capsys):
    rows = ROWS + rows_of([(110, 60, 20, 20)] * FRAMES, "dog")
    assert command("--effect", "fill", "--target", "dog", "--margin", "0.5", rows=rows) == 0
    assert "Only the given targets are hidden: dog." in capsys.readouterr().err
    assert shown(out)[:, 52:88, 102:138].max() < 30 < shown(out)[:, 30:50, 40:60].mean()
    lost = rows_of(BOXES, lost=[5])
    assert command("--effect", "fill", "--lost", "guess", "--shape", "oval", rows=lost) == 0
    assert shown(out)[5, 30:50, 40:60].max() < 30 < shown(out)[5].mean()
    assert command("--effect", "follow", "--aspect", "1:2") == 0
    assert probe(out)["streams"][0]["width"] == 48


@pytest.mark.parametrize(
    ("options", "rows", "words"),
    [
        ([], rows_of(BOXES * 2), "a row for frame 39, but the last frame is 19"),
        ([], rows_of(BOXES, times=[frame / 30 for frame in range(FRAMES)]), "at 0.067 s, not at 0.080 s"),
        ([], rows_of([(900, 500, 50, 50)] * FRAMES), "never inside the 160x96 frame"),
        ([], [], "has no rows"),
        (["--target", "cat"], ROWS, "no target 'cat': choose from car1"),
        (["--aspect", "tall"], ROWS, "such as 9:16"),
        (["--margin", "nan"], ROWS, "the margin is nan"),
        (["--effect", "follow"], rows_of(BOXES, lost=range(FRAMES)), "nothing to follow"),
        (["-o", "clip.avi"], ROWS, "end its name in .mp4"),
    ],
)
def test_a_mistake_gets_one_line_and_no_file(command, tmp_path, capsys, options, rows, words):
    assert command(*options, rows=rows) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert words in line
    assert list(tmp_path.iterdir()) == [tmp_path / "tracks.csv"]


def test_times_that_a_spreadsheet_rounded_still_fit(tmp_path, out):
    ffmpeg(PATTERN, "-r 30000/1001 -frames:v 20", source := tmp_path / "ntsc.mp4")
    rows = rows_of(BOXES, times=[round(frame / 29.97, 2) for frame in range(FRAMES)])
    assert render(source, rows, out, "blur").frames == FRAMES


def test_the_source_is_never_replaced(clip, out):
    out.symlink_to(clip)
    with pytest.raises(FoldtrackError, match="would replace"):
        render(clip, ROWS, out)


@pytest.fixture
def earlier(out):
    """Checks afterwards that an earlier output is whole, and that nothing is left beside it."""
    out.write_bytes(b"earlier")
    yield out
    assert out.read_bytes() == b"earlier"
    assert list(out.parent.glob("out*")) == [out]


def test_an_interruption_leaves_the_earlier_output(clip, earlier):
    calls = []

    def progress(done, total):
        calls.append((done, total))
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        render(clip, ROWS, earlier, progress=progress)
    assert calls == [(1, FRAMES), (2, FRAMES), (3, FRAMES)]


TERMINATED = """
import os, signal
from foldtrack.cli import main
from foldtrack.rendering.overlay import Overlay
Overlay.__call__ = lambda *_: os.kill(os.getpid(), signal.SIGTERM)
main()
"""


def test_a_terminated_command_leaves_only_the_earlier_output(clip, earlier):
    write_tracks(tracks := earlier.with_name("tracks.csv"), ROWS)
    ended = subprocess.run([sys.executable, "-c", TERMINATED, "render", clip, tracks, "-o", earlier])
    assert ended.returncode == 130


def test_a_full_disk_leaves_the_earlier_output(clip, earlier):
    render(clip, ROWS, earlier.with_name("warm.mp4"))
    with limited_file_size(4000), pytest.raises(OSError, match="too large"):
        render(clip, ROWS, earlier)


def test_a_video_that_is_cut_short_is_an_error(tmp_path, earlier):
    ffmpeg(PATTERN, "-g 1 -movflags +faststart", source := tmp_path / "short.mp4")
    source.write_bytes(source.read_bytes()[:-9000])
    with pytest.raises(FoldtrackError, match="cut short"):
        render(source, ROWS[:5], earlier)
    assert render(source, ROWS[:5], tmp_path / "saved.mp4", untracked="cut").frames == 5
