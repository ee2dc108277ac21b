from pathlib import Path

import pytest

from foldtrack import Box, Estimate, FoldtrackError, State
from foldtrack.formats.boxes import Keyframe, parse_boxes, read_boxes, write_boxes
from foldtrack.formats.tracks import Row, write_tracks

BOX = Box(1, 2.5, 3, 4)


def test_boxes_as_they_are_typed():
    texts = ["1,2.5,3,4", "a=b@c=(1, 2.5, 3, 4)@7", "1=1 2.5 3 4", "1,2.5,3,4@0"]
    assert parse_boxes(texts, frame=5, taken=["3"]) == [
        (5, "2", BOX),
        (7, "a=b@c", BOX),
        (5, "1", BOX),
        (0, "4", BOX),
    ]


@pytest.mark.parametrize("text", ["", "1,2,3", "1,2,3,4,5", "a,b,c,d", "1,2,3,4@", "1,2,3,4@1.5"])
def test_what_is_no_box_is_quoted(text):
    with pytest.raises(FoldtrackError, match=f"'{text}' is no box"):
        parse_boxes([text])


def test_a_box_file_reads_back_exactly(tmp_path):
    keyframes = [Keyframe(3, "-x", Box(0.1 + 0.2, 1.234, 1e3, 1 / 3)), Keyframe(9, "-x", None)]
    write_boxes(tmp_path / "a.csv", keyframes)
    assert read_boxes(tmp_path / "a.csv") == keyframes


def test_of_a_track_file_only_sure_boxes_and_marks_for_gone_are_keyframes(tmp_path):
    states = ["key", "seen", "lost", "hidden", "check", "away", "away", "seen", "away"]
    rows = [Row.of(at, at / 25, "a", Estimate.of(BOX, 1, State(state))) for at, state in enumerate(states)]
    write_tracks(tmp_path / "a.csv", rows)
    assert read_boxes(tmp_path / "a.csv") == [(0, "a", BOX), (1, "a", BOX), (7, "a", BOX), (8, "a", None)]
    assert "=1+1" not in [key.id for key in read_boxes(Path(__file__).with_name("format1.csv"))]


def test_boxes_that_were_tracked_on_a_proxy_are_scaled(tmp_path):
    write_tracks(tmp_path / "a.csv", [Row(0, 0, "a", *BOX, 1, True).having(footage="320x180")])
    assert read_boxes(tmp_path / "a.csv", (640, 540)) == [(0, "a", (2, 7.5, 6, 12))]


def test_a_short_row_is_gone_but_half_a_box_is_an_error(tmp_path):
    (tmp_path / "a.csv").write_text("frame,id,x,y,w,h\n4,a\n")
    assert read_boxes(tmp_path / "a.csv") == [(4, "a", None)]
    (tmp_path / "a.csv").write_text("frame,id,x,y,w,h\n4,a,1,2,,\n")
    with pytest.raises(FoldtrackError, match="line 2: w is empty"):
        read_boxes(tmp_path / "a.csv")
