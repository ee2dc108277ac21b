"""The box file in which every edit is saved."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foldtrack.errors import FoldtrackError
from foldtrack.files import check_output, replacing
from foldtrack.formats.boxes import format_boxes
from foldtrack.formats.tracks import read_tracks
from foldtrack.media.source import Source
from foldtrack.ui.document import Document


def beside(source: Source) -> Path:
    """The usual box file. It keeps the source's suffix, so that clip.mp4 and clip.mov do not share one."""
    if not source.paths:
        raise FoldtrackError(f"{source.name} is not on this computer: name a file for its boxes with --boxes")
    named = Path(source.name)
    footage = named.resolve() if named.is_dir() else source.paths[0]
    return footage.with_name(f"{footage.name}.boxes.csv")


class BoxFile:
    """Reads and saves a document, and never drops what someone else wrote there."""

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
    def loading(self) -> Iterator[Document]:
        """What the file holds. Only if the block takes it in may the file later be replaced."""
        content = self._content()
        if self._is_track_file():
            raise FoldtrackError(f"{self.path} is a track file, not a box file: name another with --boxes")
        blank = content.strip() in (b"", format_boxes([]).strip().encode())
        document = Document() if blank else Document.read(self.path)
        yield document
        self._known = content
        self._foreign = not blank and content != document.text().encode()

    def save(self, document: Document) -> Path | None:
        """Replace the file. If it held more than a document, this gives the copy that was first made."""
        copy = self._keep_copy() if self._foreign else None
        self._foreign = False
        if content := document.text().encode():
            with replacing(self.path) as draft:
                draft.write_bytes(content)
        else:
            self.path.resolve().unlink(missing_ok=True)
        self._known = content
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
