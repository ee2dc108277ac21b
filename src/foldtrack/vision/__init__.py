"""Patches, features and correlation: what the trackers see with."""
