import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from foldtrack import FoldtrackError
from foldtrack.evaluation import evaluate, find_sequences
from foldtrack.evaluation.datasets.folders import facts
from foldtrack.evaluation.datasets.labels import read_labels
from tests.evaluation.footage import (
    Spotter,
    Still,
    moving_boxes,
    square_frame,
    write_images,
    write_labels,
    write_sequence,
)

ONE_BASED = np.array([1, 1, 0, 0])
BOX = [10, 20, 20, 16]


def write_numbered(folder, numbers, shown=(), name="{:04}.png"):
    """Images of which only those in `shown` have the target, so that a wrong range loses it."""
    folder.mkdir(parents=True)
    contents = []
    for box in ([np.nan] * 4, BOX):
        Image.fromarray(square_frame(np.array(box))[:40, :32]).save(file := io.BytesIO(), "PNG")
        contents.append(file.getvalue())
    for number in numbers:
        (folder / name.format(number)).write_bytes(contents[number in shown])


def spotted(folder):
    """The F-score on each sequence, which is 1 only if frames and labels line up exactly."""
    results = evaluate(folder, Spotter, workers=0)
    assert not results.problems
    return {name: scores.f_score for name, scores in results.only_set.scores["Spotter"].items()}


def only(folder, **choice):
    [sequence] = find_sequences(folder, **choice).sequences.values()
    return sequence


@pytest.mark.parametrize(
    ("name", "images", "labelled", "file_name"),
    [
        ("David", range(1, 771), range(300, 771), "{:04}.png"),
        ("Football1", range(1, 82), range(1, 75), "{:04}.png"),
        ("Freeman3", range(1, 475), range(1, 461), "{:04}.png"),
        ("Freeman4", range(1, 298), range(1, 284), "{:04}.png"),
        ("Diving", range(1, 232), range(1, 216), "{:04}.png"),
        ("BlurCar4", range(18, 398), range(18, 398), "{:05}.png"),
    ],
)
def test_otb_frame_ranges(tmp_path, name, images, labelled, file_name):
    write_numbered(tmp_path / name / "img", images, labelled, file_name)
    write_labels(tmp_path / name / "groundtruth_rect.txt", [BOX + ONE_BASED] * len(labelled), "\t")
    assert spotted(tmp_path) == {name: 1}


@pytest.mark.parametrize(("name", "labels"), [("mine", 30), ("mine", 33), ("Football1", 30), ("Deer", 71)])
def test_any_other_mismatch_gives_both_counts(tmp_path, name, labels):
    frames = 75 if name == "Deer" else 32
    write_numbered(tmp_path / name / "img", range(1, frames + 1))
    write_labels(tmp_path / name / "groundtruth_rect.txt", [BOX] * labels)
    [problem] = evaluate(tmp_path, Still, workers=0).problems
    assert f"{frames} frames but {labels} labels" in problem.message


def test_otb_targets_subsets_and_attributes(tmp_path):
    for name, count in [
        ("Jogging/{}.1", 307),
        ("Jogging/{}.2", 307),
        ("Human4/{}.1", 0),
        ("Human4/{}.2", 667),
    ]:
        labels = tmp_path / (name.format("groundtruth_rect") + ".txt")
        write_labels(labels, [BOX] * count, " ")
        (labels.parent / "img").mkdir(exist_ok=True)
    write_sequence(tmp_path / "Basketball", moving_boxes(3))  # Another set's, of the same name.

    def names(subset):
        return [name for _, name in find_sequences(tmp_path, subset=subset).sequences]

    assert names(None) == ["Basketball", "Human4-2", "Jogging-1", "Jogging-2"]
    assert names("OTB-2013") == ["Jogging-1", "Jogging-2"]
    assert names("tb50") == ["Human4-2"]
    assert names("TB-100") == ["Human4-2", "Jogging-1", "Jogging-2"]
    assert only(tmp_path, names=["jogging-2"]).attributes == ("OCC", "DEF", "OPR")
    assert only(tmp_path, names=["Bask*"]).attributes == ()
    subsets = [row["subsets"].split() for row in facts("otb.csv").values()]
    assert [sum(name in each for each in subsets) for name in ("otb2013", "tb50", "tb100")] == [51, 50, 100]


def test_rows_without_area_are_absences(tmp_path):
    write_labels(tmp_path / "labels.txt", [[5, 6, 7, 8], [np.nan] * 4, [0, 0, 0, 0]])
    assert_array_equal(read_labels(tmp_path / "labels.txt", 1), [[4, 5, 7, 8], [np.nan] * 4, [np.nan] * 4])


@pytest.mark.parametrize(
    "text",
    [
        "My clip\n\nH;W;Y;X;note\n8;7,5;6;5;fine\nNaN;NaN;NaN;NaN;gone\n",
        "frame,left,top,width,height\r\n1,5,6,7.5,8\r\n2,,,,\r\n",
        "\ufeff5 6  7.5 8\nnan nan nan nan\n\n",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
    assert_array_equal(read_labels(tmp_path / "labels.csv", 0), [[5, 6, 7.5, 8], [np.nan] * 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [("x1,y1,x2,y2\n1,2,3,4", "column x2"), ("frame,x,y,w,h\n2,1,2,3,4\n1,1,2,3,4", "frame 1 follows 2")],
)
def test_labels_that_would_be_misread_are_refused(tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(FoldtrackError, match=message):
        read_labels(tmp_path / "labels.csv", 0)


def test_vot_polygons_masks_and_absences(tmp_path):
    (tmp_path / "a" / "color").mkdir(parents=True)
    (tmp_path / "a" / "groundtruth.txt").write_text(
        "10,0,20,10,10,20,0,10\n1,2,3,4\n0\nm5,6,2,3,0,6\nm0,0,0,0,0\n"
    )
    side = 200**0.5
    expected = [
        [10 - side / 2, 10 - side / 2, side, side],
        [1, 2, 3, 4],
        [np.nan] * 4,
        [5, 6, 2, 3],
        [np.nan] * 4,
    ]
    assert_allclose(only(tmp_path).truth, expected)
    assert only(tmp_path).source.name == "color"


def test_got10k(tmp_path):
    folder, boxes = tmp_path / "val" / "GOT-10k_Val_000001", moving_boxes(4)
    write_labels(folder / "groundtruth.txt", boxes)
    write_labels(folder / "absence.label", [[0], [1], [0], [0]])
    write_labels(folder / "cover.label", [[8], [0], [0], [8]])
    boxes[1:3] = np.nan
    write_images(folder, map(square_frame, boxes), name="{:08}.png")
    assert spotted(tmp_path) == {folder.name: 1}


def test_withheld_labels_are_named(tmp_path):
    write_images(tmp_path, map(square_frame, moving_boxes(3)))
    write_labels(tmp_path / "groundtruth.txt", [BOX])
    assert "test split" in evaluate(tmp_path, Still, workers=0).problems[0].message


def test_lasot_is_one_set_with_a_list_of_names(tmp_path):
    for name in ("cat-1", "cat-2", "dog-1"):
        folder, boxes = tmp_path / "LaSOT" / name[:3] / name, moving_boxes(4)
        write_labels(folder / "groundtruth.txt", boxes + ONE_BASED)
        write_labels(folder / "full_occlusion.txt", [[0, 1, 0, 0]])
        write_labels(folder / "out_of_view.txt", [[0, 0, 0, 1]])
        boxes[1::2] = np.nan
        write_images(folder / "img", map(square_frame, boxes))
    assert spotted(tmp_path / "LaSOT") == {"cat-1": 1, "cat-2": 1, "dog-1": 1}
    (tmp_path / "testing_set.txt").write_text("cat-2\r\n\r\n")
    assert only(tmp_path, subset=str(tmp_path / "testing_set.txt")).name == "cat-2"


@pytest.mark.parametrize(("kind", "part"), [("UAV123", range(577, 1262)), ("UAV123_10fps", range(193, 422))])
def test_uav123_parts(tmp_path, kind, part):
    write_numbered(tmp_path / "data_seq" / kind / "truck4", range(1, part.stop), part[:-1], "{:06}.png")
    write_labels(
        tmp_path / "anno" / kind / "truck4_2.txt", [BOX + ONE_BASED] * (len(part) - 1) + [[np.nan] * 4]
    )
    write_labels(tmp_path / "anno" / kind / "att" / "truck4_2.txt", [[0] * 12])
    assert spotted(tmp_path) == {"truck4_2": 1}


@pytest.mark.parametrize(
    ("kind", "auc", "precision"), [("OTB", 0.952, 1), ("LaSOT", 0.762, 0.8), ("UAV", 0.762, 1)]
)
def test_each_benchmark_counts_absences_in_its_own_way(tmp_path, kind, auc, precision):
    boxes = moving_boxes(10)
    boxes[4:6] = np.nan
    frames, labels = {
        "OTB": ("a/img", "a/groundtruth_rect.txt"),
        "LaSOT": ("a/img", "a/groundtruth.txt"),
        "UAV": ("data_seq/UAV123/a", "anno/UAV123/a.txt"),
    }[kind]
    write_images(tmp_path / frames, map(square_frame, boxes))
    write_labels(tmp_path / labels, boxes + ONE_BASED)
    if kind == "LaSOT":
        write_labels(tmp_path / "a/out_of_view.txt", [np.isnan(boxes[:, 0])])
    scores = evaluate(tmp_path, Spotter, workers=0).only_set.mean("Spotter")
    assert (scores.auc, scores.precision, scores.normalised_precision) == pytest.approx(
        (auc, precision, precision), abs=5e-4
    )


def test_davis_has_a_sequence_for_each_object(tmp_path):
    masks = tmp_path / "Annotations" / "480p" / "pair"
    masks.mkdir(parents=True)
    for index in range(2):
        mask = np.zeros((40, 50), np.uint8)
        mask[2:6, 3:10], mask[30:, 40:], mask[0, 0] = 1, 2 * (index == 0), 255
        image = Image.fromarray(mask)
        image.putpalette(list(range(256)) * 3)
        image.save(masks / f"{index:05}.png")
    (tmp_path / "JPEGImages" / "480p" / "pair").mkdir(parents=True)
    assert_array_equal(only(tmp_path, names=["pair-1"]).truth, [[3, 2, 7, 4]] * 2)
    assert_array_equal(only(tmp_path, names=["pair-2"]).truth, [[40, 30, 10, 10], [np.nan] * 4])


def test_a_video_with_a_label_file(tmp_path):
    first, *others = (Image.fromarray(square_frame(box)) for box in moving_boxes(5))
    first.save(tmp_path / "clip.gif", save_all=True, append_images=others, duration=40)
    write_labels(tmp_path / "clip.csv", moving_boxes(5) + ONE_BASED, ";")
    assert spotted(tmp_path) == spotted(tmp_path / "clip.gif") == {"clip": 1}


def test_a_folder_of_sets(tmp_path):
    for name in ("a/one", "a/two", "more/b/one"):
        write_sequence(tmp_path / name, moving_boxes(2))
    (tmp_path / "a" / "two" / "groundtruth_rect.txt").write_text("1,2,3\n")
    (tmp_path / "papers" / "old").mkdir(parents=True)
    (tmp_path / "more" / "loop").symlink_to(tmp_path)
    found = find_sequences(tmp_path)
    assert list(found.sequences) == [("a", "one"), ("more/b", "one")]
    assert "has 3 numbers" in found.unreadable["a", "two"]
    assert found.skipped == ["more/loop", "papers"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"names": ["nobody"]}, "such as gap"),
        ({"subset": "tb51"}, "no subset"),
        ({"subset": "tb50"}, "none of"),
    ],
)
def test_an_empty_choice_is_an_error(benchmark, choice, message):
    with pytest.raises(FoldtrackError, match=message):
        find_sequences(benchmark, **choice)


def test_published_layouts(shared_data):
    found = find_sequences(shared_data)
    assert not found.unreadable
    assert {"crowd", "media"} <= set(found.skipped)
    sequences = found.sequences
    assert_array_equal(sequences["layouts/otb", "Crossing"].truth, sequences["otb", "Crossing"].truth)
    masks = sequences["layouts/davis", "bmx-bumps"].truth
    assert_array_equal(masks, sequences["deformable", "bmx-bumps"].truth[: len(masks)])
    assert_allclose(sequences["layouts/vot", "ball"].truth[0], [200.35, 113.74, 45.13, 45.58])


def test_the_mrct_authors_boxes_get_their_known_scores(shared_data):
    mean = evaluate(shared_data / "otb", shared_data / "mrct-as-authors").only_set.mean("mrct-as-authors")
    assert (mean.sequences, round(mean.precision, 3), round(mean.auc, 3)) == (28, 0.825, 0.578)
