"""What rendering must keep: timing, sound, orientation, shape and colour."""

import shutil

import av
import numpy as np
import pytest
from PIL import Image

from foldtrack.media.canvas import rgb_arrays
from foldtrack.media.source import open_source
from foldtrack.rendering import render
from tests.rendering.clips import FRAMES, HEIGHT, PATTERN, WIDTH, ffmpeg, probe, rows_of, shown, times_of

BEEP = "-f lavfi -i aevalsrc=sin(6000*t)*between(t\\,0.4\\,0.5):sample_rate=48000:duration=0.8"
BARS = f"-f lavfi -i smptehdbars=size={WIDTH}x{HEIGHT}:duration=0.2"
BAR_MIDDLES = [10, 29, 47, 65, 83, 101, 119, 137]


def render_plain(source, out, frames=slice(None), **options):
    """With a target that is never seen, so that nothing is drawn."""
    times = open_source(source).times()
    rows = rows_of([(1, 1, 9, 9)] * len(times), lost=range(len(times)), times=times)
    return render(source, rows[frames], out, **options)


def onset(path):
    """When the beep starts, from the first frame."""
    sound = np.frombuffer(
        ffmpeg(
            "-copyts -i", path, "-af aresample=8000:first_pts=0:async=1:min_hard_comp=0.001 -ac 1 -f f32le -"
        ),
        np.float32,
    )
    return np.argmax(np.abs(sound) > 0.2) / 8000 - times_of(path)[0]


@pytest.mark.parametrize(
    ("name", "sound"),
    [
        ("a.mp4", "aac"),
        ("a.ts", "ac3"),
        ("a.ts", "aac"),
        ("a.mov", "pcm_s16le"),
        ("a.mkv", "libopus"),
        ("a.mkv", "mp3 -ar 8000"),
    ],
)
def test_sound_stays_in_step(tmp_path, out, name, sound):
    ffmpeg(PATTERN, BEEP, f"-c:v libx264 -c:a {sound}", source := tmp_path / name)
    render_plain(source, out)
    assert [stream["codec_name"] for stream in probe(out)["streams"]] == ["h264", "aac"]
    assert onset(out) == pytest.approx(onset(source), abs=0.005)


def test_aac_is_copied_and_every_language_kept(tmp_path, out):
    tags = "-map 0 -map 1 -map 1 -metadata:s:a:0 language=eng -metadata:s:a:1 language=fra"
    ffmpeg(PATTERN, BEEP, tags, source := tmp_path / "two.mp4")
    render_plain(source, out)
    assert [stream["tags"]["language"] for stream in probe(out)["streams"][1:]] == ["eng", "fra"]
    assert len({ffmpeg("-i", path, "-map 0:a -c copy -f md5 -") for path in (source, out)}) == 1


def test_cutting_cuts_the_sound_too(tmp_path, out):
    ffmpeg(PATTERN, BEEP, source := tmp_path / "a.mp4")
    assert render_plain(source, out, slice(6, 15), untracked="cut").frames == 9
    assert onset(out) == pytest.approx(0.4 - 6 / 25, abs=0.005)
    assert float(probe(out)["format"]["duration"]) == pytest.approx(9 / 25, abs=0.03)
    assert np.abs(shown(out) - shown(source)[6:15]).mean() < 4


def test_joined_recordings_keep_all_their_sound(tmp_path, out):
    ffmpeg(PATTERN, BEEP, "-c:v libx264 -c:a aac", part := tmp_path / "part.ts")
    (source := tmp_path / "joined.ts").write_bytes(part.read_bytes() * 3)
    assert render_plain(source, out).frames == 3 * FRAMES
    assert float(probe(out)["streams"][1]["duration"]) == pytest.approx(2.4, abs=0.12)


def test_uneven_times_are_kept(tmp_path, out):
    ffmpeg(PATTERN, "-vf setpts=N*N+N -vsync 0", source := tmp_path / "uneven.mkv")
    render_plain(source, out)
    assert times_of(out) == pytest.approx(times_of(source), abs=1e-4)


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_turned_video_comes_out_upright_with_its_pixel_shape(tmp_path, out, turn):
    ffmpeg(PATTERN, "-vf setsar=4/3", stored := tmp_path / "stored.mp4")
    source = tmp_path / "turned.mp4"
    turned_copy(stored, source, turn)
    render_plain(source, out)
    size = (HEIGHT, WIDTH) if turn % 180 else (WIDTH, HEIGHT)
    stream = probe(out)["streams"][0]
    assert (stream["width"], stream["height"]) == size
    assert stream["sample_aspect_ratio"] == ("3:4" if turn % 180 else "4:3")
    assert np.abs(shown(out, size) - shown(source, size)).mean() < 5


def turned_copy(stored, path, degrees):
    with av.open(stored) as source, av.open(path, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                copy.mux(packet)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("709.mp4", "-colorspace bt709 -color_primaries bt709 -color_trc bt709"),
        ("601.mp4", "-vf scale=out_color_matrix=bt601 -colorspace smpte170m"),
        ("full.mp4", "-vf scale=out_range=pc -color_range pc -colorspace bt709"),
        ("jpeg.avi", "-c:v mjpeg -q:v 1 -pix_fmt yuvj422p"),
        ("deep.mkv", "-pix_fmt yuv444p10le -colorspace bt709"),
        ("rgb.mov", "-c:v png"),
        ("grey.mkv", "-c:v ffv1 -pix_fmt gray"),
    ],
)
def test_colours_are_kept(tmp_path, out, name, options):
    ffmpeg(BARS, options, source := tmp_path / name)
    render_plain(source, out)
    assert probe(out)["streams"][0]["pix_fmt"] == "yuv420p"
    middles = np.s_[:, 20, BAR_MIDDLES]
    assert np.abs(shown(out)[middles] - shown(source)[middles]).mean() < 2.5


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_comes_back_to_the_colours_that_it_was_made_from(tmp_path, out, transfer):
    ffmpeg(BARS, "-qp 0 -colorspace bt709", plain := tmp_path / "sdr.mp4")
    to_hdr = f"zscale=min=709:tin=709:pin=709:m=2020_ncl:t={transfer}:p=2020:npl=203:agamma=0"
    tags = f"-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc"
    ffmpeg(BARS, f"-vf {to_hdr},format=yuv420p10le -qp 0", tags, source := tmp_path / "hdr.mp4")
    render_plain(source, out)
    assert probe(out)["streams"][0]["color_transfer"] == "bt709"
    truth = shown(plain)[0, 20, BAR_MIDDLES]
    assert np.abs(shown(source)[0, 20, BAR_MIDDLES] - truth).mean() > 30, "read as SDR, it is washed out"
    assert np.abs(shown(out)[0, 20, BAR_MIDDLES] - truth).mean() < 15
    exported = next(rgb_arrays(open_source(source).frames()))
    assert np.abs(exported[20, BAR_MIDDLES] - truth).mean() < 15


def test_interlaced_video_is_not_combed(tmp_path, out):
    moving = f"-f lavfi -i color=size={WIDTH}x{HEIGHT}:rate=50:duration=0.4,geq=16+200*gt(X\\,8*N):128:128"
    ffmpeg(moving, "-vf interlace=lowpass=0 -flags +ildct -qp 1", source := tmp_path / "fields.mp4")
    render_plain(source, out)
    before, after = (np.abs(np.diff(shown(path), axis=1)).mean() for path in (source, out))
    assert len(times_of(out)) == 10
    assert after < before / 5


def test_images_of_an_odd_size_take_the_clock_of_their_rows(tmp_path, out):
    for index in range(3):
        Image.new("RGB", (33, 21), (200, 60 * index, 30)).save(tmp_path / f"{index}.png")
    render(tmp_path, rows_of([(1, 1, 9, 9)] * 3, lost=range(3), times=[0, 0.5, 1]), out)
    assert times_of(out) == pytest.approx([0, 0.5, 1])
    assert np.abs(shown(out, (34, 22))[2] - (200, 120, 30)).max() <= 4


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_time_lapse_of_images_can_be_watched(out):
    render([np.zeros((20, 20), np.uint8)] * 4, rows_of([(2, 2, 5, 5)] * 4, times=[0, 300, 600, 900]), out)
    assert times_of(out) == pytest.approx(np.arange(4) / 30, abs=1e-4)


def test_it_plays_in_a_browser(tmp_path, out):
    playwright = pytest.importorskip("playwright.sync_api")
    ffmpeg(PATTERN, BEEP, "-c:v mpeg2video -pix_fmt yuv422p -c:a ac3", source := tmp_path / "a.ts")
    render_plain(source, out)
    data = out.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    (page_file := tmp_path / "page.html").write_text(f'<video muted src="{out.name}"></video>')
    play = """async video => {
        await video.play();
        await new Promise((ended, failed) => { video.onended = ended; video.onerror = failed; });
        return [video.videoWidth, video.webkitDecodedFrameCount, video.webkitAudioDecodedByteCount > 0];
    }"""
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(page_file.as_uri())
        assert page.eval_on_selector("video", play) == [WIDTH, FRAMES, True]


@pytest.mark.parametrize(
    "name",
    ["phone_rot90.mov", "carphone_sar.mp4", "vp9_10bit.webm", "newtonscradle.gif", "sony_interlaced.mts"],
)
def test_ordinary_files(shared_data, out, name):
    source = shared_data / "media" / name
    render_plain(source, out)
    before = times_of(source)
    assert times_of(out) == pytest.approx(before - before[0], abs=1e-4)
    small = [shown(path, (32, 32), "scale=32:32") for path in (source, out)]
    assert np.abs(small[0] - small[1]).mean() < 3
