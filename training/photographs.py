"""Photographs with masks, cut into sprites that can be warped and pasted."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import io, ndimage

from foldtrack import Box, FoldtrackError
from foldtrack.vision.image import patch_of
from foldtrack.vision.reader import FrameReader

Bytes = NDArray[np.uint8]

SPRITE_SIDE = 192
SPRITE_REACH = 3.0
"""A sprite's side over its target's."""
ALPHA, LABEL = 3, 4

_MIDDLE = slice(SPRITE_SIDE // 3, 2 * SPRITE_SIDE // 3)
_LEAST_AREA = 300
_CCP_HEAD = (17, 19, 20, 47)
"""Glasses, hair, hat and sunglasses."""
_CCP_SKIN = 41


class Sprite(NamedTuple):
    """A target with its surroundings, stretched so that the target is a square in the middle."""

    pixels: Bytes
    """Rows x columns x (RGB, the object's mask, the target's). The target may be a part of the object."""
    aspect: float
    """The target's true width over its height."""
    whole: bool
    """Whether the target's outline shows in the picture."""
    context: float
    """The share of the photograph that is not the object. With 0 the surroundings cannot be used."""


class Photograph(NamedTuple):
    rgb: Bytes
    mask: Bytes
    """Of one object, from 0 to 255."""
    head: Box | None = None


class Album:
    """DUTS-TR's salient objects, and the people of the Clothing Co-Parsing set."""

    def __init__(self, folder: Path) -> None:
        self.objects = sorted(folder.glob("*/DUTS-TR-Mask/*.png"))
        self.people = sorted(folder.glob("*/annotations/pixel-level/*.mat"))
        if not self.objects or not self.people:
            raise FoldtrackError(f"{folder} must hold the two folders of photographs in docs/network.md")
        self._classes: dict[str, list[Path]] = {}
        for path in self.objects:
            self._classes.setdefault(_class_of(path), []).append(path)

    def kindred(self, rng: np.random.Generator, people: bool) -> list[Photograph]:
        """Two photographs, of one class where that is known."""
        paths = self.people if people else self._classes[_class_of(pick(rng, self.objects))]
        pair = [_person(pick(rng, paths)) if people else _salient(pick(rng, paths), rng) for _ in range(2)]
        # A few masks in both sets are blank.
        found = list(filter(None, pair))
        # Most photographs are of compact things, such as fruit; those that are hard to box have limbs.
        if len(found) < 2 or (not people and rng.random() > _intricacy(found[0].mask)):
            return self.kindred(rng, people)
        return found


def _intricacy(mask: Bytes) -> float:
    """From 0.2 for a disc or a block, to 1 for a shape that fills under half of its box."""
    box = extent(mask)
    return float(np.interp(np.count_nonzero(mask) / (box.w * box.h), (0.5, 0.75), (1.0, 0.2)))


def pick(rng: np.random.Generator, paths: list[Path]) -> Path:
    return paths[rng.integers(len(paths))]


def _class_of(path: Path) -> str:
    """ImageNet's names start with the class."""
    return re.sub(r"_[^_]*$", "", path.stem)


def _salient(path: Path, rng: np.random.Generator) -> Photograph | None:
    rgb = np.asarray(Image.open(path.parents[1] / "DUTS-TR-Image" / f"{path.stem}.jpg").convert("RGB"))
    mask = np.asarray(Image.open(path).convert("L"))
    pieces, _ = ndimage.label(mask > 127)
    areas = np.bincount(pieces.ravel(), minlength=2)[1:]
    large = np.flatnonzero(areas >= max(_LEAST_AREA, areas.max() / 4))
    if not len(large):
        return None
    return Photograph(rgb, (pieces == rng.choice(large) + 1) * np.uint8(255))


def _person(path: Path) -> Photograph | None:
    picture = Image.open(path.parents[2] / "photos" / f"{path.stem}.jpg").convert("RGB")
    labels = io.loadmat(path)["groundtruth"][::2, ::2]
    rgb, mask = np.asarray(picture.reduce(2)), (labels > 0) * np.uint8(255)
    if np.count_nonzero(mask) < _LEAST_AREA:
        return None
    body = extent(mask)
    head = np.isin(labels, (*_CCP_HEAD, _CCP_SKIN))
    head[int(body.y + body.h / 7) :] = False
    return Photograph(rgb, mask, extent(head) if head.sum() > _LEAST_AREA else None)


def extent(mask: NDArray[np.generic]) -> Box:
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    return Box(*map(float, (columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0])))


def whole_object(photograph: Photograph) -> Sprite:
    return _cut(photograph, extent(photograph.mask), np.ones((1, 1)), True)


def part_of_object(photograph: Photograph, rng: np.random.Generator) -> Sprite:
    """A head, or some other part that a user might box."""
    if photograph.head and rng.random() < 0.8:
        box = photograph.head.scaled(*rng.uniform(0.75, 1.1, 2))
    else:
        whole = extent(photograph.mask)
        w, h = np.minimum(
            np.sqrt(whole.w * whole.h) * rng.uniform(0.25, 0.6) * np.exp(rng.normal(0, 0.15, 2)), whole[2:]
        )
        rows, columns = np.nonzero(photograph.mask[::4, ::4] if min(whole[2:]) > 16 else np.ones((1, 1)))
        # Rows come in order, so the square favours the top, where heads are.
        place = int(len(rows) * rng.random() ** 2)
        cx = np.clip(4 * columns[place], whole.x + w / 2, whole.x + whole.w - w / 2)
        box = Box.around(cx, np.clip(4 * rows[place], whole.y + h / 2, whole.y + whole.h - h / 2), w, h)
    return _cut(photograph, box, _rounded(rng.uniform(2.5, 5)), False)


def cutout(photograph: Photograph, rng: np.random.Generator) -> Sprite:
    """A disc or a card with any piece of the photograph on it, or almost plain: a ball, a sign, a marker."""
    height, width = photograph.mask.shape
    w, h = min(width, height) * rng.uniform(0.15, 0.5) * np.exp(rng.normal(0, 0.25, 2))
    box = Box.around(width * rng.uniform(0.3, 0.7), height * rng.uniform(0.3, 0.7), w, h)
    pixels = np.empty((SPRITE_SIDE, SPRITE_SIDE, 5), np.uint8)
    rgb = _stretched(photograph.rgb, box)
    pixels[..., :3] = rgb + (rng.uniform(0, 255, 3) - rgb) * rng.choice([0, 0, 0.5, 0.95])
    pixels[..., ALPHA] = pixels[..., LABEL] = 255 * _rounded(rng.choice([2, 2, 5, 60, 60]))
    return Sprite(pixels, w / h, True, 0.0)


def disguised(sprite: Sprite, model: Sprite) -> Sprite:
    """A sprite in another's colours. It stands for that one from another side, or in another pose."""
    (colours, spread), (wanted, wanted_spread) = _broad_colours(sprite), _broad_colours(model)
    pixels = sprite.pixels.copy()
    rgb = pixels[_MIDDLE, _MIDDLE, :3].astype(np.float32)
    changed = wanted + (rgb - colours) * np.clip(wanted_spread / spread, 0.3, 2)
    label = pixels[_MIDDLE, _MIDDLE, LABEL, None] / np.float32(255)
    pixels[_MIDDLE, _MIDDLE, :3] = (rgb + label * (changed - rgb)).clip(0, 255)
    return sprite._replace(pixels=pixels, aspect=sprite.aspect**0.4 * model.aspect**0.6)


def _broad_colours(sprite: Sprite) -> tuple[NDArray[np.float32], float]:
    """The target's colours, blurred and spread over its whole box, and the contrast that this removes."""
    pixels = sprite.pixels[_MIDDLE, _MIDDLE].astype(np.float32)
    rgb, label = pixels[..., :3], pixels[..., LABEL, None] + np.float32(1e-4)
    sums = ndimage.gaussian_filter(np.dstack([rgb * label, label]), (4, 9, 0))
    colours = sums[..., :3] / sums[..., 3:]
    return colours, float(np.sqrt(((rgb - colours) ** 2 * label).mean() / label.mean())) + 1


def backdrop(photograph: Photograph) -> Sprite:
    """The photograph's middle square, over the whole sprite."""
    height, width = photograph.mask.shape
    side = min(width, height) / SPRITE_REACH
    pixels = np.full((SPRITE_SIDE, SPRITE_SIDE, 5), 255, np.uint8)
    pixels[..., :3] = _stretched(photograph.rgb, Box.around(width / 2, height / 2, side, side))
    return Sprite(pixels, 1.0, True, 1.0)


def _rounded(power: float) -> NDArray[np.float64]:
    """A superellipse in the target's box, with a soft edge."""
    offsets = np.abs(np.arange(SPRITE_SIDE) + 0.5 - SPRITE_SIDE / 2) * 2 * SPRITE_REACH / SPRITE_SIDE
    radii = np.add.outer(offsets**power, offsets**power) ** (1 / power)
    return np.clip((1 - radii) * SPRITE_SIDE / (2 * SPRITE_REACH) + 0.5, 0, 1)


def _stretched(picture: Bytes, box: Box) -> NDArray[np.float32]:
    region = box.scaled(SPRITE_REACH, SPRITE_REACH)
    return patch_of(FrameReader(picture).read(picture), region, SPRITE_SIDE, SPRITE_SIDE).transpose(1, 2, 0)


def _cut(photograph: Photograph, box: Box, target: NDArray[np.float64], whole: bool) -> Sprite:
    pixels = np.empty((SPRITE_SIDE, SPRITE_SIDE, 5), np.uint8)
    pixels[..., :3] = _stretched(photograph.rgb, box)
    # With a blank border, the mask is not replicated where the object runs off the photograph.
    pixels[..., ALPHA] = _stretched(np.pad(photograph.mask, 1), box.moved(1, 1))[..., 0] + 0.4
    pixels[..., LABEL] = pixels[..., ALPHA] * target
    return Sprite(pixels, box.w / box.h, whole, max(1 - box.w * box.h / photograph.mask.size, 0.0))
