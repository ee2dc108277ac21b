"""Bringing a finished track and its footage back together."""

from foldtrack.formats.track_table import TrackTable
from foldtrack.media.source import Picture, Source, SourceLike, open_source

MAX_STAMP = 64
"""ASCII characters."""


def stamp(source: Source, picture: Picture) -> str:
    """The `footage` cell of a frame's rows."""
    return f"{source.width}x{source.height}"


def open_fitting(source: SourceLike, table: TrackTable) -> Source:
    """Open the footage that the rows were made from, and refuse any other. Images take the rows' clock."""
    footage = open_source(source, rate=table.rate)
    try:
        table.check_fit(footage.name, footage.width, footage.height, footage.times())
    except BaseException:
        if footage is not source:  # A stream is refused, and only a stream holds anything open.
            footage.close()
        raise
    return footage
