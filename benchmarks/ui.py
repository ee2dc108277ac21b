"""How long the page keeps a person waiting, timed inside Chromium from the input event to the paint.

python -m benchmarks.ui [VIDEO]
"""

import argparse
import itertools
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from playwright.sync_api import Browser, sync_playwright

from tests.ui.driver import Driver, launch

ROOT = Path(__file__).resolve().parents[1]
HOUR = 3600

# Arms a stopwatch that runs from the next event of a kind until a condition holds and has been painted.
STOPWATCH = """async ([kind, frame, neighbours]) => {
  const { state, onChange } = await import("./state.js");
  const { sighting } = await import("./tracks.js");
  if (!window.watching) onChange(() => window.watching());
  const before = state.targets.length;
  const tracked = (at) => state.targets.length > before && sighting(state.targets.at(-1), at).box;
  let start;
  addEventListener(kind, (event) => (start = event.timeStamp), { once: true, capture: true });
  window.elapsed = new Promise((done) => {
    window.watching = () => {
      if (start && state.shown.frame === frame && neighbours.every(tracked)) {
        setTimeout(() => done(performance.now() - start));
      }
    };
  });
}"""


@contextmanager
def opened(browser: Browser, video: Path, folder: Path) -> Iterator[tuple[Driver, float]]:
    """The page for a video, and the milliseconds from the command's start to its first frame."""
    command = [sys.executable, "-c", "from foldtrack.cli import main; main()", "ui", video, "--no-browser"]
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, "--boxes", folder / "boxes.csv"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as server:
            try:
                ui = Driver(page).open(server.stdout.readline().decode().strip())
                yield ui, 1000 * (time.perf_counter() - start)
            finally:
                server.terminate()
                (folder / "boxes.csv").unlink(missing_ok=True)


def steps(ui: Driver, key: str, frames: range, pause: float) -> Iterator[float]:
    ui.go(frames.start - frames.step)
    for frame in frames:
        time.sleep(pause)
        ui.page.evaluate(STOPWATCH, ["keydown", frame, []])
        ui.page.keyboard.press(key)
        yield ui.page.evaluate("elapsed")


def jumps(ui: Driver, count: int) -> Iterator[float]:
    for frame in random.Random(0).sample(range(count), 15):
        time.sleep(0.15)
        ui.page.fill("#frame", str(frame))
        ui.page.evaluate(STOPWATCH, ["keydown", frame, []])
        ui.page.keyboard.press("Enter")
        yield ui.page.evaluate("elapsed")


def first_boxes(ui: Driver, count: int, reach: int) -> Iterator[float]:
    """Until the frames `reach` before and after the drawn one have a box."""
    width, height = ui.size
    for frame in random.Random(reach).sample(range(reach, count - reach), 6):
        ui.go(frame)
        ui.draw((0.45 * width, 0.35 * height, 0.08 * width, 0.35 * height), release=False)
        ui.page.evaluate(STOPWATCH, ["pointerup", frame, [frame - reach, frame + reach]])
        ui.page.mouse.up()
        yield ui.page.evaluate("elapsed")
        ui.press("Control+z")


def busy_steps(ui: Driver) -> Iterator[float]:
    ui.go(0)
    ui.draw([0.3 * side for side in ui.size] * 2)
    yield from steps(ui, "ArrowRight", range(1, 11), 0.05)
    ui.press("Control+z")


def loop_for_an_hour(clip: Path, output: Path) -> Path:
    """Repeats a clip's packets, without encoding."""
    with av.open(clip) as source, av.open(output, "w") as looped:
        video = source.streams.video[0]
        stream = looped.add_stream_from_template(video)
        packets = [packet for packet in source.demux(video) if packet.size]
        for lap in itertools.takewhile(
            lambda lap: lap * video.duration * video.time_base < HOUR, itertools.count()
        ):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = packet.pts + lap * video.duration, packet.dts + lap * video.duration
                copy.duration, copy.is_keyframe = packet.duration, packet.is_keyframe
                copy.time_base, copy.stream = video.time_base, stream
                looped.mux(copy)
    return output


def measure(browser: Browser, video: Path, folder: Path, title: str) -> None:
    with opened(browser, video, folder) as (ui, opening):
        print(f"\n{title}: {ui.text('#source-facts')}\n{'ms':44}{'median':>8}{'worst':>8}")
        print(f"{'command to first frame':44}{opening:8.0f}")
        count = int(ui.text("#last-frame").lstrip("/ ")) + 1
        for name, times in {
            "step to the next frame": steps(ui, "ArrowRight", range(1, 41), 0.1),
            "step to the next frame, with no pause": steps(ui, "ArrowRight", range(41, 101), 0),
            "step to the previous frame": steps(ui, "ArrowLeft", range(count - 2, count - 32, -1), 0.1),
            "step to the next frame, while tracking": busy_steps(ui),
            "jump": jumps(ui, count),
            "letting go to the first box on each side": first_boxes(ui, count, 1),
            "letting go to 15 boxes on each side": first_boxes(ui, count, 15),
        }.items():
            measured = list(times)
            print(f"{name:44}{statistics.median(measured):8.0f}{max(measured):8.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", nargs="?", type=Path, default=ROOT.parent / "shared/data/crowd/video.mp4")
    video = parser.parse_args().video
    if not video.exists():
        parser.error(f"there is no {video}: give a video of over 100 frames")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = launch(playwright) or sys.exit("this needs Chromium on PATH")
        folder = Path(scratch)
        measure(browser, video, folder, video.name)
        hour = loop_for_an_hour(ROOT / "examples/sample.mp4", folder / "hour.mp4")
        measure(browser, hour, folder, "the sample, looped for an hour")


if __name__ == "__main__":
    main()
