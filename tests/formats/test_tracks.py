import random
from pathlib import Path

import pytest

from foldtrack import FoldtrackError, State
from foldtrack.formats.tracks import Row, checked_name, read_tracks, write_tracks

SAMPLE = Path(__file__).with_name("format1.csv")
ROWS = [
    Row(0, 0.0, "car1", 120, 80.25, 40, 60, 1, True),
    Row(0, 0.0, 'Zoë, "left"', -3.5, 1200.125, 7, 4, 1, True),
    Row(1, 0.033367, "car1", 121.0625, 80.5, 40.5, 60.75, 0.4375, True),
    Row(1, 0.033367, "=1+1", 10, 20, 30, 40, 0, False),
]
HEADER = ",".join(Row._fields) + "\n"


def test_format_1_is_read_with_the_states_that_it_implies():
    rows = read_tracks(SAMPLE)
    assert rows == ROWS
    assert [(row.state, row.angle, row.cut) for row in rows[2:]] == [
        ("seen", None, False),
        ("lost", None, False),
    ]


def test_format_2_is_read_and_written_as_stored(tmp_path):
    sample = SAMPLE.with_name("format2.csv")
    rows = read_tracks(sample)
    assert [row.state for row in rows] == list(State) and all(len(row) == 9 for row in rows)
    assert [row.angle for row in rows[:3]] == [0, -370.5, None]
    assert [row.frame for row in rows if row.cut] == [4]
    write_tracks(tmp_path / "a.csv", [row._replace(w=40) for row in rows])
    assert (tmp_path / "a.csv").read_text("utf-8") == sample.read_text("utf-8")


def test_an_edit_of_visible_alone_changes_the_state(tmp_path):
    (tmp_path / "a.csv").write_text(f"{HEADER[:-1]},State\n0,0,a,1,2,3,4,1,1,AWAY\n1,1,a,1,2,3,4,1,0,Away\n")
    assert [row.state for row in read_tracks(tmp_path / "a.csv")] == ["seen", "away"]


def test_a_spreadsheets_copy_reads_the_same(tmp_path):
    (tmp_path / "a.csv").write_bytes(
        "\ufeffMy tracks;;\r\n\r\nID;Frame;Time;X;Y;W;H;Confidence;Visible;Note\r\n"
        "car1;1;0,033367;121,0625;80,5;40,5;60,75;43,75%;TRUE;blurred\r\n;;;;\r\n"
        '"Zoë, ""left""";0;0;-3,5;1.200,125;7;4;1;1;\r\n'.encode()
    )
    assert read_tracks(tmp_path / "a.csv") == ROWS[1:3]


def interrupted(path, rows, error=KeyboardInterrupt):
    def failing():
        yield from rows
        raise error

    with pytest.raises((KeyboardInterrupt, OSError)) as raised:
        write_tracks(path, failing())
    return raised.value


def test_a_success_clears_only_the_partial_files_that_it_supersedes(tmp_path, monkeypatch):
    monkeypatch.setattr("foldtrack.files.SETTLED_SECONDS", -1)
    live = [ROWS[0]._replace().having(footage="320x240")]
    for rows in (ROWS[:1], live, ROWS[:3], [ROWS[0]._replace(frame=9)]):
        interrupted(tmp_path / "a.csv", rows)
    (tmp_path / "a.partial-5.csv").write_text("my notes")
    write_tracks(tmp_path / "a.csv", ROWS)
    assert {path.stem for path in tmp_path.iterdir()} == {"a", "a.partial-2", "a.partial-4", "a.partial-5"}


def test_an_error_in_making_the_rows_is_not_blamed_on_the_output(tmp_path):
    assert interrupted(tmp_path / "a.csv", ROWS, OSError(28, "No space left on device")).filename is None


def test_any_name_comes_back_and_none_is_a_formula(tmp_path):
    rng = random.Random(0)
    names = {
        checked_name("".join(rng.choices("=+-@'\",; a1é", k=rng.randint(1, 4))).strip() or "x")
        for _ in range(500)
    }
    rows = [ROWS[0]._replace(id=name) for name in names]
    write_tracks(tmp_path / "a.csv", rows)
    assert read_tracks(tmp_path / "a.csv") == rows
    cells = [
        line.split(",", 2)[2].removeprefix('"')
        for line in (tmp_path / "a.csv").read_text("utf-8").splitlines()
    ]
    assert not any(cell[0] in "=+-@" for cell in cells)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("0,0,a,1,2,0,4,1,1", "line 2: the box is 0 by 4"),
        ("0,0,a,1,nan,3,4,1,1", "y is 'nan'"),
        ("0.5,0,a,1,2,3,4,1,1", "frame is '0.5'"),
        ("0,0,,1,2,3,4,1,1", "cannot name a target"),
        ("0,0,a,1,2,3,4,7,1", "confidence is 7"),
        ("0,0,a,1,2,3,4,1,2", "visible is '2'"),
        ("0,0,a,1,2,3", "h is empty"),
        ("0,0,a,1,2,3,4,1,1\n0,0,a,9,2,3,4,1,1", "line 3: a has two different rows for frame 0"),
    ],
)
def test_a_bad_row_is_named(tmp_path, lines, message):
    (tmp_path / "a.csv").write_text(HEADER + lines)
    with pytest.raises(FoldtrackError, match=message):
        read_tracks(tmp_path / "a.csv")
