"""The box file in which every edit is saved."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foldtrack.errors import FoldtrackError
from foldtrack.files import check_output
from foldtrack.formats.boxes import Keyframe, format_boxes, read_boxes, write_boxes
from foldtrack.formats.tracks import read_tracks
from foldtrack.media.source import Source


def beside(source: Source) -> Path:
    """The usual box file. It keeps the source's suffix, so that clip.mp4 and clip.mov do not share one."""
    if not source.paths:
        raise FoldtrackError(f"{source.name} is not on this computer: name a file for its boxes with --boxes")
    named = Path(source.name)
    footage = named.resolve() if named.is_dir() else source.paths[0]
    return footage.with_name(f"{footage.name}.boxes.csv")


class BoxFile:
    """Reads and saves keyframes, and never drops what someone else wrote there."""

    def __init__(self, path: Path, source: Source) -> None:
        try:
            check_output(path, source.paths)
        except PermissionError:
            raise FoldtrackError(f"edits cannot be saved in {path}: name another file with --boxes") from None
        if path.exists() and not path.is_file():
            raise FoldtrackError(f"{path} is no ordinary file: name another with --boxes")
        self.path = path
        self._known = b""
        self._foreign = False

    def _content(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def changed(self) -> bool:
        """Whether another program has put something there since it was read or saved."""
        return self._content() not in (self._known, b"")

    @contextmanager
    def loading(self) -> Iterator[list[Keyframe]]:
        """The file's keyframes. Only if the block takes them in may the file later be replaced."""
        content = self._content()
        if self._is_track_file():
            raise FoldtrackError(f"{self.path} is a track file, not a box file: name another with --boxes")
        blank = content.strip() in (b"", format_boxes([]).strip().encode())
        keyframes = [] if blank else read_boxes(self.path)
        yield keyframes
        self._known = content
        self._foreign = not blank and content != format_boxes(keyframes).encode()

    def save(self, keyframes: list[Keyframe]) -> Path | None:
        """Replace the file. If it held more than keyframes, this gives the copy that was made of it first."""
        copy = self._keep_copy() if self._foreign else None
        self._foreign = False
        if keyframes:
            write_boxes(self.path, keyframes)
        else:  # A box file without boxes is no box file.
            self.path.resolve().unlink(missing_ok=True)
        self._known = format_boxes(keyframes).encode() if keyframes else b""
        return copy

    def _is_track_file(self) -> bool:
        with suppress(FoldtrackError, FileNotFoundError):
            read_tracks(self.path)
            return True
        return False

    def _keep_copy(self) -> Path:
        """Saving would lose a title, or columns such as a detector's scores."""
        labels = itertools.chain(["original"], (f"original-{number}" for number in itertools.count(2)))
        while True:
            copy = self.path.with_stem(f"{self.path.stem}.{next(labels)}")
            with suppress(FileExistsError), copy.open("xb") as file:
                file.write(self._known)
                return copy
