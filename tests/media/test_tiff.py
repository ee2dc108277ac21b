import numpy as np
import pytest
import tifffile
from PIL import Image

from foldtrack import FoldtrackError
from foldtrack.media.source import open_source

PLANES = np.random.default_rng(0).integers(0, 4000, (6, 3, 2, 20, 30), np.uint16)
"""Time, slice, channel, row, column."""

WRITERS = {
    "ImageJ": {"imagej": True, "metadata": {"axes": "TZCYX", "finterval": 250, "tunit": "ms"}},
    "ImageJ, one directory": {
        "imagej": True,
        "truncate": True,
        "byteorder": ">",
        "metadata": {"axes": "TZCYX", "finterval": 0.25},
    },
    "OME": {"ome": True, "compression": "zlib", "metadata": {"axes": "TZCYX", "TimeIncrement": 0.25}},
}


def pixels(source):
    return [picture.pixels for picture in open_source(source).frames()]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_hyperstack_is_read_along_its_time_axis(tmp_path, writer):
    tifffile.imwrite(path := tmp_path / "a.tif", PLANES, **WRITERS[writer])
    np.testing.assert_array_equal(pixels(path), PLANES[:, :, 0].max(axis=1))
    np.testing.assert_array_equal(pixels(f"{path}:channel=2,slice=3"), PLANES[:, 2, 1])
    assert (open_source(path).rate, open_source(path).picture(5).time) == (4, 1.25)
    assert open_source(path, rate=10).picture(5).time == 0.5


def test_any_order_of_axes_and_each_planes_own_time(tmp_path):
    times = [3, 3.5, 4.5, 5, 9, 10]
    metadata = {"axes": "CZTYX", "Plane": {"DeltaT": times * 6}}
    tifffile.imwrite(path := tmp_path / "a.ome.tif", PLANES.swapaxes(0, 2), metadata=metadata)
    np.testing.assert_array_equal(pixels(f"{path}:channel=2"), PLANES[:, :, 1].max(axis=1))
    assert open_source(path).times() == [time - 3 for time in times]


def test_a_series_can_be_chosen(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.ome.tif") as file:
        for channel in range(2):
            file.write(PLANES[:, 0, channel], metadata={"axes": "TYX"})
    np.testing.assert_array_equal(pixels(f"{path}:series=2"), PLANES[:, 0, 1])


def test_slices_without_a_time_axis_are_frames(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PLANES[:, 0], imagej=True, metadata={"axes": "ZCYX"})
    np.testing.assert_array_equal(pixels(tmp_path / "a.tif"), PLANES[:, 0, 0])


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "f8"])
def test_pages_that_were_appended_are_frames(tmp_path, dtype):
    frames = (PLANES[:, 0, 0] % 200).astype(dtype)
    for frame in frames:
        tifffile.imwrite(tmp_path / "a.tif", frame, append=True)
    np.testing.assert_array_equal(pixels(tmp_path / "a.tif"), frames)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "CMYK", "1"])
@pytest.mark.parametrize("compression", [None, "tiff_lzw", "packbits"])
def test_any_kind_of_page_looks_as_in_pillow(tmp_path, mode, compression):
    first, *rest = images = [
        Image.fromarray(np.dstack(frame[:, 0] // 16).astype(np.uint8)).convert(mode) for frame in PLANES
    ]
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression=compression)
    shown = [picture.rgb() for picture in open_source(tmp_path / "a.tif").frames_backward(0, 6)]
    np.testing.assert_array_equal(shown[::-1], [image.convert("RGB") for image in images])


@pytest.mark.parametrize("writer", WRITERS)
def test_a_hyperstack_that_is_cut_short_is_an_error(tmp_path, writer):
    tifffile.imwrite(path := tmp_path / "a.tif", PLANES, **WRITERS[writer])
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(FoldtrackError, match=r"fewer images|damaged"):
        pixels(path)


@pytest.mark.parametrize(("choice", "words"), [("channel=3", "give 1 to 2"), ("colour=1", "give channel=N")])
def test_a_wrong_choice_is_named(tmp_path, choice, words):
    tifffile.imwrite(path := tmp_path / "a.tif", PLANES, **WRITERS["ImageJ"])
    with pytest.raises(FoldtrackError, match=words):
        open_source(f"{path}:{choice}")
