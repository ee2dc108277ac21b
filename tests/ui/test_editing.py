"""Slips of the hand, and edits that follow each other closely, in Chromium."""

import pytest
from PIL import Image

from tests.ui.footage import draw, given, saved, truth
from tests.ui.test_page import near
from tests.ui.trackers import Still

A, B = (40, 60, 90, 100), (200, 60, 60, 60)


def marks(clip):
    return [(key.frame, key.id, bool(key.box)) for key in saved(clip)]


def test_a_name_that_is_not_entered_takes_no_other_edit_with_it(visit, clip):
    ui = visit(given(clip, (0, "a", A), (0, "b", B)), tracker=Still())
    ui.tracked()
    ui.go(10)
    for name, click in (("car", lambda: ui.page.click("#lanes button >> nth=1")), ("van", None)):
        ui.page.click("#lanes button >> nth=0")
        ui.settle()
        ui.page.fill("#name", name)
        click() if click else ui.page.mouse.click(*ui.on_screen(205, 65))
        ui.press("g")
        assert marks(clip) == [(0, name, True), (0, "b", True), (10, "b", False)]
        ui.press("Control+z")
    ui.page.fill("#name", "bus")
    ui.drag((230, 90), (240, 95))
    assert saved(clip)[2] == (10, "bus", near((210, 65, 60, 60)))


def test_gone_and_not_here_yet_keep_the_frames_on_the_other_side(visit, clip):
    ui = visit(given(clip, (30, "a", A)), tracker=Still())
    for button, words, gone in [
        ("markGone", "10\u201329", [10, 29]),
        ("notHereYet", "0\u201310", [0, 9, 10]),
    ]:
        ui.tracked()
        ui.go(10)
        assert ui.text(f"[data-command={button}] small") == f"removes frames {words}"
        ui.page.click(f"[data-command={button}]")
        ui.tracked()
        for frame in (0, 9, 10, 29, 35):
            ui.go(frame)
            assert (ui.text("#status") == "Gone") == (frame in gone)
        ui.press("Control+z")


def test_slips_and_double_clicks_do_nothing_more(visit, clip):
    ui = visit(given(clip, (0, "a", A), (0, "b", B)), tracker=Still(), viewport=(1440, 900))
    ui.tracked()
    ui.go(5)
    for x, y in (ui.on_screen(300, 170), ui.on_screen(230, 90)):
        ui.drag_on_screen((x, y), (x + 4, y + 4))
    assert (len(saved(clip)), ui.page.input_value("#name")) == (2, "b")

    tag = ui.page.locator(".box.selected .tag").bounding_box()
    ui.drag_on_screen((tag["x"] + 5, tag["y"] + 5), (tag["x"] + 35, tag["y"] + 5))
    assert marks(clip)[2:] == [(5, "b", True)]
    ui.select("a")
    ui.draw((50, 70, 20, 20))
    assert (saved(clip)[0].box, saved(clip)[3].box) == (A, near((50, 70, 20, 20)))

    before = saved(clip)
    ui.press(*["Control+Shift+ArrowDown"] * 3)
    ui.press("Control+z")
    assert saved(clip) == before
    ui.press("Control+y")
    assert saved(clip)[3].box == near(before[3].box.moved(0, 3), 0.01)

    ui.select("a")
    ui.press("r")
    ui.page.dblclick("[data-command=removeTarget]")
    ui.settle()
    assert ui.names() == ["b", "1"]
    assert "Deleted a" in ui.text("#toast")
    ui.press("ArrowRight")
    assert not (ui.page.is_visible("#toast") or ui.page.is_visible("#hint"))
    assert ui.page.locator("#lanes").bounding_box()["height"] >= 4 * ui.lane().height

    def colours(page):
        return page.locator("#lanes .lane").evaluate_all("(all) => all.map((lane) => lane.style.cssText)")

    again = visit(clip, tracker=Still())
    again.tracked()
    assert colours(again.page) == colours(ui.page)


def test_the_wheel_holds_its_point_on_portrait_footage_and_the_view_stays_put(visit, tmp_path):
    folder = tmp_path / "portrait"
    folder.mkdir()
    for index in range(3):
        Image.fromarray(draw(index).transpose(1, 0, 2)).save(folder / f"{index}.png")
    ui = visit(given(folder, (0, "a", truth(0)._replace(x=10))), tracker=Still())
    ui.tracked()

    def corner():
        box = ui.page.locator(".box").bounding_box()
        return box["x"], box["y"]

    x, y = corner()
    ui.page.mouse.move(x, y)
    for _ in range(4):
        ui.page.mouse.wheel(0, -150)
        ui.settle()
    assert corner() == pytest.approx((x, y), abs=4)
    ui.drag_on_screen((x, y + 200), (x, y - 100), button="right")
    away = corner()
    ui.press("ArrowRight")
    ui.at(1)
    assert corner() == away
    ui.press("Escape")
    assert ui.page.locator(".selected").count() == 0
