"""The track file, the box file and the exports."""
