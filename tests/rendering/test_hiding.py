import json
import struct

import numpy as np
import pytest

from foldtrack import FoldtrackError
from foldtrack.formats.track_table import TrackTable
from foldtrack.media.canvas import BLACK, Canvas, Colours
from foldtrack.rendering import HIDING, render
from foldtrack.rendering.hiding import Hider, Hiding
from tests.footage import add_to_sample_entry, atom, damaged, write_video
from tests.rendering.clips import FRAMES, PATTERN, ffmpeg, probe, rows_of, shown, with_states

STILL = rows_of([(50, 30, 20, 20)] * 12)


def covered(rows, frames, size=(160, 96), panorama=False, **options):
    """For each frame, the pixels that `fill` paints."""
    hider = Hider(TrackTable(rows), Hiding("fill", **options), panorama=panorama)
    canvas, masks = Canvas(*size, Colours(1, 1, 1)), []
    for frame in range(frames):
        canvas.y[:] = 200
        masks.append(hider(canvas, frame).y == BLACK)
    return np.array(masks)


def test_a_cover_has_a_margin_and_no_more():
    expected = np.zeros((96, 160), bool)
    expected[22:78, 42:98] = True
    assert (covered(rows_of([(50, 30, 40, 40)]), 1)[0] == expected).all()


@pytest.mark.parametrize("gap", ["lost", "no rows"])
def test_a_guess_bridges_from_where_the_target_was_lost_to_where_it_is_found(gap):
    rows = rows_of([(10, 10, 10, 10)] * 8 + [(130, 70, 10, 10)] * 4, lost=range(3, 8))
    masks = covered([row for row in rows if row.visible or gap == "lost"], 12, lost="guess")
    assert masks[3:8, 10:80, 10:140].all()
    assert not masks[[0, 1, 9, 10, 11], 40, 80].any()


def test_a_guess_stays_on_a_target_that_is_never_found_and_on_its_guess():
    masks = covered(
        rows_of([(10, 10, 20, 20)] * 2 + [(60, 10, 20, 20)] * 3, lost=range(2, 5)), 5, lost="guess"
    )
    assert masks[2:, 2:38, 2:88].all() and not masks[:, 90].any()


@pytest.mark.parametrize(
    ("states", "expected", "guessed"),
    [
        ("key lost lost seen check check seen hidden hidden seen seen seen", "oWWoWWoooooo", "oooooooooooo"),
        ("away away seen seen away away away check seen away - -", "..oo...Wo...", "..oo...oo..."),
        ("- away - - key seen away - - - key seen", "....oo....oo", "....oo....oo"),
        ("seen - - - seen - - - - - - seen", "oooooWWWWWWo", "oooooooooooo"),
        ("- - seen seen seen seen seen seen seen - - -", "WWoooooooWWW", "oooooooooooo"),
        ("seen - lost - seen - away - seen - check seen", "oWWWoW..oWWo", "oooooo..oooo"),
    ],
)
def test_what_each_state_hides(states, expected, guessed):
    """W is the whole picture, o the target, and a dot nothing. Another target has rows throughout."""
    rows = with_states(STILL, states) + rows_of([(140, 4, 8, 8)] * 12, "other")
    for lost, letters in (("whole", expected), ("guess", guessed)):
        masks = covered(rows, 12, lost=lost)
        found = ["W" if mask.all() else "o" if mask[30:50, 50:70].all() else "." for mask in masks]
        assert "".join(found) == letters
        assert not any(
            mask[:, :130].any() for mask, letter in zip(masks, letters, strict=True) if letter == "."
        )


def test_nothing_is_bridged_across_a_cut():
    rows = with_states(rows_of([(10, 10, 10, 10)] * 3 + [(130, 70, 10, 10)] * 2), "seen seen - seen seen")
    rows[2].cut = True
    assert [mask.mean() > 0.1 for mask in covered(rows, 5)] == [False, False, True, False, False]


def test_a_bridge_allows_for_a_bounce():
    rows = rows_of([(70, 80 - 12 * abs(frame - 4), 8, 8) for frame in range(9)])
    masks = covered(with_states(rows, "seen seen seen - - - seen seen seen"), 9)
    assert masks[4, 80:88, 70:78].all() and not masks[4].all()


def test_a_turned_box_is_covered():
    [row] = rows_of([(40, 44, 80, 8)])
    assert covered([row.having(angle=90.0)], 1)[0, 8:88, 76:84].all()


@pytest.mark.parametrize("margin", [0, 0.2])
def test_an_oval_holds_the_box_and_spares_the_corners(margin):
    [mask] = covered(rows_of([(51, 31, 40, 30)]), 1, shape="oval", margin=margin)
    rows, columns = np.nonzero(mask)
    assert mask[31:61, 51:91].all()
    assert mask.sum() / (np.ptp(rows) + 1) / (np.ptp(columns) + 1) == pytest.approx(np.pi / 4, abs=0.05)


def test_a_mask_covers_the_target_and_less_than_its_box_would(out):
    ys, xs = np.indices((240, 320))
    disc = np.hypot(xs - 160, ys - 120) < 60
    frame = np.where(disc[..., None], (220, 120, 90), (60, 160, 220)).astype(np.uint8)
    areas = {}
    for shape in ("box", "mask"):
        render([frame], rows_of([(100, 60, 120, 120)]), out, "fill", shape=shape, margin=0.1)
        black = shown(out, (320, 240))[0].max(axis=2) < 40
        assert black[disc].all()
        areas[shape] = black.sum()
    assert areas["mask"] < 0.9 * areas["box"]


@pytest.mark.parametrize(("box", "beyond"), [((150, 40, 30, 20), np.s_[:20]), ((0, 40, 10, 20), np.s_[140:])])
def test_a_target_on_the_seam_is_covered_on_both_sides(box, beyond):
    rows = rows_of([(box[0] // 1.2, 40, 30, 20), box])
    assert covered(rows, 2, panorama=True)[1, 40:60, beyond].all()
    assert not covered(rows, 2)[1, :, beyond].any()


def test_nothing_leaves_a_panorama_unless_it_is_marked_gone():
    rows = with_states(STILL[:6], "seen away away key away -")
    assert [mask.all() for mask in covered(rows, 5, panorama=True)] == [False, True, True, False, False]


@pytest.mark.parametrize("effect", ["fill", "follow"])
def test_360_video_stays_360_unless_it_is_cropped(tmp_path, out, effect):
    pose, layout = atom(b"prhd", struct.pack(">4i", 0, 90 << 16, -10 << 16, 0)), atom(b"equi", bytes(20))
    tag = atom(b"st3d", bytes(4) + b"\1") + atom(
        b"sv3d", atom(b"svhd", bytes(6)) + atom(b"proj", pose + layout)
    )
    source = add_to_sample_entry(write_video(tmp_path / "a.mp4", 5), tag)
    render(source, rows_of([(118, 50, 20, 20)] * 5), out, effect)
    given, written = (probe(path)["streams"][0].get("side_data_list") for path in (source, out))
    assert len(given) == 2 and written == (given if effect == "fill" else None)
    if effect == "fill":
        assert shown(out, (128, 96))[:, 50:70, :10].max() < 30


def test_a_frame_that_cannot_be_decoded_is_named_and_hidden_whole(tmp_path, out):
    source = damaged(write_video(tmp_path / "a.mov", 8, g="1"), [3])
    assert "These frames cannot be decoded: 3." in render(source, STILL[:8], out, "fill").notes
    assert np.flatnonzero(shown(out, (128, 96)).max(axis=(1, 2, 3)) < 30).tolist() == [3]


@pytest.mark.parametrize("seed", range(20))
def test_every_row_is_covered_wherever_its_box_is(seed):
    rng = np.random.default_rng(seed)
    rows = []
    for name in "abc":
        boxes = np.hstack([rng.uniform(-30, 170, (6, 2)), 10 ** rng.uniform(-1, 2.5, (6, 2))])
        rows += rows_of(boxes, name, lost=np.flatnonzero(rng.random(6) < 0.4), first=rng.integers(3))
    masks = covered(rows, 9, lost="guess", shape=["box", "oval"][seed % 2])
    for row in rows:
        left, top, right, bottom = np.maximum([row.x, row.y, row.x + row.w + 1, row.y + row.h + 1], 0).astype(
            int
        )
        assert masks[row.frame, top:bottom, left:right].all()
    for effect in ("blur", "pixelate"):
        hider, canvas = Hider(TrackTable(rows), Hiding(effect)), Canvas(160, 96, Colours(1, 1, 1))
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
        "The whole picture is hidden for 0.28 s (7 of 20 frames)",
        'A keyframe or a "gone" row there shortens that',
        "face: lost, not proven or without rows in frames 4-6",
        "face: doubtful in frames 12",
        "plate: lost, not proven or without rows in frames 16-19",
    ):
        assert words in notes
    assert shown(out)[:, 30:50, 40:60].max() < 30


def test_frames_that_were_not_tracked_are_not_shown_unasked(clip, out):
    rows = rows_of([(40, 30, 20, 20)] * 10)
    with pytest.raises(FoldtrackError, match="only frames 0-9 of 0-19"):
        render(clip, rows, out, "blur")
    assert not out.exists()
    assert render(clip, rows, out, "blur", untracked="cut").frames == len(shown(out)) == 10
    kept = render(clip, rows, out, "blur", untracked="keep")
    assert kept.frames == len(shown(out)) == FRAMES and "NOT covered: frames 10-19" in kept.notes[-2]
    assert render(clip, with_states(rows, "seen " * 9 + "away"), out, "blur").frames == FRAMES
