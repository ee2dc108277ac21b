"""Turned boxes as labels, and After Effects' keyframes."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest

from foldtrack import FoldtrackError
from foldtrack.exporting import export
from foldtrack.formats.tracks import Row

FRAMES = [np.zeros((100, 200, 3), np.uint8)] * 3
ROWS = [
    Row(
        frame,
        frame / 25,
        "bar",
        80 - 10 * frame,
        45 - 2.5 * frame,
        40 + 20 * frame,
        10 + 5 * frame,
        1.0,
        True,
    )
    for frame in range(3)
]
for _row, _angle in zip(ROWS, (0.0, 450.0, -30.0), strict=True):
    _row.angle = _angle


def test_cvat_turns_clockwise_within_one_turn(tmp_path):
    export(ROWS, tmp_path / "a.xml", "cvat", source=FRAMES)
    boxes = [box.attrib for box in ElementTree.parse(tmp_path / "a.xml").iter("box")]
    assert [float(box.get("rotation", 0)) for box in boxes] == [0, 270, 30]
    assert [float(boxes[1][side]) for side in ("xtl", "ytl", "xbr", "ybr")] == [70, 42.5, 130, 57.5]


def test_yolo_gets_four_corners_and_the_others_the_bounds(tmp_path):
    assert "oriented" in export(ROWS, tmp_path / "y", "yolo", source=FRAMES).notes[-1]
    corners = np.loadtxt(tmp_path / "y/labels/train/frame_000001.txt")[1:].reshape(4, 2) * (200, 100)
    assert corners == pytest.approx(np.array([(92.5, 80), (92.5, 20), (107.5, 20), (107.5, 80)]))
    export(ROWS, tmp_path / "a.json", "coco", source=FRAMES)
    assert json.loads((tmp_path / "a.json").read_text())["annotations"][1]["bbox"] == [92.5, 20, 15, 60]
    export(ROWS, tmp_path / "a.txt", "mot")
    assert np.loadtxt(tmp_path / "a.txt", delimiter=",")[1, 2:6].tolist() == [93.5, 21, 15, 60]


def test_after_effects_gets_position_scale_and_clockwise_rotation(tmp_path):
    export(ROWS, tmp_path / "a.txt", "aftereffects", source=FRAMES)
    title, header, *blocks, end = (tmp_path / "a.txt").read_text().split("\n\n")
    assert (title, end.strip()) == ("Adobe After Effects 8.0 Keyframe Data", "End of Keyframe Data")
    assert header.startswith("\tUnits Per Second\t25\n\tSource Width\t200\n\tSource Height\t100\n")
    keys = {name: np.loadtxt(rest).tolist() for name, _, *rest in map(str.splitlines, blocks)}
    assert keys == {
        "Transform\tPosition": [[frame, 100, 50, 0] for frame in range(3)],
        "Transform\tScale": [[0, 100, 100, 100], [1, 150, 150, 100], [2, 200, 200, 100]],
        "Transform\tRotation": [[0, 0], [1, -450], [2, 30]],
    }
    with pytest.raises(FoldtrackError, match="--target with one of bar, b"):
        export([*ROWS, ROWS[0]._replace(id="b")], tmp_path / "a.txt", "aftereffects", source=FRAMES)
