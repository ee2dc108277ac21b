import json

import numpy as np
import pytest
from PIL import Image

from foldtrack import Box, FoldtrackError
from foldtrack.cli import run
from foldtrack.exporting import export
from foldtrack.exporting.polygons import area, joined, polygons
from foldtrack.formats.tracks import write_tracks
from foldtrack.mask import Mask
from tests.rendering.clips import rows_of
from tests.shapes import FRAMES, GOOD, HEIGHT, LENGTH, ROWS, WIDTH, iou, mask_of


@pytest.fixture(scope="module")
def readings(tmp_path_factory, read_by_others):
    folder = tmp_path_factory.mktemp("masks")
    export(ROWS, folder / "coco.json", "coco", source=FRAMES, masks=True)
    export(ROWS, folder / "yolo", "yolo", source=FRAMES, masks=True, images=True)
    export(ROWS, folder / "davis", "davis", source=FRAMES)
    (folder / "truth/sequence").mkdir(parents=True)
    for frame in range(LENGTH):
        numbers = np.uint8(mask_of("diamond", frame) + 2 * mask_of("cross", frame))
        Image.fromarray(numbers).save(folder / f"truth/sequence/{frame:05d}.png")
    return read_by_others("masks", folder)


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_other_readers_draw_the_true_shapes(readings, format):
    assert sorted((frame, name) for frame, name, _ in readings[format]) == sorted(
        (r.frame, r.id) for r in ROWS
    )
    for frame, name, places in readings[format]:
        assert iou(np.isin(np.arange(WIDTH * HEIGHT), places), mask_of(name, frame).ravel()) > GOOD


def test_a_coco_area_is_the_masks(readings):
    assert readings["coco areas"] == pytest.approx([len(places) for *_, places in readings["coco"]], rel=0.02)


def test_a_davis_scorer_finds_each_object(readings):
    assert readings["davis J"].keys() == {"1", "2"} and min(readings["davis J"].values()) > GOOD


def test_davis_has_its_palette_and_leaves_a_lost_target_out(tmp_path, capsys):
    for frame, pixels in enumerate(FRAMES):
        (tmp_path / "my shots").mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / f"my shots/shot{frame}.png")
    write_tracks(
        tmp_path / "tracks.csv", [row._replace(visible=(row.frame, row.id) != (2, "cross")) for row in ROWS]
    )
    arguments = [tmp_path / "tracks.csv", "--source", tmp_path / "my shots", "-o", tmp_path / "out"]
    assert run(["export", "--format", "davis", *map(str, arguments)]) == 0
    assert "1 is diamond, 2 is cross" in capsys.readouterr().err
    images = [Image.open(tmp_path / f"out/Annotations/480p/my_shots/shot{frame}.png") for frame in (1, 2, 3)]
    assert [np.unique(image).tolist() for image in images] == [[0, 1, 2], [0, 1], [0, 1, 2]]
    assert images[0].getpalette()[:12] == [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]


def test_every_visible_box_in_the_frame_gets_an_outline_inside_it(tmp_path):
    boxes = [
        (0, 0, 0.01, 0.01),
        (-1e6, -1e6, 3e6, 3e6),
        (-5, -5, 6, 6),
        (1e8, 1, 2, 2),
        (239.5, 0, 9, 160),
        (-9, 5, 9, 9),
    ]
    export(rows_of(boxes), tmp_path / "davis", "davis", source=FRAMES)
    export(rows_of(boxes), tmp_path / "yolo", "yolo", source=FRAMES, masks=True)
    export(rows_of(boxes), tmp_path / "a.json", "coco", source=FRAMES, masks=True)
    found = json.loads((tmp_path / "a.json").read_text())["annotations"]
    assert {2, 3, 5} <= {each["image_id"] for each in found} <= {1, 2, 3, 5}
    for each in found:
        points, box = np.concatenate(each["segmentation"]).reshape(-1, 2), np.array(each["bbox"])
        assert (
            len(points) >= 3 and (points > box[:2] - 0.01).all() and (points < box[:2] + box[2:] + 0.01).all()
        )


def test_holes_and_separate_pieces_keep_their_area():
    shares = np.zeros((32, 32), np.float32)
    shares[2:18, 2:18], shares[6:14, 6:14], shares[22:30, 22:30] = 1, 0, 1
    region = Box(-0.5, -0.5, 32, 32)
    pieces = polygons(Mask(shares, region, region), [0, 0, 31, 31])
    assert sorted(map(area, pieces)) == pytest.approx([64, 256 - 64], abs=1)
    assert area(joined(pieces)) == pytest.approx(256, abs=1)


def test_refusals(tmp_path):
    with pytest.raises(FoldtrackError, match="without masks"):
        export(ROWS, tmp_path / "out", "cvat", source=FRAMES, masks=True)
    with pytest.raises(FoldtrackError, match="at most 254"):
        export([ROWS[0]._replace(id=f"a{n}") for n in range(255)], tmp_path / "out", "davis", source=FRAMES)
    assert not list(tmp_path.iterdir())
