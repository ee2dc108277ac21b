"""The feature maps that every part of the default tracker looks at."""

import numpy as np

from foldtrack.box import Box
from foldtrack.vision.colour import Bins, ColourModel
from foldtrack.vision.fhog import CELL, FHOG_CHANNELS, fhog
from foldtrack.vision.image import Image
from foldtrack.vision.kernels import Floats

LIKELIHOOD = FHOG_CHANNELS
"""How likely a cell's colours are the target's. FHOG comes before; brightness and two colours follow."""

CHANNELS = FHOG_CHANNELS + 4

_FLAT_ENERGY = 300.0
"""Gradients of about one grey level count as noise."""


def cell_maps(image: Image, region: Box, side: int, colours: ColourModel) -> tuple[Floats, Bins]:
    """A region as CHANNELS x side x side cells, and its pixels' colour bins."""
    maps = np.empty((CHANNELS, side, side), np.float32)
    grey, bins = colours.describe(image.patch(region, (CELL * side, CELL * side)), maps[LIKELIHOOD:])
    fhog(grey, epsilon=_FLAT_ENERGY, out=maps[:FHOG_CHANNELS])
    return maps, bins
