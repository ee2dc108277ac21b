"""The trained network. It is loaded once, and every tracker and thread shares it."""

from functools import cache
from importlib import resources

import onnxruntime

WEIGHTS = "network.onnx"


def one_thread_session(model: bytes) -> onnxruntime.InferenceSession:
    """It runs on its caller's thread, and starts none of its own."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


@cache
def session() -> onnxruntime.InferenceSession:
    # Read from Python, so that stored results are known to depend on the file.
    return one_thread_session(resources.files(__package__).joinpath(WEIGHTS).read_bytes())
