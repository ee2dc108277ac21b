import subprocess
import sys
from subprocess import PIPE

import pytest

from foldtrack import FoldtrackError
from foldtrack.files import check_output, replacing


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "a.csv").write_text("earlier")
    return tmp_path / "a.csv"


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_known_under_another_name(earlier, link):
    other = earlier.with_name("b.csv")
    getattr(other, link)(earlier)
    with pytest.raises(FoldtrackError, match="would replace"):
        check_output(other, [earlier])


def test_success_replaces_the_file_behind_a_link_and_keeps_its_mode(earlier):
    earlier.chmod(0o600)
    link = earlier.with_name("link.csv")
    link.symlink_to(earlier)
    with replacing(link) as partial:
        partial.write_text("later")
        assert earlier.read_text() == "earlier"
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777, link.is_symlink()) == ("later", 0o600, True)
    assert len(list(earlier.parent.iterdir())) == 2


WRITER = """
import sys
from foldtrack.files import replacing
with replacing(sys.argv[1]):
    print(flush=True)
    input()
"""


def test_a_killed_runs_draft_is_cleared_but_not_a_running_ones(earlier, monkeypatch):
    def names_after_a_success():
        with replacing(earlier) as partial:
            partial.write_text("later")
        return [path.name for path in earlier.parent.iterdir()]

    monkeypatch.setattr("foldtrack.files.SETTLED_SECONDS", -1)
    with subprocess.Popen([sys.executable, "-c", WRITER, earlier], stdin=PIPE, stdout=PIPE) as other:
        other.stdout.readline()
        assert len(names_after_a_success()) == 2
        other.kill()
    assert names_after_a_success() == ["a.csv"]


def test_failures_replace_nothing_not_even_each_other(earlier):
    for text, keep in (("one", True), ("two", True), ("three", False)):
        with pytest.raises(KeyboardInterrupt), replacing(earlier, keep_partial=keep) as partial:
            partial.write_text(text)
            raise KeyboardInterrupt
    found = {path.name: path.read_text() for path in earlier.parent.iterdir()}
    assert found == {"a.csv": "earlier", "a.partial.csv": "one", "a.partial-2.csv": "two"}
