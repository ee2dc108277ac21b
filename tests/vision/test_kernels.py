"""The first run, on a small kernel of its own."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from foldtrack.vision.kernels import kernel

@kernel("int64(int64)")
def double(value):
    return 2 * value

@kernel("int64(int64)")
def square(value):
    return value * value

print(double(square(3)))
"""
ONCE = "Compiling foldtrack for this computer; later runs start at once.\n"


@pytest.fixture
def launch(tmp_path):
    """Runs the program in this many processes at once, and gives what each says."""
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    options = {"env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def run(count=1):
        started = [
            subprocess.Popen([sys.executable, tmp_path / "program.py"], **options) for _ in range(count)
        ]
        results, messages = zip(*(process.communicate() for process in started), strict=True)
        assert results == ("18\n",) * count
        return list(messages)

    return run


def test_processes_that_start_together_leave_a_sound_cache(launch):
    assert set(launch(3)) - {""} == {ONCE}
    assert launch() == [""]


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache is elsewhere")
def test_a_read_only_install_uses_the_users_cache(launch, tmp_path):
    (tmp_path / "__pycache__").touch()  # Unlike permissions, a file in the folder's place stops root too.
    assert launch() + launch() == [ONCE, ""]


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache is elsewhere")
def test_with_nowhere_to_write_it_runs_and_names_the_cure(launch, tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "cache").touch()
    [message] = launch()
    assert "NUMBA_CACHE_DIR" in message and message.count("\n") == 1
