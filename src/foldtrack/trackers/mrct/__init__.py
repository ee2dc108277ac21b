"""Manifold regularized correlation tracking."""

from foldtrack.trackers.mrct.tracker import AUTHORS_OPTIONS, DIRECTIONS, MRCT

__all__ = ["AUTHORS_OPTIONS", "DIRECTIONS", "MRCT"]
