"""J, for trackers and data sets that have masks."""

import math

import numpy as np
import pytest
from PIL import Image

from foldtrack.cli import run
from foldtrack.evaluation import evaluate
from foldtrack.exporting import export
from tests import shapes
from tests.evaluation.footage import Spotter, moving_boxes, square_frame, write_images, write_sequence

BOXES = moving_boxes(5)


class Masker(Spotter):
    def mask(self):
        return square_frame(np.array(self.box) + np.array([4, 0, 0, 0]))[..., 0] > 0


def write_masks(folder, boxes):
    write_images(folder / "masks/square", (square_frame(box)[..., 0] for box in boxes))


@pytest.mark.parametrize("home", ["set", "."])
def test_j_is_the_mean_iou_and_follows_changed_labels(tmp_path, home):
    def j(tracker):
        results = evaluate(tmp_path / "set", {"t": tracker}, store=tmp_path / "store", workers=0)
        return results.only_set.mean("t").mask_j

    write_sequence(tmp_path / "set/square", BOXES)
    assert math.isnan(j(Masker))
    write_masks(tmp_path / home, BOXES)
    assert j(Masker) == j(Masker) == pytest.approx(16 / 24) and math.isnan(j(Spotter))
    write_masks(tmp_path / home, BOXES + np.array([4, 0, 0, 0]))
    assert j(Masker) == 1


def test_masks_of_another_size_are_named(tmp_path):
    write_sequence(tmp_path / "square", BOXES)
    write_images(tmp_path / "masks/square", [np.zeros((8, 8), np.uint8)] * len(BOXES))
    [problem] = evaluate(tmp_path, {"t": Masker}, workers=0).problems
    assert "0002.png is not 112x80" in str(problem)


def test_the_command_gives_j_for_each_davis_object(tmp_path, capsys):
    export(shapes.ROWS, tmp_path / "set", "davis", source=shapes.FRAMES, images=True)
    assert len(np.unique(Image.open(tmp_path / "set/Annotations/480p/sequence/00000.png"))) == 3
    assert run(["eval", str(tmp_path / "set"), "--workers", "0"]) == 0
    assert "mask J" in capsys.readouterr().out
    scores = evaluate(tmp_path / "set", "default", workers=0).only_set.scores["default"]
    assert len(scores) == 2 and all(each.mask_j > shapes.GOOD for each in scores.values())
