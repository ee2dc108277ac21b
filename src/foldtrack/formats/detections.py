"""MOTChallenge's rows, `frame,id,x,y,w,h[,score,...]`, in which frames and pixels count from 1."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from foldtrack.errors import FoldtrackError
from foldtrack.files import PathLike
from foldtrack.formats.table import HEADER_WITHIN, read_numbers
from foldtrack.formats.text import TextFile

MAX_NUMBER = 1e9

_HEADER = re.compile(r"\w*frame\w* \w*id (x|\w*left) (y|\w*top) (w|\w*width) (h|\w*height)\b")
_LAYOUT = "give MOTChallenge's frame,id,x,y,w,h,score, with frames from 1"


def read_mot(path: PathLike) -> NDArray[np.float64]:
    """Frame, id, x, y, w, h, score and class for each row, with frames and pixels from 0.

    A score or a class that is not given is -1.
    """
    if Path(path).is_file():  # A pipe can be read only once.
        _check_header(path)
    rows = read_numbers(path)
    if not rows:
        raise FoldtrackError(f"{path} has no rows: {_LAYOUT}")
    table = np.array([(row + [-1.0] * 7)[:8] for row in rows])
    faults = {
        "has fewer than 6 numbers": np.array([len(row) < 6 for row in rows]),
        "has a number that is out of range": ~(np.abs(table) < MAX_NUMBER).all(axis=1),
        "does not begin with a frame from 1": (table[:, 0] < 1) | (table[:, 0] != table[:, 0].round()),
        "has no whole number as its id": table[:, 1] != table[:, 1].round(),
        "has a box with a negative side": table[:, 4:6].min(axis=1) < 0,
    }
    for fault, found in faults.items():
        if found.any():
            raise FoldtrackError(f"row {found.argmax() + 1} of {path} {fault}: {_LAYOUT}")
    if table[:, 5].max() <= 1:
        raise FoldtrackError(f"no box in {path} is over 1 pixel high: {_LAYOUT}, and boxes in pixels")
    table[:, [0, 2, 3]] -= 1
    return table[np.argsort(table[:, 0], kind="stable")]


def _check_header(path: PathLike) -> None:
    """The columns are read by place, so a header must not name others."""
    for line in map(str.lower, islice(TextFile(path), HEADER_WITHIN)):
        names = re.findall(r"\w+", line)
        if (
            len(names) >= 5
            and any("frame" in name for name in names)
            and re.search(r"\b(x\d?|xmin|\w*left)\b", line)
        ):
            if not _HEADER.match(" ".join(names)):
                raise FoldtrackError(f"the header of {path} names other columns: {_LAYOUT}")
            return


def read_detections(path: PathLike) -> dict[int, NDArray[np.float64]]:
    """Rows of x, y, w, h and score for each frame that the detector saw."""
    table = read_mot(path)
    if (table[:, 6] == -1).all():
        table[:, 6] = 1
    frames, starts = np.unique(table[:, 0].astype(int), return_index=True)
    found = dict(zip(frames.tolist(), np.split(table[:, 2:7], starts[1:]), strict=True))
    return dict.fromkeys(_empty_frames(list(found)), np.empty((0, 5))) | found


def _empty_frames(frames: list[int], most: int = 100) -> Iterator[int]:
    """A frame in which nothing was found has no row, but the detector's usual step shows that it was seen."""
    step = median_low([b - a for a, b in pairwise(frames)] or [1])
    for a, b in pairwise(frames):
        yield from range(a + step, b - step + 1, step)[:most]
