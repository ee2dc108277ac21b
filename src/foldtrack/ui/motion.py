"""Measuring from the page: its calibration, and the curves that it shows."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from foldtrack.errors import FoldtrackError
from foldtrack.formats.track_table import TracksLike

if TYPE_CHECKING:
    from foldtrack.measuring import Measurement

CALIBRATION = ("scale", "origin", "rate")


def checked_calibration(given: Mapping[str, str]) -> dict[str, str]:
    """Without the options that are empty."""
    from foldtrack.measuring.calibration import calibrated, parsed

    options = {option: "".join(given[option].split()) for option in CALIBRATION if given.get(option)}
    if "scale" in options:
        line, _, length = options["scale"].partition("=")
        try:
            calibrated(options["scale"], None, None)
        except FoldtrackError:
            raise FoldtrackError(
                f"{length!r} is no length for the line {line}: type one such as 1.5 m"
            ) from None
    if "origin" in options:
        parsed("origin", options["origin"], "X,Y", "320,400")
    if not 0 < _number(options.get("rate", "1")) < math.inf:
        raise FoldtrackError(f"{options['rate']!r} is no capture rate: type frames a second, such as 240")
    return options


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def measured(tracks: TracksLike, calibration: Mapping[str, str]) -> "Measurement":
    from foldtrack.measuring import measure

    rate = float(calibration["rate"]) if "rate" in calibration else None
    return measure(tracks, scale=calibration.get("scale"), origin=calibration.get("origin"), rate=rate)


def curves(measurement: "Measurement") -> dict[str, Any]:
    """Of its only target."""
    [motion], unit = measurement.motions.values(), measurement.unit
    charts = {
        f"Position, {unit}": zip(("x", "y"), motion.position.T, strict=True),
        f"Velocity, {unit}/s": zip(("vx", "vy"), motion.velocity.T, strict=True),
        f"Acceleration, {unit}/s²": zip(("ax", "ay"), motion.acceleration.T, strict=True),
    }
    if np.isfinite(motion.angle).any():
        charts["Angle, °"] = zip(["angle"], [motion.angle], strict=True)
    return {
        "frames": motion.frames.tolist(),
        "times": motion.times.tolist(),
        "starts": np.flatnonzero(motion.starts).tolist(),
        "charts": [
            {"title": title, "columns": {name: _listed(values) for name, values in columns}}
            for title, columns in charts.items()
        ],
        # The indented notes are about the target, and the others about the command's options.
        "remarks": [note.strip() for note in measurement.notes if note.startswith(" ")],
    }


def _listed(values: np.ndarray) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
