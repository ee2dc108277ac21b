"""How the network is run."""

import os
import subprocess
import sys

import numba

PROBE = """
import numpy, psutil, sys, foldtrack
from foldtrack.trackers.default import network
frame, threads = numpy.zeros((64, 64, 3), "u1"), psutil.Process().num_threads()
for _ in range(3):
    foldtrack.Tracker(frame, (9, 9, 20, 20)).update(frame)
assert psutil.Process().num_threads() == threads
assert network.session.cache_info().misses == 1 and "torch" not in sys.modules
"""


def test_one_session_serves_all_with_no_thread_and_no_telemetry_files(tmp_path):
    settings = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    settings |= {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "NUMBA_CACHE_DIR": numba.config.CACHE_DIR}
    subprocess.run([sys.executable, "-c", PROBE], env=settings, check=True)
    assert [path.name for path in tmp_path.rglob("*")] == []


def test_the_papers_trackers_load_no_network():
    probe = "import sys; from foldtrack import MRCT, AtomicTracker; assert 'onnxruntime' not in sys.modules"
    subprocess.run([sys.executable, "-c", probe], check=True)
