"""Decoded frames that wait on disk to be read backwards."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from foldtrack.files import blaming_temporary_folder
from foldtrack.media.decoding import Layout, VideoPicture
from foldtrack.media.picture import Picture

SHARE_OF_FREE_SPACE = 0.5


def room_for(frame: av.VideoFrame) -> int:
    """How many such frames may wait at once."""
    free = shutil.disk_usage(tempfile.gettempdir()).free
    return int(SHARE_OF_FREE_SPACE * free / sum(plane.buffer_size for plane in frame.planes))


def reversed_on_disk(pictures: Iterable[Picture], layout: Layout) -> Iterator[Picture]:
    """A video's pictures, last first."""
    waiting = []
    with blaming_temporary_folder(), tempfile.TemporaryFile() as file:
        for picture in pictures:
            frame = picture.video_frame
            assert frame
            if frame.format.has_palette:
                frame = frame.reformat(format=layout.format)
            kind = frame.format.name, frame.colorspace, frame.color_range
            waiting.append((file.tell(), picture.index, picture.time, picture.damaged, *kind))
            for plane in frame.planes:
                np.save(file, _rows(plane))
        for offset, index, time, damaged, form, *colours in reversed(waiting):
            frame = av.VideoFrame(*layout.stored_size, form)
            frame.colorspace, frame.color_range = colours
            file.seek(offset)
            for plane in frame.planes:
                stored = np.load(file)
                width = min(plane.line_size, stored.shape[1])  # Rows may be padded differently.
                _rows(plane)[:, :width] = stored[:, :width]
            file.truncate(offset)
            yield VideoPicture(index, time, frame, layout, damaged)


def _rows(plane: Any) -> NDArray[np.uint8]:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)
