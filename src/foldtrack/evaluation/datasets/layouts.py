"""The layouts other than OTB's. Each function lists the sequences that it recognises in a folder."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from foldtrack.errors import FoldtrackError
from foldtrack.evaluation.datasets.folders import (
    Entry,
    Listing,
    excerpt,
    facts,
    footage,
    listing,
    subfolders,
    videos,
)
from foldtrack.evaluation.datasets.labels import mask_boxes, mask_objects, read_column, read_labels
from foldtrack.evaluation.sequence import Absence, Sequence
from foldtrack.media.images import in_order

_LASOT_ABSENCES = ("full_occlusion.txt", "out_of_view.txt")
_ABSENT_VALUES = {**dict.fromkeys(_LASOT_ABSENCES, 1), "absence.label": 1, "cover.label": 0}


def groundtruth(folder: Path, contents: Listing) -> list[Entry]:
    """VOT, GOT-10k and LaSOT: `groundtruth.txt`, with absences in side files."""
    if "groundtruth.txt" not in contents:
        return []
    lasot = any(name in contents for name in _LASOT_ABSENCES)
    in_category = lasot and folder.name.rpartition("-")[0] == folder.parent.name
    home = folder.parent.parent if in_category else folder.parent
    return [Entry(home, folder.name, partial(_load_groundtruth, folder, lasot))]


def _load_groundtruth(folder: Path, lasot: bool) -> Sequence:
    origin, absence = (1, Absence.MISS) if lasot else (0, Absence.LEFT_OUT)
    contents = listing(folder)
    truth = read_labels(contents["groundtruth.txt"], origin)
    for name in _ABSENT_VALUES.keys() & contents.keys():
        truth[read_column(contents[name], len(truth)) == _ABSENT_VALUES[name]] = np.nan
    boxes_file = f"{folder.name}/{folder.name}_001.txt" if "absence.label" in contents else ""
    return Sequence(folder.name, footage(folder), truth, origin, boxes_file=boxes_file, absence=absence)


def uav123(folder: Path, contents: Listing) -> list[Entry]:
    """`anno/SET/NAME.txt` and `data_seq/`, for UAV123, UAV20L and UAV123_10fps."""
    if not {"anno", "data_seq"} <= contents.keys():
        return []
    sets = subfolders(contents["anno"])
    return [
        Entry(
            folder / labels.name if len(sets) > 1 else folder,
            path.stem,
            partial(_load_uav123, path, contents["data_seq"]),
        )
        for labels in sets
        for name, path in listing(labels).items()
        if name.endswith(".txt")
    ]


def _load_uav123(labels: Path, frames: Path) -> Sequence:
    name, kind = labels.stem, labels.parent.name
    # UAV20L uses UAV123's videos whole; UAV123 cuts the long ones into parts such as bird1_2.
    source = frames / ("UAV123" if kind == "UAV20L" else kind) / re.sub(r"_\d+$", "", name)
    truth = read_labels(labels, 1)
    known = None if kind == "UAV20L" else facts("uav123.csv").get(name)
    if known is None:
        return Sequence(name, source, truth, absence=Absence.MISS_BUT_PRECISE)
    step = 3 if kind.endswith("10fps") else 1
    first, last = ((int(known[end]) - 1) // step + 1 for end in ("first", "last"))
    if len(truth) != last - first + 1:
        raise FoldtrackError(f"{name} has {last - first + 1} frames but {len(truth)} labels: check {labels}")
    return Sequence(
        name, source, truth, excerpt_from=excerpt(source, first, last), absence=Absence.MISS_BUT_PRECISE
    )


def davis(folder: Path, contents: Listing) -> list[Entry]:
    """`JPEGImages/480p/NAME/` and `Annotations/480p/NAME/`. Each object of the first mask is a sequence."""
    if not {"jpegimages", "annotations"} <= contents.keys():
        return []
    annotations = contents["annotations"]
    sizes = [size for size in subfolders(annotations) if subfolders(size)] or [annotations]
    entries = []
    for size in sizes:
        for masks in subfolders(size):
            source = contents["jpegimages"] / masks.relative_to(annotations)
            objects = _first_objects(masks)
            for number in objects:
                name = f"{masks.name}-{number}" if len(objects) > 1 else masks.name
                home = folder / size.name if len(sizes) > 1 else folder
                entries.append(Entry(home, name, partial(_load_davis, name, source, masks, number)))
    return entries


def _first_objects(masks: Path) -> list[int]:
    try:
        return mask_objects(in_order(masks.iterdir())[0]) or [1]
    except (IndexError, OSError):
        return [1]  # Loading it will name the fault, without stopping the other sequences.


def _load_davis(name: str, source: Path, masks: Path, number: int) -> Sequence:
    paths = tuple(in_order(masks.iterdir()))
    return Sequence(name, source, mask_boxes(paths, number), origin=0, masks=paths, mask_object=number)


def labelled_videos(folder: Path, contents: Listing) -> list[Entry]:
    """`clip.mp4` beside `clip.txt` or `clip.csv`, 1-based as in OTB."""
    return [
        Entry(folder, video.stem, partial(_load_video, video, labels[0]))
        for video in videos(contents)
        if (
            labels := [contents[n] for end in (".txt", ".csv") if (n := video.stem.lower() + end) in contents]
        )
    ]


def _load_video(video: Path, labels: Path) -> Sequence:
    return Sequence(video.stem, video, read_labels(labels, 1))
