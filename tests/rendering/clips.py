"""Small clips made by the ffmpeg program, which also reads the results independently."""

import json
import subprocess

import numpy as np

from foldtrack import State
from foldtrack.formats.tracks import Row
from tests import footage

WIDTH, HEIGHT, RATE, FRAMES = 160, 96, 25, 20
PATTERN = f"-f lavfi -i testsrc2=size={WIDTH}x{HEIGHT}:rate={RATE}:duration={FRAMES / RATE}"


def ffmpeg(*arguments):
    """Strings are split at spaces; paths are not."""
    words = [word for part in arguments for word in (part.split() if isinstance(part, str) else [part])]
    return footage.ffmpeg(*words)


def probe(path, *more):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_format", "-show_streams", *more, path]
    return json.loads(subprocess.check_output(command))


def times_of(path):
    frames = probe(path, "-select_streams", "v:0", "-show_entries", "frame=best_effort_timestamp_time")[
        "frames"
    ]
    return np.array([float(frame["best_effort_timestamp_time"]) for frame in frames])


def shown(path, size=(WIDTH, HEIGHT), filters="null"):
    """Frames x rows x columns x RGB, upright."""
    options = f"-map 0:v:0 -vsync 0 -vf {filters} -sws_flags +accurate_rnd+full_chroma_int"
    options += " -f rawvideo -pix_fmt rgb24 -"
    return np.frombuffer(ffmpeg("-i", path, options), np.uint8).reshape(-1, *size[::-1], 3).astype(int)


def with_states(rows, states):
    """`states` has a word for each row; a dash leaves the row out."""
    return [
        row._replace(visible=State(word).visible).having(state=State(word))
        for row, word in zip(rows, states.split(), strict=True)
        if word != "-"
    ]


def rows_of(boxes, name="car1", lost=(), times=None, first=0):
    return [
        Row(frame, frame / RATE if times is None else times[frame], name, *box, 0.9, frame not in lost)
        for frame, box in enumerate(boxes, first)
    ]
