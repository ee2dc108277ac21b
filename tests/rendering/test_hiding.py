import json

import numpy as np
import pytest

from foldtrack import FoldtrackError
from foldtrack.formats.track_table import TrackTable
from foldtrack.media.canvas import BLACK, Canvas, Colours
from foldtrack.rendering import HIDING, render
from foldtrack.rendering.hiding import Hider
from tests.rendering.clips import FRAMES, PATTERN, ffmpeg, probe, rows_of, shown


def covered(rows, frames, size=(160, 96)):
    """For each frame, the pixels that `fill` paints."""
    hider, canvas, masks = Hider(TrackTable(rows), "fill", 0.2), Canvas(*size, Colours(1, 1, 1)), []
    for frame in range(frames):
        canvas.y[:] = 200
        masks.append(hider(canvas, frame).y == BLACK)
    return np.array(masks)


def test_a_cover_has_a_margin_and_no_more():
    expected = np.zeros((96, 160), bool)
    expected[22:78, 42:98] = True
    assert (covered(rows_of([(50, 30, 40, 40)]), 1)[0] == expected).all()


@pytest.mark.parametrize("gap", ["lost", "no rows"])
def test_the_cover_bridges_from_where_the_target_was_lost_to_where_it_is_found(gap):
    rows = rows_of([(10, 10, 10, 10)] * 8 + [(130, 70, 10, 10)] * 4, lost=range(3, 8))
    masks = covered([row for row in rows if row.visible or gap == "lost"], 12)
    assert masks[3:8, 10:80, 10:140].all()
    assert not masks[[0, 1, 9, 10, 11], 40, 80].any()


def test_the_cover_stays_on_a_target_that_is_never_found_and_on_its_guess():
    masks = covered(rows_of([(10, 10, 20, 20)] * 2 + [(60, 10, 20, 20)] * 3, lost=range(2, 5)), 5)
    assert masks[2:, 2:38, 2:88].all()


@pytest.mark.parametrize("seed", range(20))
def test_every_row_is_covered_wherever_its_box_is(seed):
    rng = np.random.default_rng(seed)
    rows = []
    for name in "abc":
        boxes = np.hstack([rng.uniform(-30, 170, (6, 2)), 10 ** rng.uniform(-1, 2.5, (6, 2))])
        rows += rows_of(boxes, name, lost=np.flatnonzero(rng.random(6) < 0.4), first=rng.integers(3))
    masks = covered(rows, 8)
    for row in rows:
        left, top, right, bottom = np.maximum([row.x, row.y, row.x + row.w + 1, row.y + row.h + 1], 0).astype(
            int
        )
        assert masks[row.frame, top:bottom, left:right].all()
    for effect in ("blur", "pixelate"):
        hider, canvas = Hider(TrackTable(rows), effect, 0.2), Canvas(160, 96, Colours(1, 1, 1))
        canvas.y[:] = 77
        assert all((hider(canvas, frame).y == 77).all() for frame in range(8))


@pytest.mark.parametrize("effect", HIDING)
@pytest.mark.parametrize("side", [24, 96, 320])
def test_detail_is_gone_whatever_the_size(out, effect, side):
    """A pattern of 8 by 8 squares has about the detail of eyes and a mouth, or of a plate's letters."""
    frame = np.full((480, 480), 128, np.uint8)
    squares = np.kron(np.indices((8, 8)).sum(axis=0) % 2, np.ones((side // 8,) * 2))
    frame[80 : 80 + side, 80 : 80 + side] = 255 * squares
    render([frame], rows_of([(80, 80, side, side)]), out, effect)
    left = shown(out, (480, 480))[0, 80 : 80 + side, 80 : 80 + side, 1]
    assert abs(left[squares == 1].mean() - left[squares == 0].mean()) < 8


def test_nothing_but_picture_and_sound_is_carried_over(tmp_path, out):
    (words := tmp_path / "words.srt").write_text("1\n00:00:00,000 --> 00:00:00,500\nsecret\n")
    ffmpeg(PATTERN, "-frames:v 1", thumbnail := tmp_path / "thumbnail.jpg")
    ffmpeg(
        PATTERN,
        "-f lavfi -i sine=duration=0.8 -i",
        thumbnail,
        "-i",
        words,
        "-map 0 -map 0 -map 1 -map 2 -map 3 -c:v:2 copy -disposition:v:2 attached_pic -c:s mov_text",
        "-metadata location=+48.8577+002.2950/ -metadata title=secret",
        "-metadata creation_time=2020-02-02T02:02:02",
        "-metadata:s handler_name=secret",
        "-bsf:v:0 h264_metadata=sei_user_data=086f3693-b7b3-4f2c-9653-21492feee5b8+secret",
        source := tmp_path / "phone.mp4",
    )
    assert len(probe(source)["streams"]) == 5
    assert "48.8577" in json.dumps(probe(source))
    render(source, rows_of([(40, 30, 20, 20)] * FRAMES), out, "blur")
    facts = probe(out)
    assert [stream["codec_type"] for stream in facts["streams"]] == ["video", "audio"]
    assert not any(
        word in json.dumps(facts["streams"] + [facts["format"]["tags"]]) for word in ("48.8577", "2020-")
    )
    assert b"secret" not in out.read_bytes()


def test_the_notes_list_the_frames_to_check(clip, out):
    face = rows_of([(40, 30, 20, 20)] * FRAMES, "face", lost=range(4, 7))
    face[12] = face[12]._replace(confidence=0.1)
    plate = [row for row in rows_of([(90, 30, 20, 10)] * 16, "plate") if row.frame not in (8, 9)]
    notes = "\n".join(render(clip, face + plate, out, "fill").notes)
    for words in (
        "Only the given targets are hidden: face, plate",
        "face: lost in frames 4-6",
        "face: doubtful in frames 12",
        "but covered, in frames 8-9",
        "NOT covered, in frames 16-19",
    ):
        assert words in notes
    assert shown(out)[:, 30:50, 40:60].max() < 30


def test_frames_that_were_not_tracked_are_not_shown_unasked(clip, out):
    rows = rows_of([(40, 30, 20, 20)] * 10)
    with pytest.raises(FoldtrackError, match="only frames 0-9 of 0-19"):
        render(clip, rows, out, "blur")
    assert not out.exists()
    assert render(clip, rows, out, "blur", untracked="cut").frames == len(shown(out)) == 10
    assert render(clip, rows, out, "blur", untracked="keep").frames == len(shown(out)) == FRAMES
