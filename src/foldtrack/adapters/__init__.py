"""The trackers behind other toolkits' interfaces."""

from foldtrack.adapters import opencv

__all__ = ["opencv"]
