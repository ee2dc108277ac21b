"""What the page is told when work in the background fails."""

import logging

from foldtrack.errors import FoldtrackError


def explain(error: Exception) -> str:
    """One line for the page. Anything but a user's mistake also leaves its traceback in the terminal."""
    if isinstance(error, FoldtrackError | OSError):
        return str(error)
    logging.getLogger("foldtrack.ui").error("unexpected failure", exc_info=error)
    return f"{type(error).__name__}: {error} (the terminal has the details)"
