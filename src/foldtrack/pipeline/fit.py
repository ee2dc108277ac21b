"""Bringing a finished track and its footage back together."""

from foldtrack.formats.track_table import TrackTable
from foldtrack.media.source import Source, SourceLike, open_source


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
