"""The pages of an image file, as Pillow decodes them."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from foldtrack.errors import FoldtrackError
from foldtrack.media.picture import check_size

DAMAGE = (OSError, ValueError, EOFError, SyntaxError, TypeError)
"""What Pillow raises for a damaged file."""


def damaged_image(path: Path, cause: Exception) -> FoldtrackError:
    return FoldtrackError(f"{path} is damaged or is no image ({cause}): replace or remove it")


def count_pages(path: Path) -> int:
    """A page that is cut short counts, so that the pages before it are read and then it is reported."""
    pages = 1
    with _opened(path) as image, warnings.catch_warnings(action="ignore"):
        try:
            while (
                image.format != "MPO"
            ):  # The further pictures in a camera's JPEG are previews and depth maps.
                image.seek(pages)
                pages += 1
        except EOFError:
            pass
        except DAMAGE:
            pages += 1
    return pages


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except (FoldtrackError, FileNotFoundError, PermissionError):
        raise
    except Image.DecompressionBombError:
        raise FoldtrackError(f"{path} is over the limit of 8192x8192 pixels: scale it down") from None
    except DAMAGE as error:
        raise damaged_image(path, error) from None


def read_pages(path: Path, indices: Iterable[int]) -> Iterator[NDArray[Any]]:
    """Their pixels, upright."""
    with _opened(path) as image, ExitStack() as opened:
        twin: Any = None
        for index in indices:
            image.seek(index)
            low_tiles = _low_byte_tiles(image)
            pixels = _upright_array(image, path)
            if low_tiles:
                twin = twin or opened.enter_context(Image.open(path))
                twin.seek(index)
                twin.tile = low_tiles
                pixels = pixels.astype(np.uint16) << 8 | _upright_array(twin, path)
            yield pixels


def _low_byte_tiles(image: Any) -> list[Any]:
    """Pillow keeps the high bytes of 16-bit colour. Told the opposite byte order, it keeps the low ones."""
    tiles = []
    for tile in image.tile:
        alone = not isinstance(tile.args, tuple)
        deep = re.fullmatch(r"(RGB[AX]?;16)([BLN])", str(tile.args if alone else tile.args[0]))
        if not deep:
            return []
        big_endian = deep[2] == "B" or (deep[2] == "N" and sys.byteorder == "big")
        mode = deep[1] + ("L" if big_endian else "B")
        tiles.append(tile._replace(args=mode if alone else (mode, *tile.args[1:])))
    return tiles


def _upright_array(image: Image.Image, name: object) -> NDArray[Any]:
    check_size(name, *image.size)
    ImageOps.exif_transpose(image, in_place=True)
    return array_of(image)


def array_of(image: Image.Image) -> NDArray[Any]:
    if image.mode.startswith("I;16"):
        return np.asarray(image).astype(np.uint16, copy=False)
    if image.mode in ("I", "F"):
        return np.asarray(image, dtype=np.float32)
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
