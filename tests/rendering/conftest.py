import shutil

import pytest

from tests.rendering.clips import PATTERN, ffmpeg


@pytest.fixture(scope="session", autouse=True)
def needs_ffmpeg():
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    ffmpeg(PATTERN, "-pix_fmt yuv420p", path)
    return path


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.mp4"
