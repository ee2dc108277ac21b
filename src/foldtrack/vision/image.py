"""Any frame as a source of patches. Only the pixels under a patch are ever read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldtrack.box import Box
from foldtrack.errors import FoldtrackError
from foldtrack.frame import Frame, YuvFrame
from foldtrack.vision.kernels import Floats, kernel
from foldtrack.vision.resample import PIXEL_TYPES, Plane

WHITE = 255.0

ColourMap = tuple[Floats, Floats]
"""A matrix and an offset that turn stored values into grey or RGB from 0 to 255."""


class Image:
    """One frame. It holds the frame's memory, so a tracker must not keep it past an update."""

    def __init__(
        self, planes: list[Plane], width: int, height: int, colour_map: ColourMap | None = None
    ) -> None:
        self.width, self.height = width, height
        self._planes, self._colour_map = planes, colour_map
        self._stored_channels = sum(plane.channels for plane in planes)

    def patch(self, box: Box, shape: tuple[int, int]) -> Floats:
        """A box as channels x rows x columns: averaged when shrunk, with the border replicated."""
        return self.patches([box], shape)[0]

    def patches(self, boxes: Sequence[Box] | NDArray[Any], shape: tuple[int, int]) -> Floats:
        """Many boxes at once, as boxes x channels x rows x columns."""
        table = np.ascontiguousarray(boxes, np.float64).reshape(-1, 4)
        out = np.empty((len(table), self._stored_channels, *shape), np.float32)
        channel = 0
        for plane in self._planes:
            plane.resample(table, out, channel)
            channel += plane.channels
        if self._colour_map is None:
            return out
        mapped = _map_colours(out.reshape(len(table), channel, shape[0] * shape[1]), *self._colour_map)
        return mapped.reshape(*mapped.shape[:2], *shape)


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, ::1], f4[:, ::1])", brief=True)
def _map_colours(patches: Floats, matrix: Floats, offset: Floats) -> Floats:
    """`matrix @ patches + offset`, kept from 0 to WHITE. NaN becomes 0."""
    mapped = np.empty((len(patches), len(matrix), patches.shape[2]), np.float32)
    for n in range(len(patches)):
        for c in range(len(matrix)):
            out, start = mapped[n, c], offset[c, 0]
            for i in range(len(out)):
                out[i] = start
            for k in range(patches.shape[1]):
                stored, gain = patches[n, k], matrix[c, k]
                for i in range(len(out)):
                    out[i] += gain * stored[i]
            for i in range(len(out)):
                out[i] = min(out[i], np.float32(WHITE)) if out[i] > 0 else np.float32(0)
    return mapped


class FrameReader:
    """Checks each frame of a video against the first, which fixes the size, the channels and the range."""

    def __init__(self, first: Frame) -> None:
        if isinstance(first, YuvFrame):
            (self.height, self.width), self.channels = first.y.shape, 3
        else:
            self.height, self.width, self.channels = _as_array(first).shape
        self._colour_maps: dict[tuple[Any, ...], ColourMap | None] = {}
        self.read(first)

    def read(self, frame: Frame) -> Image:
        """The frame as an image whose patches have `self.channels` channels, from 0 to 255."""
        pixels = frame.y if isinstance(frame, YuvFrame) else _as_array(frame)
        height, width = pixels.shape[:2]
        if (width, height) != (self.width, self.height):
            raise FoldtrackError(
                f"the frame size changed from {self.width}x{self.height} to {width}x{height}: "
                "resize the frame, or start a new tracker"
            )
        if isinstance(frame, YuvFrame):
            planes = [
                Plane(_as_array(plane), (plane.shape[1] / width, plane.shape[0] / height))
                for plane in (frame.y, frame.u, frame.v)
            ]
            kind: tuple[Any, ...] = (frame.red_weight, frame.blue_weight, frame.full_range)
        else:
            interleaved = abs(pixels.strides[2]) <= min(map(abs, pixels.strides[:2]))
            planes = (
                [Plane(pixels)]
                if interleaved
                else [Plane(part) for part in np.dsplit(pixels, pixels.shape[2])]
            )
            kind = (pixels.dtype.str, pixels.shape[2])
        if kind not in self._colour_maps:
            colour_map = _yuv_map(frame) if isinstance(frame, YuvFrame) else _range_map(pixels)
            plain = kind == ("|u1", self.channels)
            self._colour_maps[kind] = None if plain else _with_channels(colour_map, self.channels)
        return Image(planes, width, height, self._colour_maps[kind])


def to_grey(patch: Floats) -> Floats:
    """The brightness of channels x rows x columns, or of a stack of those; the same for RGB and BGR."""
    if patch.shape[-3] == 1:
        return patch[..., 0, :, :]
    grey = patch[..., 0, :, :] + patch[..., 2, :, :]
    grey *= 0.5
    grey += patch[..., 1, :, :]
    grey *= 0.5
    return grey


def _as_array(frame: Any) -> NDArray[Any]:
    """Rows x columns x 1 or 3, of a type that can be resampled."""
    if frame is None:
        raise FoldtrackError("the frame is None: check that reading it from the camera or file succeeded")
    if hasattr(frame, "getbands") and frame.mode not in ("L", "RGB", "RGBA", "I", "F", "I;16", "I;16B"):
        frame = frame.convert("RGB")
    pixels = np.asarray(frame)
    shape = pixels.shape
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if (
        pixels.ndim != 3
        or pixels.shape[2] not in (1, 3, 4)
        or not pixels.size
        or pixels.dtype.kind not in "buif"
    ):
        raise FoldtrackError(
            f"a frame of shape {shape} and type {pixels.dtype} is no picture: "
            "give numbers as rows x columns, with 1, 3 or 4 channels last"
        )
    if pixels.dtype not in PIXEL_TYPES or not pixels.flags.aligned:
        pixels = pixels.astype(np.float32)
    return pixels[..., :3]


def _yuv_map(frame: YuvFrame) -> ColourMap:
    red, blue = frame.red_weight, frame.blue_weight
    green = 1 - red - blue
    from_v, from_u = 2 * (1 - red), 2 * (1 - blue)
    matrix = np.array([[1, 0, from_v], [1, -blue * from_u / green, -red * from_v / green], [1, from_u, 0]])
    if not frame.full_range:
        matrix *= WHITE / np.array([219, 224, 224])
    black = np.array([[0 if frame.full_range else 16], [128], [128]])
    return matrix.astype(np.float32), (-matrix @ black).astype(np.float32)


def _range_map(pixels: NDArray[Any]) -> ColourMap:
    black, white = (0.0, WHITE) if pixels.dtype == np.uint8 else _range_of(pixels)
    gain, channels = WHITE / (white - black), pixels.shape[2]
    return (gain * np.eye(channels)).astype(np.float32), np.full((channels, 1), -gain * black, np.float32)


def _range_of(pixels: NDArray[Any]) -> tuple[float, float]:
    """Black and white of a deep frame: the least usual depth that holds it, if it uses much of that."""
    stride = max(1, max(pixels.shape) // 512)
    values = pixels[::stride, ::stride]
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 1.0
    # A few stuck pixels must not set the range.
    low, high = (float(value) for value in np.percentile(values, [0.01, 99.99]))
    spread = high - low
    white = next((white for white in (1, 255, 1023, 4095, 16383, 65535) if high <= 1.1 * white), None)
    if spread < 1e-30:
        return min(low, 0.0), float(white or 2 * high)
    if white is None or low < -0.1 * white or spread < white / 8:  # Thermal or measured values.
        return low - spread / 2, high + spread / 2
    return 0.0, float(white)


def _with_channels(colour_map: ColourMap, channels: int) -> ColourMap:
    """For videos that mix grey and colour frames: the map that gives this many channels."""
    matrix, offset = colour_map
    if len(matrix) != channels:
        mix = np.array([[0.25, 0.5, 0.25]] if channels == 1 else [[1], [1], [1]], np.float32)
        return mix @ matrix, mix @ offset
    return colour_map
