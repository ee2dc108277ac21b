import base64
import io
import json
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from foldtrack.cli import run
from foldtrack.evaluation import evaluate, write_report
from foldtrack.evaluation.plots import styles
from foldtrack.evaluation.timelines import timeline
from tests.evaluation.footage import Spotter, Still

SPOTTER, STILL = "tests.evaluation.footage:Spotter", "tests.evaluation.footage:Still"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_is_self_contained_and_names_stay_text(benchmark, tmp_path):
    name = r"../<script>$\bad$"
    (benchmark / "gap").rename(benchmark / "<b>gap")
    results = evaluate(benchmark, {name: Spotter, "still": Still}, workers=0)
    page = Page(write_report(results, tmp_path / "report").read_text())
    assert name in page.text
    assert "<b>gap" in page.text
    assert not {"script", "b"} & {tag for tag, _ in page.tags}
    links = [value for _, each in page.tags for key, value in each.items() if key in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)
    pictures = [
        io.BytesIO(base64.b64decode(each["src"].split(",")[1])) for tag, each in page.tags if tag == "img"
    ]
    assert [Image.open(picture).format for picture in pictures] == ["PNG"] * 4 + ["JPEG"] * 2
    assert len(list((tmp_path / "report" / "plots" / "set").glob("ope-*.png"))) == 4
    assert len(list((tmp_path / "report" / "boxes" / "set").iterdir())) == 2
    assert page.text.count("frame 0") == 2


def test_a_report_marks_partial_means_and_replaces_an_earlier_one(benchmark, tmp_path, monkeypatch):
    legends, report = [], tmp_path / "report"
    monkeypatch.setattr(
        "foldtrack.evaluation.plots._png", lambda _, labels, *place: legends.extend(labels) or b"."
    )
    results = evaluate(benchmark, [Spotter, Still], workers=0)
    del results.only_set.scores["Still"]["gap"]
    write_report(results, report)
    assert {label.partition(" [")[0] for label in legends} == {"Spotter", "Still (on 1 of 2)"}

    (report / "boxes" / "set" / "notes.txt").write_text("mine")
    write_report(evaluate(benchmark, [Spotter], sequences=["gap"], workers=0), report)
    left = {path.name for path in (report / "boxes" / "set").rglob("*")}
    assert left == {"notes.txt", "Spotter", "times", "visible", "gap.txt", "gap_time.txt", "gap_visible.txt"}


def test_a_timeline_marks_absences_and_the_first_failure(benchmark):
    scored = evaluate(benchmark, [Spotter, Still], workers=0).only_set
    gap = timeline(scored, "gap", styles(scored.trackers))
    assert gap.absences == [[10, 14]]
    assert gap.paths["Spotter"].count("M") == 2
    assert [failure[:2] for failure in gap.failures] == [("Still", 14)]
    # The white target must be in the picture, though the frame is mostly black.
    assert (np.asarray(Image.open(io.BytesIO(gap.failures[0].jpeg))).min(axis=2) > 240).mean() > 0.02


@pytest.mark.parametrize("protocol", ["ope", "sre"])
def test_raw_boxes_score_as_the_run_did(benchmark, tmp_path, capsys, protocol):
    command = ["eval", str(benchmark / "gap"), "--protocol", protocol, "--workers", "0", "--json"]
    report = ["--report", str(tmp_path / "report")]
    assert run([*command, "--tracker", SPOTTER, *report]) == 0
    [first] = json.loads(capsys.readouterr().out)["sets"]["set"]["trackers"].values()
    [boxes] = (tmp_path / "report" / "boxes" / "set").iterdir()
    assert run([*command, "--tracker", str(boxes)]) == 0
    [again] = json.loads(capsys.readouterr().out)["sets"]["set"]["trackers"].values()
    assert again["mean"].pop("mask_j") is first["mean"].pop("mask_j") is None
    assert again["mean"] == pytest.approx(first["mean"], rel=0.01)
    assert again["mean"]["absence_noticed"] == 1

    assert run([*command, "--tracker", str(boxes), *report]) == 1
    assert "could replace the boxes" in capsys.readouterr().err


def test_the_command_prints_tables_and_fails_if_a_sequence_does(benchmark, capsys):
    (benchmark / "notes").mkdir()
    command = ["eval", str(benchmark), "--tracker", SPOTTER, "--tracker", STILL, "--workers", "0"]
    assert run(command) == 0
    out, err = capsys.readouterr()
    assert [SPOTTER, "1.000", "0.952"] in [line.split()[:3] for line in out.splitlines()]
    assert f"over {STILL}" in out
    assert err == "Skipped (no sequence): notes\n"

    (benchmark / "gap" / "img" / "0003.png").write_bytes(b"not an image")
    assert run(command) == 1
    out, err = capsys.readouterr()
    assert "(on 1 of 2)" in out
    assert "Failed: set/gap" in err
    assert "0003.png is damaged" in err
