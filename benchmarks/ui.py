"""How long the page keeps a person waiting, timed inside Chromium from the input event to the paint."""

import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import Browser, sync_playwright

from benchmarks.footage import BOAT, SAMPLE, SAMPLE_FRAMES, SAMPLE_RATE, looped
from benchmarks.timing import COMMAND, command_line, python, table
from tests.ui.driver import Driver, launch

HOUR, TEN_MINUTES = 3600, 600
BOXES, CACHE = Path("boxes.csv"), Path("cache")
TARGETS = 20

# Tracking 20 targets for ten minutes would take too long here. Boxes that stand still fill the same cache.
STAND_IN = """
import sys, time
from pathlib import Path
from foldtrack.estimate import Estimate, State
from foldtrack.media.source import open_source
from foldtrack.trackers.default import MultiTracker
from foldtrack.ui.session import Session

MultiTracker.update = lambda group, *_: {
    name: Estimate.of(each.box, 0.9, State.SEEN) for name, each in group._estimates.items()
}
session = Session(open_source(sys.argv[1]), Path(sys.argv[2]), "default")
while session.tracking.state == "running":
    time.sleep(0.1)
session.close()
"""

# Arms a stopwatch that runs from the next event of a kind until a condition holds and has been painted.
STOPWATCH = """async ([kind, frame, neighbours]) => {
  const { state, onChange, selectedTarget } = await import("./state.js");
  const { sighting } = await import("./tracks.js");
  if (!window.watching) onChange(() => window.watching());
  const before = state.revision;
  const tracked = (at) => state.revision > before && selectedTarget() && sighting(selectedTarget(), at).box;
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
def opened(browser: Browser, video: Path) -> Iterator[tuple[Driver, float]]:
    """The page for a video, and the milliseconds from the command's start to its first frame."""
    command = command_line(COMMAND, "ui", video, "--no-browser", "--boxes", BOXES)
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                ui = Driver(page).open(server.stdout.readline().decode().strip())
                yield ui, 1000 * (time.perf_counter() - start)
            finally:
                server.terminate()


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
        ui.press("Escape")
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


def corrections(ui: Driver, count: int) -> Iterator[float]:
    """Until the frames on each side of a moved box have their new ones."""
    for frame in random.Random(0).sample(range(1, count - 1), 6):
        ui.go(frame)
        ui.press("ArrowDown", "r")
        ui.draw(BOAT, release=False)
        ui.page.evaluate(STOPWATCH, ["pointerup", frame, [frame - 1, frame + 1]])
        ui.page.mouse.up()
        yield ui.page.evaluate("elapsed")
        ui.press("Control+z")


def many_targets(browser: Browser) -> dict[str, str]:
    count = TEN_MINUTES * SAMPLE_RATE
    video = looped(SAMPLE, count // SAMPLE_FRAMES)
    places = [(20 + 120 * (place % 5), 20 + 85 * (place // 5)) for place in range(TARGETS)]
    rows = (f"0,t{place},{x}.0,{y}.0,40.0,56.0\n" for place, (x, y) in enumerate(places))
    BOXES.write_text("frame,id,x,y,w,h\n" + "".join(rows))
    with opened(browser, video) as (ui, _):
        busy = median_and_worst(list(corrections(ui, count)))
    shutil.rmtree(CACHE / "foldtrack")
    python(STAND_IN, video, BOXES)
    with opened(browser, video) as (ui, opening):
        start = time.perf_counter()
        ui.page.wait_for_selector("#work[data-state=idle]:has-text('complete')", state="attached")
        restart = opening + 1000 * (time.perf_counter() - start)
        time.sleep(4)  # The tracker's code is loaded meanwhile.
        return {
            "from an edit to the first box on each side, while all are tracked": busy,
            "the same, once all have been tracked": median_and_worst(list(corrections(ui, count))),
            "from the command to every stored track": f"{restart:,.0f}",
        }


def measure(browser: Browser, video: Path) -> dict[str, str]:
    with opened(browser, video) as (ui, opening):
        count = int(ui.text("#last-frame").lstrip("/ ")) + 1
        actions = {
            "step to the next frame": steps(ui, "ArrowRight", range(1, 41), 0.1),
            "the same, with no pause between steps": steps(ui, "ArrowRight", range(41, 101), 0),
            "step to the previous frame": steps(ui, "ArrowLeft", range(count - 2, count - 32, -1), 0.1),
            "step to the next frame, while tracking": busy_steps(ui),
            "jump": jumps(ui, count),
            "from letting go to the first box on each side": first_boxes(ui, count, 1),
            "from letting go to 15 boxes on each side": first_boxes(ui, count, 15),
        }
        return {"from the command to the first frame": f"{opening:,.0f}"} | {
            name: median_and_worst(list(times)) for name, times in actions.items()
        }


def median_and_worst(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} / {max(times):.0f}"


def waits(data: Path) -> str:
    python("from foldtrack import Tracker")  # In case the kernels need compiling.
    videos = data / "crowd" / "video.mp4", looped(SAMPLE, HOUR * SAMPLE_RATE // SAMPLE_FRAMES)
    with (
        patch.dict(os.environ, XDG_CACHE_HOME=str(CACHE.absolute())),
        sync_playwright() as playwright,
    ):
        if not (browser := launch(playwright)):
            raise RuntimeError("this needs Chromium on PATH")
        crowd, hour = (measure(browser, video) for video in videos)
        many = many_targets(browser)
    header = ["ms, median / worst", "the crowd clip", "the sample, looped for an hour"]
    usual = table(header, ([name, crowd[name], hour[name]] for name in crowd))
    header = [header[0], f"{TARGETS} targets on the sample, looped for ten minutes"]
    return f"{usual}\n\n{table(header, many.items())}"
