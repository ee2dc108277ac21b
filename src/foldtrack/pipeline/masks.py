"""Masks for the boxes of a finished track, whichever tracker made them and however they were edited."""

from foldtrack.box import Box
from foldtrack.formats.track_table import TrackTable
from foldtrack.frame import Frame
from foldtrack.mask import Mask
from foldtrack.trackers.default.refiner import Refiner, crop_of
from foldtrack.vision.reader import FrameReader

_KNOWN_ABOVE = 0.5


class Segmenter:
    """Finds each target inside its boxes. Frames come in order."""

    def __init__(self, table: TrackTable) -> None:
        self._table = table
        self._reader: FrameReader | None = None
        self._refiners: dict[str, Refiner] = {}

    def __call__(self, pixels: Frame, frame: int) -> dict[str, Mask]:
        """The mask of each target that is visible in this frame."""
        self._reader = self._reader or FrameReader(pixels)
        image, rows = self._reader.read(pixels), self._table.rows[self._table.rows_at(frame)]
        # Only targets that have a row are remembered, so memory does not grow with a long video's cast.
        self._refiners = {row.id: self._refiners[row.id] for row in rows if row.id in self._refiners}
        masks = {}
        for row in rows:
            box = row.box.bounds(row.angle)
            if not (row.visible and box.overlap(Box(0, 0, image.width, image.height))):
                continue
            refiner = self._refiners.get(row.id)
            if refiner and (found := refiner.refine(crop_of(image, box))).presence > _KNOWN_ABOVE:
                refiner.learn(found)
            else:
                # The row says that the target is here, so a view that is not recognised starts afresh.
                refiner = self._refiners[row.id] = Refiner(image, box)
                found = refiner.given
            masks[row.id] = found.mask(box, box)
        return masks
