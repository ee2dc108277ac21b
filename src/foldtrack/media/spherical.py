"""The tag that makes a player show an MP4 as 360 video (Google's Spherical Video V2)."""

import struct
from pathlib import Path
from typing import NamedTuple

import av

# FFmpeg's numbers.
_EQUIRECTANGULAR, _CUBEMAP, _TILE, _HALF = range(4)
_STEREO_MODES = {1: 2, 2: 1}
"""For side by side, and for top and bottom."""

ROOM = 256
"""Bytes of other tags that the index must have, which then make way for this one."""


class Projection(NamedTuple):
    tag: bytes = b""
    """The boxes for a sample entry."""
    wraps: bool = False
    """Whether the picture's left and right edges meet."""


def projection_of(frame: av.VideoFrame | None) -> Projection:
    mapping = frame and frame.side_data.get("SPHERICAL")
    if not frame or not mapping:
        return Projection()
    kind, yaw, pitch, roll, left, top, right, bottom, padding = struct.unpack_from("=4i5I", bytes(mapping))
    if kind == _HALF:
        left = right = 1 << 30
    if kind == _CUBEMAP:
        layout = _box(b"cbmp", struct.pack(">3I", 0, 0, padding))
    elif kind in (_EQUIRECTANGULAR, _TILE, _HALF):
        layout = _box(b"equi", struct.pack(">5I", 0, top, bottom, left, right))
    else:
        return Projection()
    pose = _box(b"prhd", struct.pack(">4i", 0, yaw, pitch, roll))
    tag = _box(b"sv3d", _box(b"svhd", bytes(4) + b"foldtrack\0") + _box(b"proj", pose + layout))
    stereo = frame.side_data.get("STEREO3D")
    if stereo and (mode := _STEREO_MODES.get(struct.unpack_from("=i", bytes(stereo))[0])):
        tag = _box(b"st3d", struct.pack(">IB", 0, mode)) + tag
    return Projection(tag, kind != _CUBEMAP and left == right == 0)


def add_tag(path: Path, tag: bytes) -> None:
    """PyAV cannot give one to an encoder. The index keeps its size, so no offset in it changes."""
    with path.open("rb+") as file:
        start = 0
        while (header := file.read(8))[4:] not in (b"moov", b""):
            start = file.seek(start + int.from_bytes(header[:4]))
        index = _children(file.read(int.from_bytes(header[:4]) - 8))
        kept = b"".join(box for box in index if box[4:8] != b"udta")
        tagged = _inserted(kept, [b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"], tag)
        file.seek(start + 8)
        file.write(tagged + _box(b"free", bytes(sum(map(len, index)) - len(tagged) - 8)))


def _box(kind: bytes, content: bytes) -> bytes:
    return (8 + len(content)).to_bytes(4) + kind + content


def _children(content: bytes) -> list[bytes]:
    boxes = []
    while content:
        size = int.from_bytes(content[:4])
        boxes.append(content[:size])
        content = content[size:]
    return boxes


def _inserted(content: bytes, path: list[bytes], tag: bytes) -> bytes:
    """With the tag at the end of the first box along a path."""
    if not path:
        return content + tag
    kind, boxes = path[0], _children(content)
    place = [box[4:8] for box in boxes].index(kind)
    inner = 16 if kind == b"stsd" else 8  # It counts its entries first.
    boxes[place] = _box(kind, boxes[place][8:inner] + _inserted(boxes[place][inner:], path[1:], tag))
    return b"".join(boxes)
