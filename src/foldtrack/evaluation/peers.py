"""Other people's trackers behind our contract. A library is imported only when it is asked for."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.estimate import Estimate

PEERS = ("csrt", "kcf", "nanotrack", "nanotrack-ort", "dlib")
NANOTRACK_VISIBLE = 0.8
DLIB_VISIBLE = 7.0

_OPENCV_CLASSES = {"csrt": "TrackerCSRT", "kcf": "TrackerKCF", "nanotrack": "TrackerNano"}


class OpenCVPeer:
    """Takes BGR frames. Keeps its last box when the tracker reports a loss."""

    def __init__(self, create: Callable[[], Any], scored: bool, frame: Any, box: Box) -> None:
        self._tracker, self._scored, self._box = create(), scored, box
        self._tracker.init(frame, (round(box.x), round(box.y), max(round(box.w), 1), max(round(box.h), 1)))

    def update(self, frame: Any) -> Estimate:
        found, box = self._tracker.update(frame)
        if found:
            self._box = Box(*box)
        confidence = self._tracker.getTrackingScore() if self._scored else float(found)
        return Estimate(self._box, confidence, found and confidence > NANOTRACK_VISIBLE)


class DlibPeer:
    """Takes RGB frames. dlib's rectangles include their right and bottom pixels."""

    def __init__(self, dlib: Any, frame: Any, box: Box) -> None:
        self._tracker = dlib.correlation_tracker()
        self._tracker.start_track(frame, dlib.drectangle(box.x, box.y, box.x + box.w - 1, box.y + box.h - 1))

    def update(self, frame: Any) -> Estimate:
        visible = self._tracker.update(frame) > DLIB_VISIBLE
        place = self._tracker.get_position()
        return Estimate(
            Box(place.left(), place.top(), place.width(), place.height()), float(visible), visible
        )


def peer_factory(name: str, models: tuple[Path, ...] = ()) -> Callable[[Any, Box], Any]:
    """What starts the peer of this name, on one thread."""
    if name == "dlib":
        return partial(DlibPeer, _library(name, "dlib", "dlib"))
    cv2 = _library(name, "cv2", "opencv-contrib-python-headless")
    cv2.setNumThreads(1)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # NanoTrack warns at every start.
    if name == "nanotrack-ort":
        from foldtrack.evaluation.nanotrack import NanoTrackModels

        return NanoTrackModels(*models)
    if not hasattr(cv2, _OPENCV_CLASSES[name]):
        raise FoldtrackError(
            f"this OpenCV has no {name}: install opencv-contrib-python-headless in its place"
        )
    create = getattr(cv2, _OPENCV_CLASSES[name]).create
    if name == "nanotrack":
        parameters = cv2.TrackerNano_Params()
        parameters.backbone, parameters.neckhead = map(str, models)
        create = partial(create, parameters)
    return partial(OpenCVPeer, create, name == "nanotrack")


def model_files(name: str, options: str) -> tuple[Path, ...]:
    """The files that a peer loads: NanoTrack's backbone and head, from the option `models=FOLDER`."""
    if not name.startswith("nanotrack"):
        if options:
            raise FoldtrackError(f"{name} takes no options, but was given {options!r}")
        return ()
    option, _, folder = options.partition("=")
    if option != "models" or not folder:
        raise FoldtrackError(f"{name} needs its two model files: give {name}:models=FOLDER")
    found = [list(Path(folder).expanduser().glob(f"*{part}*.onnx")) for part in ("backbone", "head")]
    if any(len(files) != 1 for files in found):
        raise FoldtrackError(f"{folder} must hold one *backbone*.onnx and one *head*.onnx for nanotrack")
    return tuple(files[0].resolve() for files in found)


def _library(peer: str, module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise FoldtrackError(f"the tracker {peer} needs {module}: run pip install {package}") from error
