from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The same examples every time; --hypothesis-profile=long looks for new ones.
settings.register_profile("long", max_examples=500, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("quick", settings.get_profile("long"), max_examples=60, derandomize=True)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """Public footage kept beside the checkout; tests that need it skip where it is absent."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is not here")
    return folder
