"""Whatever text our parsers get, they give a result or an error that the command prints as one line."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldtrack import Box, FoldtrackError
from foldtrack.batch import _read_jobs
from foldtrack.evaluation.datasets.labels import read_labels
from foldtrack.formats.boxes import Keyframe, parse_boxes, read_boxes, write_boxes
from foldtrack.formats.track_table import TrackTable
from foldtrack.formats.tracks import checked_name
from foldtrack.media.source import open_source
from foldtrack.pipeline import plan
from foldtrack.pipeline.span import Span
from foldtrack.trackers.spec import tracker_factory
from tests.footage import numbered

FOOTAGE = open_source([numbered(index) for index in range(9)])

PIECES = [
    *",;\t| \n\r\"'.-+=@:%()[]{}~/*\0\ufeff\u2212\u0663\u00b2",
    *["0", "1", "1,234", "1.234", "1e999", "1e300", "9" * 30, "9" * 5000, "nan", "inf", "None", "m", "s"],
    *["(" * 300, "-" * 5000, "{[]}", "1j", "a" * 300],
]  # fmt: skip


@st.composite
def damaged(draw, text):
    """Sound text, with a few stretches replaced by things that parsers stumble on."""
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from(PIECES) | st.text(max_size=2))
        text = text[:start] + piece + text[start + draw(st.integers(0, 5)) :]
    return text


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "table.csv"


FILES = {
    "tracks": (
        "frame,time,id,x,y,w,h,confidence,visible\n0,0.0,car,1.5,2,30,40,1,1\n1,0.033,car,2,2,30,40,0.4,0\n",
        TrackTable,
    ),
    "boxes": (
        "frame;id;x;y;w;h\n0;car;1,5;2;30;40\n5;car;;;;\n7;2;1;2;3;4\n",
        lambda path: plan(path, FOOTAGE),
    ),
    "jobs": ('source,box,boxes\na.mp4,"1,2,3,4",\n~/c,1 2 3 4,\nc,,d.csv\n', lambda path: jobs_in(path)),
    "labels": ("1,2,3,4\n1 2 3 4\nnan\n0,0,9,0,9,9,0,9\n", lambda path: read_labels(path, 1)),
    "named labels": ("frame\tx\ty\tw\th\n1\t1\t2\t3\t4\n2\t1\t2\t3\t4\n", lambda path: read_labels(path, 1)),
    "masks": ("m1,2,3,4,5,6\nm1,2,3,4,0\n0\n", lambda path: read_labels(path, 0)),
}
WORDS = {
    "box": ("car=1,2.5,30,40@5", lambda text: plan(parse_boxes([text]), FOOTAGE)),
    "frame": ("3", lambda text: Span.of(FOOTAGE, text, text)),
    "time": ("0:0.1", lambda text: Span.of(FOOTAGE, text, text)),
    "mrct": ("negatives=left+right,grid=28,manifold=0", lambda text: start(f"mrct:{text}")),
    "atomic": ("seed=1,norms=l1,velocity=false", lambda text: start(f"atomic:{text}")),
}


def jobs_in(path):
    """All that a batch makes of its list before it tracks."""
    path.with_name("d.csv").write_text("frame,id,x,y,w,h\n0,a,1,2,3,4\n")
    return [job.inputs for job in _read_jobs(path, path.parent / "out")]


def start(spec):
    tracker_factory(spec)(numbered(0), (40, 40, 20, 20))


@pytest.mark.parametrize(("sound", "read"), FILES.values(), ids=FILES)
@given(data=st.data())
def test_a_damaged_file(file, sound, read, data):
    file.write_bytes(sound.encode())
    read(file)
    file.write_bytes(data.draw(damaged(sound).map(str.encode) | st.binary(max_size=30)))
    with suppress(FoldtrackError, OSError):
        read(file)


@pytest.mark.parametrize(("sound", "read"), WORDS.values(), ids=WORDS)
@given(data=st.data())
def test_a_mistyped_argument(sound, read, data):
    read(sound)
    with suppress(FoldtrackError):
        read(data.draw(damaged(sound)))


@given(name=damaged("car"), numbers=st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 4))
def test_a_box_file_reads_back_as_it_was_written(file, name, numbers):
    try:
        keyframes = [Keyframe(3, checked_name(name), Box(*numbers)), Keyframe(9, checked_name(name), None)]
    except FoldtrackError:
        return
    write_boxes(file, keyframes)
    assert read_boxes(file) == keyframes
