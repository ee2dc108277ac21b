"""What is loaded, and when."""

import subprocess
import sys

import pytest

OPTIONAL = {"av", "cv2", "dask", "distributed", "dlib", "fastapi", "jinja2", "matplotlib", "uvicorn"}


def python(program, *arguments):
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)


def loaded_by(program):
    ended = python(f"{program}\nimport sys; print(*sys.modules)")
    assert ended.returncode == 0, ended.stderr
    return set(ended.stdout.split())


def test_the_package_alone_loads_nothing_heavy():
    assert not loaded_by("import foldtrack") & {*OPTIONAL, "numba", "numpy", "PIL", "typer"}


def test_tracking_arrays_loads_no_decoder_and_no_extra():
    program = "import foldtrack, numpy; list(foldtrack.track([numpy.eye(50)] * 2, (9, 9, 20, 20)))"
    assert not loaded_by(program) & OPTIONAL


@pytest.mark.parametrize(
    ("missing", "arguments", "extra"),
    [
        ("fastapi", "ui clip.mp4", "ui"),
        ("matplotlib", "eval . --report report", "plots"),
        ("distributed", "batch jobs.csv -o tracks --scheduler tcp://127.0.0.1:0", "cluster"),
    ],
)
def test_a_missing_extra_is_named_with_its_command(tmp_path, monkeypatch, missing, arguments, extra):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "jobs.csv").write_text("source,box\nclip.mp4,1 2 3 4\n")
    program = f"import sys; sys.modules[{missing!r}] = None; from foldtrack.cli import main; main()"
    ended = python(program, *arguments.split())
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
    assert f'pip install ".[{extra}]"' in ended.stderr
