"""The default tracker's options, which `Tracker` describes."""

from typing import Any, NamedTuple

from foldtrack.trackers.options import whole, within


class Settings(NamedTuple):
    search: int = 2
    negatives: float = 2.0
    views: int = 12
    outline: bool = True
    resize: bool = True

    @classmethod
    def checked(cls, **options: Any) -> "Settings":
        given = cls(**options)
        return cls(
            whole("search", given.search, 0, 64),
            within("negatives", given.negatives, 0, 100),
            whole("views", given.views, 1, 256),
            bool(within("outline", given.outline, False, True)),
            bool(within("resize", given.resize, False, True)),
        )
