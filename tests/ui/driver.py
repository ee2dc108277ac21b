"""Works the page as a person does, with the mouse and the keyboard."""

import base64
import io
import shutil

import numpy as np
from PIL import Image

from foldtrack.box import Box

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def launch(playwright):
    """The Chromium on PATH, or None."""
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    return path and playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


class Driver:
    def __init__(self, page):
        self.page = page

    def open(self, url):
        self.page.goto(url)
        self.page.wait_for_selector("#picture[data-frame]")
        self.size = self.page.evaluate(
            "import('./state.js').then(({source}) => [source.width, source.height])"
        )
        return self

    def settle(self):
        """Wait until every edit so far is saved and painted."""
        self.page.evaluate("import('./edits.js').then((edits) => edits.edited())")
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def tracked(self):
        self.settle()
        self.page.wait_for_selector("#work[data-state=idle]", state="attached", timeout=60_000)

    def at(self, frame):
        self.page.wait_for_selector(f"#picture[data-frame='{frame}']", timeout=10_000)

    def type(self, field, text):
        self.page.fill(field, str(text))
        self.page.keyboard.press("Enter")
        self.settle()

    def go(self, frame):
        self.type("#frame", frame)
        self.at(frame)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def click(self, name):
        self.page.get_by_role("button", name=name).click()
        self.settle()

    def text(self, selector):
        return self.page.text_content(selector)

    def names(self):
        return self.page.locator("#lanes button").all_text_contents()

    def canvas(self, name="picture"):
        """What is painted on the stage, without the boxes, and the screen pixels to each of its own."""
        encoded = self.page.locator(f"#{name}").evaluate("(canvas) => canvas.toDataURL()").partition(",")[2]
        image = Image.open(io.BytesIO(base64.b64decode(encoded)))
        return image, self.page.locator(f"#{name}").bounding_box()["width"] / image.width

    def picture(self):
        image, _ = self.canvas()
        return image.crop(image.getbbox())

    def on_screen(self, x, y):
        """Where a point of a fitted picture is, by the painted pixels and not the page's own sums."""
        image, scale = self.canvas()
        left, top, right, bottom = np.multiply(image.getbbox(), scale).tolist()
        stage = self.page.locator("#picture").bounding_box()
        width, height = self.size
        return stage["x"] + left + x * (right - left) / width, stage["y"] + top + y * (bottom - top) / height

    def drag_on_screen(self, start, end, *, button="left", release=True):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=2)
        if release:
            self.page.mouse.up(button=button)
            self.settle()

    def drag(self, start, end, **options):
        self.drag_on_screen(self.on_screen(*start), self.on_screen(*end), **options)

    def draw(self, box, **options):
        x, y, w, h = box
        self.drag((x, y), (x + w, y + h), **options)

    def outline(self):
        """The selected box as it lies over a fitted picture, in the source's pixels."""
        drawn = self.page.locator(".box.selected").bounding_box()
        (left, top), (right, _) = self.on_screen(0, 0), self.on_screen(*self.size)
        scale = self.size[0] / (right - left)
        return Box(
            *(scale * v for v in (drawn["x"] - left, drawn["y"] - top, drawn["width"], drawn["height"]))
        )

    def select(self, name):
        self.page.locator("#lanes button", has_text=name).click()
        self.settle()

    def lane(self, place=0):
        return Image.open(io.BytesIO(self.page.locator("#lanes canvas").nth(place).screenshot())).convert(
            "RGB"
        )

    def choose(self, choice):
        if not self.page.is_visible("#export"):
            self.click("Export")
        self.page.locator(".choice b", has_text=choice).click()
        self.settle()

    def export(self, choice, folder):
        self.choose(choice)
        with self.page.expect_download(timeout=90_000) as download:
            self.click("Download")
        path = folder / download.value.suggested_filename
        download.value.save_as(path)
        self.click("Close")
        return path
