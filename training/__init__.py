"""Makes the default tracker's network from public photographs and masks: see docs/network.md."""

# It must be the first to load ONNX Runtime, to turn telemetry off.
import foldtrack.trackers.default.network  # noqa: F401
