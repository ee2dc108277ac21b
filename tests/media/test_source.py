import numpy as np
import pytest
from PIL import Image

from foldtrack import FoldtrackError
from foldtrack.media.source import open_source
from tests.footage import ffmpeg, needs_ffmpeg, number_of, numbered


def numbers(pictures):
    return [number_of(picture.pixels) for picture in pictures]


@pytest.fixture
def folder(tmp_path):
    for index in range(12):
        Image.fromarray(numbered(index)).save(tmp_path / f"shot{index}.{['png', 'JPG', 'Tif'][index % 3]}")
    for junk in ("Thumbs.db", "._0001.jpg", "labels.txt"):
        (tmp_path / junk).write_text("junk")
    return tmp_path


def test_a_folder_is_read_as_people_number_it(folder):
    source = open_source(folder, rate=10)
    assert numbers(source.frames()) == list(range(12))
    assert numbers(source.frames_backward(8, 11)) == [10, 9, 8]
    assert source.picture(11).time == pytest.approx(1.1)


def test_globs_and_lists_choose_files(folder):
    assert numbers(open_source(str(folder / "*.JPG")).frames()) == [1, 4, 7, 10]
    assert numbers(open_source([folder / "shot3.png", folder / "shot0.png"]).frames()) == [3, 0]
    assert numbers(open_source(iter([folder / "shot3.png"])).frames()) == [3]


def test_a_bad_image_is_named(folder):
    Image.new("RGB", (5, 6)).save(folder / "shot3.png")
    with pytest.raises(FoldtrackError, match=r"shot3\.png is 5x6, but the first is 128x96"):
        list(open_source(folder).frames())
    (folder / "shot1.JPG").write_bytes((folder / "shot1.JPG").read_bytes()[:700])
    with pytest.raises(FoldtrackError, match=r"shot1\.JPG is damaged"):
        list(open_source(folder).frames())


@pytest.mark.parametrize("dtype", ["<u2", ">u2", "f4"])
def test_a_deep_stack_keeps_its_values(tmp_path, dtype):
    pages = [(numbered(index)[..., 0] * 16.0 + 100).astype(dtype) for index in range(1, 5)]
    first, *rest = map(Image.fromarray, pages)
    first.save(tmp_path / "stack.TIF", save_all=True, append_images=rest)
    source = open_source(tmp_path / "stack.TIF")
    np.testing.assert_array_equal([picture.pixels for picture in source.frames_backward(0, 4)], pages[::-1])
    np.testing.assert_array_equal(source.picture(2).rgb(), numbered(3))


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_a_stack_cut_short_is_an_error(tmp_path):
    first, *rest = (Image.fromarray(numbered(index)) for index in range(6))
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:130_000])
    pictures = []
    with pytest.raises(FoldtrackError, match="damaged"):
        pictures.extend(open_source(tmp_path / "a.tif").frames())
    assert numbers(pictures) == [0, 1, 2]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_orientation_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(numbered(77))).save(tmp_path / f"a.{suffix}", exif=exif)
    source = open_source(tmp_path / f"a.{suffix}")
    assert (source.width, source.height, numbers(source.frames())) == (128, 96, [77])


def test_a_huge_frame_is_refused_before_it_is_read(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 9000 8000 255\n")
    with pytest.raises(FoldtrackError, match="9000x8000, over the limit"):
        open_source(tmp_path / "a.pgm")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "no frames"),
        (numbered(0), "one frame"),
        (0, "no source"),
        ([None], "failed read"),
        ("", "no file"),
    ],
)
def test_what_is_no_source_is_refused(source, message):
    with pytest.raises(FoldtrackError, match=message):
        open_source(source)


def test_a_frame_without_values_counts_as_damaged():
    frames = np.ones((3, 20, 20))
    frames[1], frames[2, :10] = np.nan, np.nan
    assert [picture.damaged for picture in open_source(frames).frames()] == [False, True, False]


def test_real_images(shared_data):
    stack = open_source(shared_data / "media" / "stuck_16bit.tif")
    assert [(picture.pixels.shape, picture.pixels.dtype) for picture in stack.frames()] == [
        ((512, 512), "u2")
    ] * 5
    turned, upright = (
        open_source(shared_data / f"media/exif_orientation_{n}.jpg").picture(0) for n in (6, 1)
    )
    assert upright.rgb().shape == (1200, 1800, 3)
    assert np.abs(turned.rgb().astype(int) - upright.rgb()).mean() < 5


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.png", "-pix_fmt rgb48be"),
        ("a.png", "-pix_fmt rgba64be -flags +ildct"),
        ("a.tif", "-compression_algo raw"),
        ("a.tif", "-compression_algo deflate"),
    ],
)
def test_16_bit_colour_keeps_its_depth(tmp_path, name, options):
    """Ten bits from a sensor: the high bytes alone hold four levels."""
    pixels = np.random.default_rng(0).integers(0, 1000, (30, 40, 3)).astype("<u2")
    pixels.tofile(tmp_path / "raw")
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb48le", "-s", "40x30", "-i", tmp_path / "raw"]
    ffmpeg(*raw, *options.split(), tmp_path / name)
    for source in (tmp_path / name, [tmp_path / name]):
        picture = open_source(source).picture(0)
        np.testing.assert_array_equal(picture.pixels, pixels)
        np.testing.assert_allclose(picture.rgb(), pixels / 1023 * 255, atol=0.51)
