"""OTB's layout: `groundtruth_rect.txt`, 1-based, beside `img/` or a video. DTB70 and others share it."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from foldtrack.evaluation.datasets.folders import Entry, Listing, excerpt, facts, footage
from foldtrack.evaluation.datasets.labels import read_labels
from foldtrack.evaluation.sequence import Sequence
from foldtrack.media.images import in_order

SUBSETS = ("otb2013", "tb50", "tb100")
ATTRIBUTES = {
    "BC": "background clutter",
    "DEF": "deformation",
    "FM": "fast motion",
    "IPR": "in-plane rotation",
    "IV": "illumination variation",
    "LR": "low resolution",
    "MB": "motion blur",
    "OCC": "occlusion",
    "OPR": "out-of-plane rotation",
    "OV": "out of view",
    "SV": "scale variation",
}

_LABELS = re.compile(r"groundtruth_rect(?:\.(\d+))?\.txt")


def recognise(folder: Path, contents: Listing) -> list[Entry]:
    files = {match[1]: path for name, path in contents.items() if (match := _LABELS.fullmatch(name))}
    # Human4 has an empty file for a first target that was never labelled.
    targets = {number: path for number, path in files.items() if not number or path.read_bytes().strip()}
    entries = []
    for number, labels in targets.items():
        name = f"{folder.name}-{number}" if number else folder.name
        boxes_file = f"{folder.name}.{number}.txt" if number and len(targets) > 1 else f"{folder.name}.txt"
        entries.append(Entry(folder.parent, name, partial(_load, name, labels, boxes_file)))
    return entries


def _load(name: str, labels: Path, boxes_file: str) -> Sequence:
    sequence = Sequence(name, footage(labels.parent), read_labels(labels, 1), boxes_file=boxes_file)
    known = facts("otb.csv").get(name.lower())
    # Other sets use some of OTB's names for other footage; the length tells them apart.
    if known is None or len(sequence) != int(known["last"]) - int(known["first"]) + 1:
        return sequence
    return replace(
        sequence,
        excerpt_from=_labelled_part(sequence, int(known["first"]), int(known["last"])),
        omitted=int(known["omitted"]),
        attributes=tuple(known["attributes"].split()),
        subsets=tuple(known["subsets"].split()),
    )


def _labelled_part(sequence: Sequence, first: int, last: int) -> int | None:
    """Five sequences come with more images than labels. Any other difference stays an error."""
    longer = sequence.name.lower() in ("david", "diving", "football1", "freeman3", "freeman4")
    if longer and sequence.source.is_dir() and len(in_order(sequence.source.iterdir())) != len(sequence):
        return excerpt(sequence.source, first, last)
    return None
