"""An image or a text that is carried along with each target."""

import cmath
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from foldtrack.errors import FoldtrackError
from foldtrack.formats.track_table import TrackTable
from foldtrack.media.canvas import Canvas
from foldtrack.pipeline.paths import paths_of
from foldtrack.rendering import Place, paint
from foldtrack.rendering.follow import lost_notes
from foldtrack.rendering.overlay import font_for

MAX_PIXELS = 50_000_000
FONT_SIZE = 96
TEXT_HEIGHT = 1 / 20
"""The font's size over the frame's shorter side, while the target has its usual size."""
_BORDER = 3
"""Clear pixels around a sticker, which interpolation fades into."""


def read_sticker(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(image) or image
            if upright.mode.startswith("I;16"):  # Converting would clip it.
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return upright.convert("RGBA")
    except Image.DecompressionBombError:
        raise FoldtrackError(f"{path} has over {MAX_PIXELS:,} pixels: scale it down") from None
    except (OSError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or "it is no image"
        raise FoldtrackError(f"{path} cannot be pinned ({reason}): give a PNG or a JPEG") from None


def lettering(text: str) -> Image.Image:
    """White with a black edge, which can be read on anything."""
    style = {"font": font_for(text, FONT_SIZE), "stroke_width": FONT_SIZE // 14, "align": "center"}
    left, top, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), text, **style)  # type: ignore[arg-type]
    sticker = Image.new("RGBA", (math.ceil(right - left) + 1, math.ceil(bottom - top) + 1))
    ImageDraw.Draw(sticker).text((-left, -top), text, "white", stroke_fill="black", **style)  # type: ignore[arg-type]
    return sticker


class Pinner:
    """An image is fitted inside the box, and a text grows and shrinks with it; both then by `size`."""

    def __init__(
        self,
        table: TrackTable,
        first: Canvas,
        content: Image.Image | str,
        place: Place | None,
        size: float,
        smooth: float | None,
    ) -> None:
        is_text = isinstance(content, str)
        self._sticker = sticker = lettering(content) if isinstance(content, str) else content
        self._black = np.array(first.coded((0, 0, 0)))
        self._to_yuv = (np.array([first.coded(tuple(255 * each)) for each in np.eye(3)]) - self._black) / 255
        self._levels: dict[int, list[paint.Plane]] = {}
        side = {"on": 0, "above": -1, "below": 1}[place or ("above" if is_text else "on")]
        pins = []
        for path in paths_of(table, smooth).values():
            sizes, usual = np.sqrt(path.sides.prod(axis=1)), np.median(path.sides, axis=0)
            fit = TEXT_HEIGHT * min(first.size) / FONT_SIZE if is_text else min(usual / sticker.size)
            scales = size * fit * sizes / math.sqrt(usual.prod())
            turns = np.exp(-1j * np.radians(path.angles))
            lift = 1j * side * (path.sides[:, 1] + 1.2 * scales * sticker.height) / 2
            pins.append(np.column_stack([path.frames, path.centres @ (1, 1j) + turns * lift, turns * scales]))
        together = np.vstack(pins)
        self._pins = together[np.argsort(together[:, 0].real, kind="stable")]
        self._frames = self._pins[:, 0].real.astype(np.int64)
        self.notes = lost_notes(table, "nothing is pinned")

    def __call__(self, canvas: Canvas, frame: int) -> Canvas:
        for _, centre, stretch in self._pins[slice(*self._frames.searchsorted((frame, frame + 1)))].tolist():
            for channel, (plane, step) in enumerate(canvas.planes):
                self._stick(plane, channel, centre / step, stretch / step)
        return canvas

    def _stick(self, plane: paint.Plane, channel: int, centre: complex, stretch: complex) -> None:
        """`stretch` takes a step across the sticker to one in the plane."""
        level = min(max(round(-2 * math.log2(abs(stretch))), 0), 40)
        *colours, cover = self._level(level)
        step, radius = 2 ** (-level / 2) / stretch, abs(stretch) * math.hypot(*self._sticker.size) / 2 + 2
        left, right = np.clip([centre.real - radius, centre.real + radius + 1], 0, plane.shape[1]).astype(int)
        top, bottom = np.clip([centre.imag - radius, centre.imag + radius + 1], 0, plane.shape[0]).astype(int)
        under = plane[top:bottom, left:right]
        middle = complex(*self._sticker.size) * 2 ** (-level / 2) / 2 + _BORDER * (1 + 1j)
        corner = middle + step * (complex(left, top) - centre)
        if under.size and cmath.isfinite(corner):
            colour, alpha = np.empty((2, *under.shape), np.uint8)
            paint.warp(colours[channel], corner, step, colour)
            paint.warp(cover, corner, step, alpha)
            under[:] = np.minimum(colour + under * (1 - alpha / np.float32(255)) + 0.5, 255)

    def _level(self, level: int) -> list[paint.Plane]:
        """Premultiplied Y, U and V, and alpha, shrunk by so many half octaves."""
        if level not in self._levels:
            shrink = 2 ** (level / 2)
            width, height = (math.ceil(side / shrink) for side in self._sticker.size)
            whole = self._sticker.convert("RGBa")
            if level:  # Padded, so that both sides shrink by exactly the same factor.
                right, bottom = (min(math.ceil(n * shrink), 2 * max(whole.size)) for n in (width, height))
                padded = whole.crop((0, 0, right, bottom))
                region = (0, 0, min(width * shrink, padded.width), min(height * shrink, padded.height))
                whole = padded.resize((width, height), Image.Resampling.HAMMING, region)
            pixels = np.pad(np.asarray(whole), [(_BORDER, _BORDER)] * 2 + [(0, 0)])
            yuv = pixels[..., :3] @ self._to_yuv + pixels[..., 3:] / 255 * self._black
            planes = *np.moveaxis(np.rint(yuv).clip(0, 255), 2, 0), pixels[..., 3]
            self._levels[level] = [np.ascontiguousarray(each, np.uint8) for each in planes]
        return self._levels[level]
