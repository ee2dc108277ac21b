"""A crop that follows the targets as a camera operator would."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from foldtrack.errors import FoldtrackError
from foldtrack.formats.track_table import TrackTable
from foldtrack.media.canvas import Canvas
from foldtrack.rendering import paint
from foldtrack.vision.arrays import Doubles, Integers

SMOOTHING = 0.5
"""The standard deviation of the path's smoothing, in seconds."""

WIDEST_SMOOTHING = 120.0
"""The same in frames, at most: slow-motion footage has thousands a second."""

PULLS = 4


class Follower:
    """Cuts the largest window of a shape (columns over rows), divided by `zoom`, out of each frame."""

    def __init__(self, table: TrackTable, first: Canvas, shape: float, zoom: float) -> None:
        width, height = first.size
        largest = min(width, height * shape), min(height, width / shape)
        window = np.array([max(2, 2 * round(side / zoom / 2)) for side in largest])
        self._window = Canvas(window[0], window[1], first.tagged_colours())
        self._first = table.first
        self._path = camera_path(table, window, np.array(first.size))

    def __call__(self, canvas: Canvas, frame: int) -> Canvas:
        left, top = self._path[min(max(frame - self._first, 0), len(self._path) - 1)]
        for (plane, step), (window, _) in zip(canvas.planes, self._window.planes, strict=True):
            paint.crop(plane, left / step, top / step, window)
        return self._window


def camera_path(table: TrackTable, window: Integers, frame_size: Integers) -> Doubles:
    """The window's top-left corner in each frame from the first row to the last."""
    if not table.visible.any():
        raise FoldtrackError("no target is ever visible, so there is nothing to follow: track it again")
    seen, starts = np.unique(table.frames[table.visible], return_index=True)
    corners = table.corners[table.visible]
    together = np.hstack(
        [np.minimum.reduceat(corners[:, :2], starts), np.maximum.reduceat(corners[:, 2:], starts)]
    )
    frames = np.arange(table.first, table.last + 1)
    subject = np.stack([np.interp(frames, seen, edge) for edge in together.T], axis=1)

    # The window holds the subject or, where the subject is the larger, lies within it.
    limits = np.sort([subject[:, :2], subject[:, 2:] - window], axis=0).clip(0, frame_size - window)
    path = ((subject[:, :2] + subject[:, 2:] - window) / 2).clip(0, frame_size - window)
    sigma = min(SMOOTHING * (table.rate or 1), WIDEST_SMOOTHING)
    path = gaussian_filter1d(path, sigma, axis=0, mode="nearest")
    # Where that lets a fast subject out, pull the path back, by ever finer and always smooth amounts.
    while (sigma := sigma * 0.8) > 1:
        for _ in range(PULLS):
            path += 2 * gaussian_filter1d(path.clip(*limits) - path, sigma, axis=0, mode="nearest")
    return path.clip(*limits)
