"""Frames in, video out, and effects."""
