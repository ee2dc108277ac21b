import io
import json
import os
import random
import signal
import subprocess
import sys
import threading
import zipfile

import av
import httpx
import pytest
from PIL import Image

from foldtrack.cli import run
from foldtrack.media.video import VideoFile
from foldtrack.ui.pictures import PictureReader
from tests.ui.footage import FRAMES, HEIGHT, WIDTH, given, number_in, truth, write_clip
from tests.ui.trackers import Still

BOX = {"frame": 5, "box": truth(5)}


def wait_for(api, condition):
    """The page's knowledge, once the events have made a condition true."""
    known = {}
    with api.stream("GET", "events") as events:
        for line in filter(None, events.iter_lines()):
            known |= json.loads(line.removeprefix("data: "))
            if condition(known):
                return known


def ended(known):
    return known.get("job", {}).get("state") in ("done", "failed", "cancelled")


def export(api, product, **options):
    api.post("export", json={"product": product, **options}).raise_for_status()
    job = wait_for(api, ended)["job"]
    return api.get(f"export/{job['id']}").raise_for_status().content


def test_frames_are_exact_in_any_order(clip, monkeypatch):
    monkeypatch.setattr("foldtrack.ui.pictures.KEPT_PIXELS", 6 * WIDTH * HEIGHT)
    reader = PictureReader(VideoFile(str(clip), 10))
    for index in [*range(FRAMES), *reversed(range(FRAMES)), *random.Random(0).choices(range(FRAMES), k=30)]:
        jpeg, time = reader.jpeg(index, 1 + index % 2)
        assert (number_in(Image.open(io.BytesIO(jpeg))), time) == (index, pytest.approx(index / 25))


def test_a_video_opens_before_its_frames_are_counted(connect, clip, monkeypatch):
    counted = threading.Event()
    monkeypatch.setattr(VideoFile, "count", lambda self: counted.wait(20) and FRAMES - 2)
    api = connect(clip, tracker=Still())
    assert api.get("source").json()["frames"] == FRAMES
    assert api.get("frames/0").status_code == 200
    counted.set()
    wait_for(api, lambda known: known["frameCount"] == FRAMES - 2)


def test_bad_requests_get_one_line(connect, clip):
    api = connect(clip, tracker=Still())
    for response, cause in [
        (api.get(f"frames/{FRAMES}"), "no frame 40"),
        (api.get("frames/-1"), "greater than or equal to 0"),
        (api.post("edits/keyframe", json={"frame": 0, "box": [1, 2, 3]}), "box"),
        (api.post("sticker", content=b"text"), "that file cannot be pinned"),
        (api.get("position?text=soon"), "no place in a video"),
        (api.post("edits/tracker", json={"name": "1", "tracker": "os:getcwd"}), "no tracker"),
        (api.post("previews/0", json={"product": "blur", "margin": -1}), "the margin is -1"),
        (api.post("export", json={"product": "csv"}), "draw a box first"),
        (api.post("export", json={"product": "../x"}), "no format or effect"),
    ]:
        assert response.is_client_error
        assert cause in response.json()["detail"]
    assert api.get("frames/3").status_code == 200


def test_every_format_and_effect_downloads_and_nothing_else_is_written(connect, clip, tmp_path_factory):
    api = connect(clip, tracker=Still())
    api.post("edits/keyframe", json=BOX)
    offered = api.get("source").json()
    made = {
        product: export(api, product, text="hi" if product == "pin" else None)
        for product in offered["formats"] + offered["effects"]
    }
    assert sorted(path.name for path in clip.parent.iterdir()) == ["clip.mp4", "clip.mp4.boxes.csv"]

    folder = tmp_path_factory.mktemp("again")
    (folder / "tracks.csv").write_bytes(made["csv"])
    for form in ("mot", "cvat", "coco", "yolo"):
        arguments = ["--format", form, "--source", str(clip), "-o", str(folder / form)]
        assert run(["export", str(folder / "tracks.csv"), *arguments]) == 0
        if form != "yolo":
            assert made[form] == (folder / form).read_bytes()
    labels = [name for name in zipfile.ZipFile(io.BytesIO(made["yolo"])).namelist() if name.endswith(".txt")]
    assert len(labels) == len(list((folder / "yolo").rglob("*.txt"))) >= FRAMES
    with_images = zipfile.ZipFile(io.BytesIO(export(api, "coco", images=True))).namelist()
    assert sum(name.endswith((".jpg", ".png")) for name in with_images) == FRAMES
    for effect in offered["effects"]:
        with av.open(io.BytesIO(made[effect])) as video:
            assert sum(1 for _ in video.decode(video=0)) == FRAMES


def test_an_export_waits_for_the_whole_track_and_can_be_cancelled(connect, clip):
    tracker = Still()
    tracker.gate.clear()
    api = connect(clip, tracker=tracker)
    api.post("edits/keyframe", json=BOX)
    job = api.post("export", json={"product": "blur"}).json()
    assert "still being made" in api.post("export", json={"product": "csv"}).json()["detail"]
    api.post("export/cancel")
    assert wait_for(api, ended)["job"]["state"] == "cancelled"
    assert api.get(f"export/{job['id']}").status_code == 404
    api.post("tracking/cancel")
    tracker.gate.set()
    assert export(api, "csv").count(b"\n") == 1 + FRAMES


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_a_killed_server_loses_nothing_and_an_interrupted_one_ends_quietly(clip):
    command = [sys.executable, "-c", "from foldtrack.cli import main; main()", "ui", clip, "--no-browser"]
    for ending in (signal.SIGKILL, signal.SIGINT):
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().strip() + "api/"
                with httpx.Client(base_url=url, trust_env=False, timeout=60) as api:
                    if ending == signal.SIGKILL:
                        api.post("edits/keyframe", json=BOX).raise_for_status()
                    else:
                        [target] = wait_for(api, lambda known: known["work"]["state"] == "idle")["targets"]
            finally:
                server.send_signal(ending)
            messages = server.stderr.read()
    assert target["keyframes"] == [[5, list(truth(5))]]
    assert server.returncode == 0
    assert messages.splitlines()[-1] == "Stopped."
    assert "Traceback" not in messages


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGHUP")
def test_no_footage_stays_in_the_temporary_folder(clip, tmp_path):
    left, folder = [], tmp_path / "temporary"
    folder.mkdir()
    # Under nohup the signal would be ignored.
    script = "import signal; signal.signal(1, signal.SIG_DFL); from foldtrack.cli import main; main()"
    command = [sys.executable, "-c", script, "ui", given(clip, (0, "a", truth(0))), "--no-browser"]
    for ending in (signal.SIGKILL, signal.SIGHUP):
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(folder)}
        ) as server:
            try:
                url = server.stdout.readline().decode().strip() + "api/"
                with httpx.Client(base_url=url, trust_env=False, timeout=60) as api:
                    export(api, "mot", images=True)
            finally:
                server.send_signal(ending)
        left.append(bool(list(folder.iterdir())))
    assert left == [True, False]


def test_a_video_that_is_cut_short_is_rendered_as_far_as_it_goes(connect, tmp_path):
    clip = write_clip(tmp_path / "cut.mkv")
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    api = connect(given(clip, (0, "a", truth(0)), (5, "a", None)), tracker=Still())
    with av.open(io.BytesIO(export(api, "blur"))) as video:
        numbers = [number_in(frame.to_image()) for frame in video.decode(video=0)]
    assert numbers[:15] == list(range(15))
    assert f"ends with frame {len(numbers) - 1}." in wait_for(api, ended)["job"]["notes"][0]


def test_mistakes_at_the_start_get_one_line(serve, clip, capsys, monkeypatch):
    port = serve(clip, tracker=Still()).address.port
    for arguments, cause in [
        ([str(clip.with_name("missing.mp4"))], "no file or folder"),
        ([str(clip), "--port", str(port)], "choose another --port"),
        ([str(clip), "--tracker", "best"], "no tracker 'best'"),
    ]:
        assert run(["ui", *arguments, "--no-browser"]) == 1
        [line] = capsys.readouterr().err.splitlines()
        assert cause in line
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert run(["ui", str(clip)]) == 1
    assert '".[ui]"' in capsys.readouterr().err
