from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Public footage kept beside the checkout; tests that need it skip where it is absent."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is not here")
    return folder
