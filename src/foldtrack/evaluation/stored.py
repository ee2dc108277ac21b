"""Raw boxes on disk, in got10k's layout and in the pixel numbering of the set's own labels."""

import re
from pathlib import Path

import numpy as np

from foldtrack.errors import FoldtrackError
from foldtrack.evaluation.datasets.labels import read_column, read_labels
from foldtrack.evaluation.protocols import Trial, one_pass
from foldtrack.evaluation.sequence import Floats, Run, Sequence, filled_run
from foldtrack.files import replacing


class StoredBoxes:
    """A folder of one tracker's results, made by this program or by another."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise FoldtrackError(f"there is no folder {folder} of stored boxes: check the path")
        self.folder = folder
        self._files = {_plain(path.relative_to(folder).as_posix()): path for path in folder.rglob("*.*")}

    def files(self, set_name: str, sequence: Sequence, protocol: str, count: int) -> list[Path]:
        """The file for each trial; none if the folder lacks one of them."""
        spellings = [_file_names(sequence, protocol, count)]
        if protocol == "ope":
            spellings += [[f"{sequence.name}.txt"], [f"{sequence.name}/{sequence.name}_001.txt"]]
        for prefix in (f"{set_name}/", ""):
            for names in spellings:
                keys = [_plain(prefix + name) for name in names]
                if all(key in self._files for key in keys):
                    return [self._files[key] for key in keys]
        return []


def read_run(path: Path, sequence: Sequence, trial: Trial) -> tuple[Trial, Run]:
    """A stored run, and the trial that it turns out to be."""
    boxes = read_labels(path, sequence.origin)
    if sequence.omitted and trial.start == 0 and len(boxes) == len(sequence) - sequence.omitted:
        trial = trial._replace(start=sequence.omitted + one_pass(sequence.truth[sequence.omitted :])[0].start)
    count = len(sequence) - trial.start
    if len(boxes) not in (count, len(sequence)):
        raise FoldtrackError(f"{path} has {len(boxes)} boxes for {count} frames: give one for each")

    def column(kind: str, otherwise: float) -> Floats:
        side = _side_file(path, kind)
        return read_column(side, len(boxes))[-count:] if side.exists() else np.full(count, otherwise)

    visible, seconds = column("visible", 1) != 0, column("time", np.nan)
    seconds[0] = np.nan
    boxes = boxes[-count:]
    boxes[0] = trial.box
    return trial, filled_run(boxes, visible, np.where(seconds > 0, seconds, np.nan))


def write_runs(folder: Path, sequence: Sequence, protocol: str, runs: list[Run]) -> None:
    for name, run in zip(_file_names(sequence, protocol, len(runs)), runs, strict=True):
        path = folder / name
        _write(path, run.boxes + np.array([sequence.origin, sequence.origin, 0, 0]), "%.4f")
        _write(_side_file(path, "time"), np.nan_to_num(run.seconds), "%.8f")
        _write(_side_file(path, "visible"), run.visible, "%d")


def _write(path: Path, values: np.ndarray, form: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        np.savetxt(draft, values, form, ",")


def _file_names(sequence: Sequence, protocol: str, count: int) -> list[str]:
    if protocol == "ope":
        return [sequence.boxes_file or f"{sequence.name}.txt"]
    return [f"{protocol}/{sequence.name}_{number:02}.txt" for number in range(1, count + 1)]


def _side_file(boxes: Path, kind: str) -> Path:
    """Where got10k keeps a run's times. Whether the target was called visible goes beside them."""
    if boxes.stem == f"{boxes.parent.name}_001":
        return boxes.with_name(f"{boxes.parent.name}_{kind}.txt")
    return boxes.parent / ("times" if kind == "time" else kind) / f"{boxes.stem}_{kind}.txt"


def _plain(name: str) -> str:
    """Collections of results write Jogging-1, Jogging.1 or jogging_1."""
    return re.sub(r"[-._]", "-", name.lower())
