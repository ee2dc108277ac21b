"""Footage on a clock of the user's, as slow motion and time-lapse need."""

from collections.abc import Sequence
from contextlib import closing

from foldtrack.media.picture import Pictures, Source


class Retimed(Source):
    """The same frames, `rate` to a second whatever their timestamps say."""

    retimed = True

    def __init__(self, original: Source, rate: float) -> None:
        self.original, self.rate = original, rate
        for name in ("name", "width", "height", "count_hint", "paths", "seekable", "live", "is_video"):
            setattr(self, name, getattr(original, name))

    def frames(self, start: int = 0, stop: int | None = None) -> Pictures:
        return self._timed(self.original.frames(start, stop))

    def frames_backward(self, start: int, stop: int) -> Pictures:
        return self._timed(self.original.frames_backward(start, stop))

    def _timed(self, pictures: Pictures) -> Pictures:
        with closing(pictures):
            for picture in pictures:
                picture.time = picture.index / self.rate
                yield picture

    def times(self) -> Sequence[float]:
        return [index / self.rate for index in range(self.count())]

    def count(self) -> int:
        return self.original.count()

    def close(self) -> None:
        self.original.close()
