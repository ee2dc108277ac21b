"""NanoTrack v2 on ONNX Runtime, which runs its network faster than OpenCV does. The settings are OpenCV's."""

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from foldtrack.box import Box
from foldtrack.estimate import Estimate
from foldtrack.evaluation.peers import NANOTRACK_VISIBLE
from foldtrack.trackers.default.network import one_thread_session

_TEMPLATE, _SEARCH, _GRID, _STRIDE = 127, 255, 16, 16
_PENALTY, _WINDOW_INFLUENCE, _SIZE_RATE = 0.055, 0.455, 0.37
_WINDOW = np.outer(np.hanning(_GRID), np.hanning(_GRID)).ravel()


class NanoTrackModels:
    """Starts a tracker when it is called with a BGR frame and a box."""

    def __init__(self, backbone: Path, head: Path) -> None:
        # The file fixes the input's size, which ONNX Runtime enforces, so OpenCV encodes the one template.
        self.template_backbone = cv2.dnn.readNet(str(backbone))
        self.backbone, self.head = (one_thread_session(path.read_bytes()) for path in (backbone, head))

    def __call__(self, frame: Any, box: Box) -> "NanoTrack":
        return NanoTrack(self, frame, box)


class NanoTrack:
    def __init__(self, models: NanoTrackModels, frame: Any, box: Box) -> None:
        self._models, self._box = models, box
        self._border = cv2.mean(frame)
        models.template_backbone.setInput(self._crop(frame, _padded_side(box.w, box.h), _TEMPLATE))
        self._template = models.template_backbone.forward()

    def update(self, frame: Any) -> Estimate:
        box, side = self._box, _padded_side(*self._box[2:])
        scale = _TEMPLATE / side
        # OpenCV divides the two sizes as whole numbers.
        crop = self._crop(frame, side * (_SEARCH // _TEMPLATE), _SEARCH)
        (features,) = self._models.backbone.run(None, {"input": crop})
        logits, reaches = self._models.head.run(None, {"input1": self._template, "input2": features})
        logits, (left, top, right, bottom) = logits.reshape(2, -1), reaches.reshape(4, -1)
        scores, w, h = 1 / (1 + np.exp(logits[0] - logits[1])), left + right, top + bottom
        growth, stretch = _padded_side(w, h) / _TEMPLATE, box.w / box.h * h / w
        change = np.maximum(growth, 1 / growth) * np.maximum(stretch, 1 / stretch)
        merits = scores * np.exp(_PENALTY * (1 - change))
        best = int(np.argmax((1 - _WINDOW_INFLUENCE) * merits + _WINDOW_INFLUENCE * _WINDOW))
        row, column = divmod(best, _GRID)
        dx = (_STRIDE * (column - _GRID // 2) + (right[best] - left[best]) / 2) / scale
        dy = (_STRIDE * (row - _GRID // 2) + (bottom[best] - top[best]) / 2) / scale
        rate, (cx, cy), (height, width) = _SIZE_RATE * merits[best], box.centre, frame.shape[:2]
        self._box = Box.around(
            min(max(cx + dx, 0), width),
            min(max(cy + dy, 0), height),
            min(max(box.w + rate * (w[best] / scale - box.w), 10), width),
            min(max(box.h + rate * (h[best] / scale - box.h), 10), height),
        )
        return Estimate(self._box, float(scores[best]), bool(scores[best] > NANOTRACK_VISIBLE))

    def _crop(self, frame: Any, side: float, pixels: int) -> Any:
        (cx, cy), step = self._box.centre, math.floor(side) / pixels
        corner = step * (pixels - 1) / 2 + 0.5
        to_frame = np.array([[step, 0, cx - corner], [0, step, cy - corner]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(frame, to_frame, (pixels, pixels), flags=flags, borderValue=self._border)
        return np.stack(cv2.split(patch)[::-1], dtype=np.float32)[None]


def _padded_side(w: Any, h: Any) -> Any:
    """Of the square with the area of a box and its context."""
    return ((w + (w + h) / 2) * (h + (w + h) / 2)) ** 0.5
