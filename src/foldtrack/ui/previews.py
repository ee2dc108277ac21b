"""One frame as an export would show it, and the outlines of its masks."""

import threading
from fractions import Fraction

import numpy as np
from PIL import Image

from foldtrack.box import Box, checked_box
from foldtrack.errors import FoldtrackError
from foldtrack.estimate import Estimate
from foldtrack.formats.track_table import TrackTable
from foldtrack.formats.tracks import Row
from foldtrack.media.canvas import Canvas, canvases
from foldtrack.media.decoding import BT601, LUMA_WEIGHTS
from foldtrack.rendering import EFFECTS
from foldtrack.ui.pictures import as_jpeg
from foldtrack.ui.products import Order
from foldtrack.ui.session import Session

PREVIEW_SIZE = 960, 540


class Previews:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._kept: tuple[object, TrackTable] | None = None

    def effect(self, order: Order, frame: int) -> bytes:
        """A JPEG, from the rows so far."""
        raise NotImplementedError

    def outlines(self, frame: int, boxes: list[Box]) -> list[list[list[list[float]]]]:
        """For each box, the polygons of the mask that this frame alone gives."""
        from foldtrack.exporting.polygons import polygons
        from foldtrack.pipeline.masks import Segmenter  # It loads the network.

        picture = self._session.pictures.picture(frame)
        rows = [
            Row.of(frame, picture.time, str(at), Estimate(box, 1.0, True)) for at, box in enumerate(boxes)
        ]
        masks = Segmenter(TrackTable(rows))(picture.pixels, frame) if rows else {}
        return [
            [each.round(1).tolist() for each in polygons(masks[id], [x, y, x + w, y + h])]
            if id in masks
            else []
            for _, _, id, x, y, w, h, _, _ in rows
        ]
