import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def read_by_others():
    python = os.environ.get("FOLDTRACK_READERS")
    if not python:
        pytest.skip("FOLDTRACK_READERS does not name a Python with tests/exporting/readers.txt installed")
    script = Path(__file__).with_name("readers.py")
    return lambda *arguments: json.loads(subprocess.check_output([python, script, *arguments]))
