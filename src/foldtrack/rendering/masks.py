"""Each target's mask, tinted in its colour."""

from foldtrack.formats.track_table import TrackTable
from foldtrack.mask import LEVEL
from foldtrack.media.canvas import Canvas
from foldtrack.pipeline.masks import Segmenter
from foldtrack.rendering import paint
from foldtrack.rendering.overlay import target_colours


class MaskOverlay:
    """Frames come in order."""

    def __init__(self, table: TrackTable, first: Canvas) -> None:
        self._segmenter = Segmenter(table)
        self._colours = dict(zip(table.names, target_colours(table, first).T.tolist(), strict=True))

    def __call__(self, canvas: Canvas, frame: int) -> Canvas:
        for name, mask in self._segmenter(canvas.as_yuv(), frame).items():
            (rows, columns), shares = mask.window(*canvas.size)
            for (plane, step), colour in zip(canvas.planes, self._colours[name], strict=True):
                paint.tint(plane, shares, columns.start, rows.start, step, LEVEL, colour)
        return canvas
