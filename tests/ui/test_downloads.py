"""A download is of what the page shows, in Chromium."""

import threading

import av
import numpy as np
from PIL import Image

from foldtrack.formats.tracks import read_tracks
from foldtrack.ui import exports
from tests.ui.footage import draw, given, truth
from tests.ui.test_editing import B
from tests.ui.trackers import Still


def is_filled(pixels, box):
    x, y, w, h = map(int, box)
    return pixels[y : y + h, x : x + w, :3].max() < 24


def test_an_edit_during_an_export_is_in_the_file_and_the_link_follows_the_choices(visit, clip, monkeypatch):
    writing, edited, write = threading.Event(), threading.Event(), exports.write_product

    def held(*arguments):
        writing.set()
        edited.wait(30)
        return write(*arguments)

    monkeypatch.setattr(exports, "write_product", held)
    ui = visit(given(clip, (0, "a", truth(0))), tracker=Still())
    ui.choose("Fill")
    ui.click("Download")
    writing.wait(30)
    ui.click("Close")
    ui.draw(B)
    with ui.page.expect_download(timeout=90_000) as download:
        edited.set()
    with av.open(download.value.path()) as video:
        pixels = next(video.decode(video=0)).to_ndarray(format="rgb24")
    assert is_filled(pixels, truth(0)) and is_filled(pixels, B)

    link = ui.page.locator("#export-link")
    link.wait_for()
    address = ui.page.url.partition("#")[0] + link.get_attribute("href")
    for choice, margin, offered in [("Blur", "20", False), ("Fill", "30", False), ("Fill", "20", True)]:
        ui.choose(choice)
        ui.page.fill("[name=margin]", margin)
        assert link.is_visible() == offered

    given(clip, (0, "c", B))
    assert ui.page.request.get(address).status == 404
    ui.page.wait_for_selector("#export-text:has-text('have changed')")
    assert not link.is_visible()
    given(clip, (0, "d", B))
    assert {row.id for row in read_tracks(ui.export("Track file", clip.parent))} == {"d"}


def test_what_to_check_and_a_preview_come_before_the_download(visit, tmp_path):
    folder = tmp_path / "cells 2024.03.01"
    folder.mkdir()
    for index in range(20):
        Image.fromarray(draw(index)).save(folder / f"{index}.bmp")
    tracker = Still(lambda steps: (0.9, steps % 4 > 0))
    ui = visit(given(folder, (0, "f16", truth(0)), (0, "f35", B), (18, "f35", None)), tracker=tracker)
    ui.tracked()
    ui.choose("COCO")
    assert "f (f16, f35)" in ui.text("#classes")

    def preview():
        ui.settle()
        ui.page.wait_for_selector("#preview-picture:not(.stale)")
        return np.asarray(ui.canvas("preview-picture")[0])

    ui.choose("Fill")
    assert is_filled(preview(), B) and not is_filled(preview(), (280, 150, 30, 30))
    ui.page.fill("#preview-frame", "19")
    ui.page.dispatch_event("#preview-frame", "input")
    assert is_filled(preview(), truth(0)) and not is_filled(preview(), B)
    ui.choose("Follow")
    ui.page.select_option("[name=aspect]", "1:1")
    ui.page.fill("[name=zoom]", "2")
    assert preview().shape[:2] == (96, 96)
    ui.choose("Pin")
    Image.new("RGB", truth(0)[2:], "black").save(tmp_path / "logo.png")
    ui.page.set_input_files("[name=image]", tmp_path / "logo.png")
    ui.page.wait_for_selector("#preview-text:has-text('Frame 19')")
    ui.page.wait_for_function("() => document.getElementById('preview-picture').width === 320")
    assert is_filled(preview(), truth(0).scaled(0.5, 0.5))

    ui.choose("Blur")
    assert (
        ui.page.locator("#concerns li")
        .last.inner_text()
        .endswith("f35 is marked as gone, and is not covered")
    )
    with ui.page.expect_download() as download:
        ui.page.dblclick("#export-start")
    assert download.value.suggested_filename == "cells 2024.03.01.blur.mp4"
    assert ui.page.locator("#export-notes.error").count() == 0
    ui.page.locator("#concerns li", has_text="f35").locator("a").first.click()
    ui.at(int(ui.page.input_value("#frame")))
    ui.settle()
    assert (ui.page.input_value("#name"), ui.page.is_visible("#export")) == ("f35", False)
    assert ui.text("#status") in ("Lost", "Gone")
