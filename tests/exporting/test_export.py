import json
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from PIL import Image

from foldtrack import FoldtrackError
from foldtrack.cli import run
from foldtrack.exporting import SUFFIXES, export
from foldtrack.exporting.labels import class_of
from foldtrack.formats.tracks import write_tracks
from tests.footage import damaged, write_video
from tests.rendering.clips import rows_of, with_states

FRAMES = [np.full((60, 80, 3), 20 * frame, np.uint8) for frame in range(10)]
ODD = "=a<b>&\"c', ../é: #"
ROWS = [
    *rows_of([(10.25 + frame, 20.5, 12, 8.75) for frame in range(1, 9)], "car1", lost=(3, 4), first=1),
    *(row for row in rows_of([(70, -4, 20, 14)] * 6, "car_2", first=2) if row.frame != 5),
    *rows_of([(5, 6, 7, 8)] * 2, f"{ODD}x7", first=7),
]
NUMBERS = {"car1": 1, "car_2": 2, f"{ODD}x7": 3}


@pytest.fixture(scope="module")
def readings(tmp_path_factory, read_by_others):
    folder = tmp_path_factory.mktemp("exports")
    for format in ("mot", "cvat", "coco", "yolo"):
        export(ROWS, folder / (format + SUFFIXES[format]), format, source=FRAMES)
        export(ROWS, folder / format, format, source=FRAMES, images=True)
    return read_by_others("boxes", folder)


@pytest.mark.parametrize(
    ("reading", "images"),
    [
        ("mot file, motmetrics", None),
        ("mot folder, motmetrics", None),
        ("mot folder, datumaro", 9),
        ("cvat file, datumaro", 0),
        ("cvat folder, datumaro", 9),
        ("coco file, pycocotools", None),
        ("coco folder, datumaro", 8),
        ("yolo folder, supervision", 8),
    ],
)
def test_other_readers_find_the_visible_rows(readings, reading, images):
    found = sorted(readings[reading]["boxes"], key=lambda box: (box[0], box[3]))
    expected = sorted((row for row in ROWS if row.visible), key=lambda row: (row.frame, row.x))
    assert [box[0] for box in found] == [row.frame for row in expected]
    for (_, name, track, *box), row in zip(found, expected, strict=True):
        clipped = row.id == "car_2" and not reading.startswith("mot")
        # Datumaro leaves MOT's pixels 1-based.
        shift = np.array([1, 1, 0, 0]) * (reading == "mot folder, datumaro")
        assert box - shift == pytest.approx((70, 0, 10, 10) if clipped else row.box, abs=0.002)
        own_class = "object" if reading.startswith("mot") else "car" if "car" in row.id else f"{ODD}x"
        assert name == (None if "motmetrics" in reading else own_class)
        assert track == (None if "yolo" in reading else NUMBERS[row.id] - reading.startswith("cvat"))
    assert readings[reading].get("images") == images


def test_trackeval_scores_every_target(readings):
    assert readings["trackeval"] == [3, 13, 13]


def test_a_hidden_target_is_occluded_where_the_format_can_say_so(tmp_path):
    rows = with_states(rows_of([(1, 2, 30, 40)] * 5), "seen hidden lost away check")
    for format in ("mot", "cvat", "coco", "yolo"):
        export(rows, tmp_path / format, format, source=FRAMES, images=True)
    truth = np.loadtxt(tmp_path / "mot/gt/gt.txt", delimiter=",")
    assert truth[:, [0, -1]].tolist() == [[1, 1], [2, 0], [5, 1]]
    boxes = ElementTree.parse(tmp_path / "cvat/annotations.xml").findall("track/box[@outside='0']")
    assert [box.get("frame") + box.get("occluded") for box in boxes] == ["00", "11", "40"]
    found = json.loads((tmp_path / "coco/annotations/instances_default.json").read_text())["annotations"]
    assert [(each["image_id"], each["attributes"]["occluded"]) for each in found] == [(1, 0), (2, 1), (5, 0)]
    assert all(each["attributes"]["keyframe"] and not each["attributes"]["outside"] for each in found)
    assert [bool(path.read_text()) for path in sorted(tmp_path.glob("yolo/labels/train/*"))] == [
        1,
        0,
        0,
        0,
        1,
    ]


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize("masks", [False, True])
def test_a_frame_that_cannot_be_decoded_is_named_and_left_out(tmp_path, images, masks):
    video = damaged(write_video(tmp_path / "a.mov", 8, g="1"), [3, 4])
    rows = rows_of([(40, 40, 30, 30)] * 8)
    outcome = export(rows, tmp_path / "set", "yolo", source=video, images=images, masks=masks)
    assert "These frames cannot be decoded: 3-4." in outcome.notes
    numbers = sorted(int(path.stem[6:]) for path in tmp_path.glob("set/*/train/*"))
    assert numbers == sorted([0, 1, 2, 5, 6, 7] * (1 + images))


def test_where_images_are_counted_such_a_frame_is_black_and_has_no_label(tmp_path):
    video = damaged(write_video(tmp_path / "a.mov", 5, g="1"), [3])
    export(rows_of([(40, 40, 30, 30)] * 5), tmp_path / "set", "mot", source=video, images=True)
    assert np.loadtxt(tmp_path / "set/gt/gt.txt", delimiter=",")[:, 0].tolist() == [1, 2, 3, 5]
    assert not np.asarray(Image.open(tmp_path / "set/img1/000004.jpg")).any()


def test_a_cvat_track_goes_outside_at_each_gap_and_after_its_end(readings):
    outside = sorted((box[2], box[0]) for box in readings["cvat file, datumaro"]["outside"])
    assert outside == [(0, 3), (0, 9), (1, 5), (1, 8), (2, 9)]


def test_no_cvat_box_follows_the_last_frame(tmp_path):
    export(rows_of([(1, 2, 3, 4)] * 10, ODD), tmp_path / "a.xml", "cvat", source=FRAMES)
    boxes = ElementTree.parse(tmp_path / "a.xml").findall("track/box")
    assert [(box.get("frame"), box.get("outside")) for box in boxes] == [(str(n), "0") for n in range(10)]
    assert boxes[0].findtext("attribute") == ODD


def test_mot_keeps_ids_that_are_numbers_and_needs_no_source(tmp_path):
    write_tracks(tracks := tmp_path / "tracks.csv", rows_of([(0, 2.5, 3, 4)], "17"))
    assert run(["export", str(tracks), "--format", "mot", "-o", str(tmp_path / "mot.txt")]) == 0
    assert (tmp_path / "mot.txt").read_text() == "1,17,1.000,3.500,3.000,4.000,0.9000,-1,-1,-1\n"


def test_classes():
    assert [*map(class_of, ["car1", "Car 12", "plate_3", "7", "r2d2 unit"])] == [
        "car",
        "Car",
        "plate",
        "object",
        "r2d2 unit",
    ]


def test_each_image_is_its_own_frame(tmp_path):
    calls = []
    export(ROWS, tmp_path, "yolo", source=FRAMES, images=True, progress=lambda *call: calls.append(call))
    levels = {path.stem: np.asarray(Image.open(path)).mean() for path in tmp_path.glob("images/train/*")}
    assert levels == pytest.approx({f"frame_{frame:06d}": 20 * frame for frame in range(1, 9)}, abs=1)
    assert calls == [(done, 8) for done in range(1, 9)]


def test_labels_for_a_folder_of_images_carry_their_names(tmp_path):
    for name in ("shot 2.PNG", "shot 10.png"):
        Image.fromarray(FRAMES[0]).save(tmp_path / name)
    export(rows_of([(20, 15, 40, 30)] * 2, lost=[0]), tmp_path / "yolo", "yolo", source=tmp_path)
    labels = {path.name: path.read_text().split() for path in tmp_path.glob("yolo/labels/train/*")}
    assert labels == {"shot 2.txt": [], "shot 10.txt": ["0", *["0.5000000"] * 4]}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_new_export_leaves_no_stale_labels(tmp_path):
    export(ROWS, tmp_path / "set", "yolo", source=FRAMES)
    (tmp_path / "set/labels/train.cache").write_text("as Ultralytics leaves it")
    export(ROWS[:2], tmp_path / "set", "yolo", source=FRAMES)
    assert len(list(tmp_path.rglob("*.txt"))) == 2


@pytest.mark.parametrize("name", ["notes.md", "labels/train/frame_000001.txt"])
def test_a_folder_with_someones_work_is_not_replaced(tmp_path, name):
    export(ROWS, tmp_path, "yolo", source=FRAMES)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(FoldtrackError, match=name):
        export(ROWS, tmp_path, "yolo", source=FRAMES)
    assert contents(tmp_path) == before


def test_the_folder_of_a_killed_export_is_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr("foldtrack.files.SETTLED_SECONDS", -1)
    with monkeypatch.context() as killed:
        killed.setattr("shutil.rmtree", lambda *_, **__: None)
        export(ROWS, tmp_path / "set", "yolo", source=FRAMES)
    assert len(list(tmp_path.iterdir())) == 2
    export(ROWS, tmp_path / "set", "yolo", source=FRAMES)
    assert list(tmp_path.iterdir()) == [tmp_path / "set"]


def test_no_export_replaces_its_input(tmp_path):
    write_tracks(tracks := tmp_path / "tracks.csv", ROWS)
    export(ROWS, tmp_path / "set", "cvat", source=FRAMES, images=True)
    before = contents(tmp_path)
    with pytest.raises(FoldtrackError, match="would replace"):
        export(tracks, tracks, "mot")
    with pytest.raises(FoldtrackError, match="would replace"):
        export(tracks, tmp_path / "set", "yolo", source=tmp_path / "set" / "images")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("images", [False, True])
def test_an_interrupted_export_leaves_the_earlier_one(tmp_path, images):
    def interrupt(*_):
        raise KeyboardInterrupt

    export(ROWS[:3], tmp_path / "out", "coco", source=FRAMES, images=images)
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        export(ROWS, tmp_path / "out", "coco", source=FRAMES, images=images, progress=interrupt)
    assert contents(tmp_path) == before
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("rows", "source", "words"),
    [
        (ROWS, None, "--source"),
        (ROWS, FRAMES[:5], "the last frame is 4"),
        (ROWS, iter(FRAMES), "only be read once"),
        (ROWS * 2, FRAMES, "two rows"),
        (rows_of([(1, np.nan, 3, 4)]), FRAMES, "out of range"),
    ],
)
def test_refusals(tmp_path, rows, source, words):
    with pytest.raises(FoldtrackError, match=words):
        export(rows, tmp_path / "out", "coco", source=source)
    assert not contents(tmp_path)
