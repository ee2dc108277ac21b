"""Which frame has which timestamp, from a video's packets alone, without decoding them."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import av
import numpy as np

REORDER_DEPTH = 16
"""Encoders put at most this many frames between two that others refer to."""


@dataclass(frozen=True)
class Timeline:
    stamps: Sequence[int]
    """Of every frame, rising."""
    keys: Sequence[int]
    """The frames that decoding can start from, rising; 0 is one."""
    in_stored_order: bool
    """Whether the stamps only count packets, as in AVI, although the codec shows them in another order."""

    def begins_with(self, stamps: Sequence[int | None]) -> bool:
        if self.in_stored_order:
            return set(stamps) <= set(self.stamps[: len(stamps) + REORDER_DEPTH // 2])
        return list(stamps) == list(self.stamps[: len(stamps)])

    def key_number(self, key: int, following: Sequence[int | None]) -> int:
        """The number of the frame for `keys[key]`, given the stamps of some frames shown after it."""
        if not self.in_stored_order:
            return self.keys[key]
        # The packets stored straight after a key frame may be shown before it.
        return min(filter(None, map(self.index_of, following)), default=len(self.stamps)) - 1

    def index_of(self, stamp: int | None) -> int | None:
        if stamp is None:
            return None
        index = bisect_left(self.stamps, stamp)
        return index if index < len(self.stamps) and self.stamps[index] == stamp else None


def key_before(keys: Sequence[int], index: int) -> int:
    """The place in `keys` of the last one at or before a frame."""
    return bisect_right(keys, index) - 1


def read_timeline(
    stream: av.VideoStream, packets: Iterable[av.Packet], opening: Sequence[int | None], damaged: bool
) -> Timeline | None:
    """The timeline, if the packets' stamps are sound and agree with those of the `opening` decoded frames.

    If some packets among those were `damaged`, their frames may be missing.
    """
    stamps, keys = array("q"), array("q")
    codec = stream.codec_context.codec.canonical_name
    field = 0.75 / (stream.guessed_rate * stream.time_base) if stream.guessed_rate and stream.time_base else 0
    fields = array("b")
    for packet in packets:
        if not packet.size or packet.is_discard or _is_hidden(codec, packet):
            continue
        if packet.pts is None:
            return None
        stamps.append(packet.pts)
        fields.append(0 < (packet.duration or 0) < field)
        if packet.is_keyframe:
            keys.append(packet.pts)
    stored, is_field = np.array(stamps), np.array(fields, bool)
    second_fields = is_field & (np.cumsum(is_field) % 2 == 0)
    found = None
    # Some interlaced video has a packet for each half of a frame.
    for candidate in (stored, stored[~second_fields]):
        candidate = candidate[candidate >= (opening[0] or 0)]
        order = np.argsort(candidate, kind="stable")
        shown = candidate[order]
        moved = np.abs(order - np.arange(len(order))).max(initial=0)
        if moved > 4 * REORDER_DEPTH or np.any(np.diff(shown) == 0):
            continue
        starts = np.union1d([0], np.flatnonzero(np.isin(shown, keys)))
        in_stored_order = bool(stream.codec_context.has_b_frames and not moved)
        timeline = Timeline(array("q", shown), array("q", starts), in_stored_order)
        if timeline.begins_with(opening):
            return timeline
        if damaged and list(opening) == sorted(set(shown[: 64 * len(opening)].tolist()) & set(opening)):
            found = timeline
    return found


def _is_hidden(codec: str, packet: av.Packet) -> bool:
    """VP8 and VP9 may give a packet of its own to a frame that is only a reference for others."""
    if codec not in ("vp8", "vp9"):
        return False
    data = memoryview(packet)
    if codec == "vp8":
        return not data[0] & 0x10
    if data[-1] & 0xE0 == 0xC0:  # A superframe ends with a shown frame.
        return False
    flags = data[0] << 1 if data[0] & 0x30 == 0x30 else data[0]  # Profile 3 has a reserved bit first.
    return not flags & 0b1010  # Neither show_existing_frame nor show_frame.
