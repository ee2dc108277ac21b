"""The errors that a user can cause and cure."""

from importlib import import_module
from types import ModuleType


class FoldtrackError(ValueError):
    """A mistake in the input. Its message is one line that names the cause and the cure."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise FoldtrackError(
            f'{module} is not installed: run pip install ".[{extra}]" in the foldtrack checkout'
        ) from error
