"""Whether footage shows, frame for frame, what some rows were made from."""

from contextlib import closing
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldtrack.media.signature import Signatures, signature, unpacked
from foldtrack.media.source import Source

PROBES = 3
"""Frames that are compared first. If they are the very same, no others are decoded."""

PART = 120
"""Otherwise all are compared, this many at a time, so that an edit anywhere shows."""
REACH = 300
"""Frames before and after its place in which a part is looked for."""

# A misfit is 1 less a cosine, so that brightness and contrast do not count.
GRADED = 0.02
"""A copy with other colours has less misfit than this."""
STRETCHED = 0.003
"""A copy of another shape must have less, since it may as well be cropped or padded."""
UNRELATED = 0.6
"""The misfit of two movements that have nothing to do with each other."""

# In grey levels.
STILL = 0.015
"""Less movement than this is rounding."""
FLICKER, WORST_FLICKER = 0.035, 0.12
"""What encoding makes of a still scene, at most: in the better of two copies, and in the worse."""
ALIASING = 0.35
"""What resizing changes, at most."""


class Looks(NamedTuple):
    """What some frames looked like, in order."""

    frames: NDArray[np.int64]
    signatures: Signatures


def difference(footage: Source, stored: Looks, *, stretched: bool) -> str | None:
    """In words, if there is one."""
    changes = np.abs(np.diff(stored.signatures, axis=0, prepend=stored.signatures[:1])).sum(axis=1)
    parts = np.array_split(np.arange(len(changes)), min(PROBES, len(changes)))
    probes = [part[changes[part].argmax()] for part in parts]
    found = unpacked(b"".join(signature(footage.picture(int(frame))) for frame in stored.frames[probes]))
    if np.array_equal(found, stored.signatures[probes]):
        return None
    if _other_scene(stored.signatures[probes], found, UNRELATED):
        return "it was made from other pictures"

    start = max(int(stored.frames[0]) - REACH, 0)
    with closing(footage.frames(start, min(int(stored.frames[-1]) + 1 + REACH, footage.count()))) as pictures:
        found = unpacked(b"".join(map(signature, pictures)))
    for part in np.array_split(np.arange(len(changes)), max(len(changes) // PART, 1)):
        frames, wanted = stored.frames[part], stored.signatures[part]
        places = frames - start
        if shift := _shift(wanted, found, places):
            return f"what it has in frame {frames[0]} comes {abs(shift)} " + (
                f"frame{'s' * (abs(shift) > 1)} {'later' if shift > 0 else 'sooner'}, as in another trim"
            )
        here = found[places]
        if _other_scene(wanted, here, STRETCHED if stretched else GRADED) or _other_movement(wanted, here):
            return f"it was made from other pictures in frames {frames[0]}-{frames[-1]}"
    return None


def _other_scene(one: Signatures, other: Signatures, limit: float) -> bool:
    misfit = _misfit(one, other)
    return misfit > limit and max(_size(one), _size(other)) * (2 * misfit) ** 0.5 > ALIASING


def _other_movement(one: Signatures, other: Signatures) -> bool:
    one, other = _movement(one), _movement(other)
    less, more = sorted([_size(one), _size(other)])
    return (less > FLICKER or more > WORST_FLICKER) and _misfit(one, other) > UNRELATED


def _shift(wanted: Signatures, found: Signatures, places: NDArray[np.int64]) -> int:
    """How many frames from their places the wanted ones fit far better; else 0."""
    misfits = {}
    for shift in range(-REACH, REACH + 1):
        inside = (places + shift >= 0) & (places + shift < len(found))
        if inside.sum() >= max(len(places) / 3, 6) and _size(moving := _movement(wanted[inside])) > STILL:
            misfits[shift] = _misfit(moving, _movement(found[places[inside] + shift]))
    best = min(misfits, key=misfits.__getitem__, default=0)
    return best if 0 in misfits and misfits[best] + 1e-4 < min(misfits[0], UNRELATED) / 2 else 0


def _movement(signatures: Signatures) -> Signatures:
    return signatures - signatures.mean(axis=0)


def _size(signatures: Signatures) -> float:
    return float(np.linalg.norm(signatures)) / signatures.size**0.5


def _misfit(one: Signatures, other: Signatures) -> float:
    return max(1 - float(np.vdot(one, other)) / (_size(one) * _size(other) * one.size + 1e-12), 0.0)
