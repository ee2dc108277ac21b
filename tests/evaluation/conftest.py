import numpy as np
import pytest

from tests.evaluation.footage import moving_boxes, write_sequence


@pytest.fixture(autouse=True)
def private_store(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def benchmark(tmp_path):
    """Two sequences; in `gap` the target is absent from four frames."""
    gap = moving_boxes(24)
    gap[10:14] = np.nan
    write_sequence(tmp_path / "set" / "gap", gap)
    write_sequence(tmp_path / "set" / "plain", moving_boxes(30))
    return tmp_path / "set"
