"""Short clips made from still photographs: a given view of a target, and then later ones."""

from collections import deque
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from foldtrack import Box
from foldtrack.trackers.default.crops import CONTEXT, MASK_SIDE, SIDE
from training.camera import Camera, smeared
from training.photographs import (
    Album,
    Photograph,
    Sprite,
    backdrop,
    cutout,
    disguised,
    part_of_object,
    whole_object,
)
from training.warping import FIELD_SIDE, Layer, draw, silhouette

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

_POOL = 200
"""Recent sprites, from which bystanders and backgrounds are drawn."""
_PROBE_SIDE = 64
_SPLINES = {
    knots: ndimage.zoom(np.eye(knots), (FIELD_SIDE / knots, 1), mode="nearest") for knots in range(3, 10)
}
"""Each spreads so many knots smoothly over a layer's field."""


class Views(NamedTuple):
    """A clip: each array has a row for each view. The first is the given one."""

    crops: NDArray[np.uint8]
    """Channels first."""
    masks: Floats
    edges: Floats
    """Left, top, right and bottom, where the crop's own box spans -1 to 1."""
    presence: Floats
    outlined: Floats
    """1 if the mask follows an outline in the picture."""


class Walk:
    """Named standard normal numbers that keep some of their value from one view to the next."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._values = rng, dict[str, Doubles]()
        self.memory = 0.0
        """Their correlation with the last view."""

    def __call__(self, name: str, *shape: int) -> Doubles:
        fresh = self._rng.standard_normal(shape)
        last = self._values.get(name, fresh)
        kept = self.memory * (name in self._values)
        self._values[name] = kept * last + np.sqrt(1 - kept**2) * fresh
        return self._values[name]


class Actor:
    """A sprite whose place, pose and lighting wander. `liveliness` is from 0 to 1."""

    def __init__(
        self, sprite: Sprite, rng: np.random.Generator, liveliness: float, size: float = 1.0
    ) -> None:
        self.sprite, self._rng, self._liveliness = sprite, rng, liveliness
        self.walk = Walk(rng)
        self._half_sides = size * np.array([rng.choice([-1, 1]) * sprite.aspect**0.5, sprite.aspect**-0.5])
        self._half_sides *= np.exp(rng.normal(0, 0.08, 2))
        self._angle = rng.normal(0, 0.1) if rng.random() < 0.85 else rng.uniform(-np.pi, np.pi)
        self._turning = 1.3 if rng.random() < 0.05 else 0.4 * liveliness * rng.random()
        self._knots = int(rng.integers(4, 10))
        self._bending = (0.01 + liveliness * rng.random() * (0.3 if sprite.whole else 0.1)) * 5 / self._knots
        self._lighting = 0.02 + 0.3 * rng.random() ** 2
        self.tint = np.hstack(
            [np.diag(np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.04, 3))), np.zeros((3, 1))]
        )

    def pose(self, centre: Doubles, memory: float) -> Layer:
        walk, lively = self.walk, self._liveliness
        walk.memory = memory
        if self.sprite.whole and self._rng.random() < 0.35 * lively * (1 - memory):
            self._half_sides[0] *= -1
        angle = self._angle + self._turning * walk("angle")
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        stretch = np.exp(lively * walk("stretch", 2) * (0.18, 0.08) * (1 if self.sprite.whole else 0.5))
        linear = (np.eye(2) + 0.08 * lively * walk("shear", 2, 2)) @ (
            turn / (self._half_sides * stretch)[:, None]
        )
        shifts = self._bending * _spread(walk("bend", 2, self._knots, self._knots))
        gains = np.exp(self._lighting * (0.6 * _spread(walk("shade", 1, 4, 4)) + walk("light")))
        tint = self.tint * np.exp(0.2 * self._lighting * walk("cast", 3, 1))
        tint[:, 3] += 40 * self._lighting * walk("glare")
        dx, dy = (lively * walk("slide", 2) * (0.3, 0.15)).clip(-0.5, 0.5).tolist()
        to_sprite, field = np.column_stack([linear, -linear @ centre]), np.dstack([*shifts, *gains])
        single = (np.ascontiguousarray(each, np.float32) for each in (to_sprite, field, tint))
        return Layer(self.sprite.pixels, next(single), next(single), next(single), (dx, dy))

    def recolour(self) -> None:
        """Make it another object of the same shape."""
        rng = self._rng
        self.tint[:, :3] = np.eye(3)[rng.permutation(3)] * np.exp(rng.normal(0, 0.25, (3, 1)))
        if rng.random() < 0.5:
            self.tint[:, :3], self.tint[:, 3] = -0.8 * self.tint[:, :3], rng.uniform(190, 255, 3)


def _spread(knots: Doubles) -> Doubles:
    spline = _SPLINES[knots.shape[-1]]
    return spline @ knots @ spline.T


def bounds(layer: Layer) -> tuple[Box, float] | None:
    """The upright box around a layer's target, and the target's area."""
    inverse = np.linalg.inv(layer.to_sprite[:, :2])
    w, h = 3.2 * np.abs(inverse).sum(axis=1)
    cx, cy = -inverse @ layer.to_sprite[:, 2]
    probe = Box.around(cx, cy, w, h)
    shares = silhouette(layer, probe, _PROBE_SIDE)
    spans = []
    for axis in (0, 1):
        profile = np.pad(shares.max(axis=axis), 1)
        inside = np.flatnonzero(profile > 0.5)
        if len(inside) < 6:
            return None
        # Where the profile crosses one half, between pixels.
        first, last = inside[0], inside[-1]
        start = first - (profile[first] - 0.5) / (profile[first] - profile[first - 1])
        stop = last + (profile[last] - 0.5) / (profile[last] - profile[last + 1])
        spans.append(((start - 0.5) / _PROBE_SIDE, (stop - start) / _PROBE_SIDE))
    (x, across), (y, down) = spans
    return Box(*map(float, (probe.x + x * w, probe.y + y * h, across * w, down * h))), shares.mean() * w * h


class Scene:
    """A target, a look-alike, bystanders, something that may cover the target, and a camera."""

    def __init__(
        self,
        rng: np.random.Generator,
        target: Sprite,
        look_alike: Sprite,
        bystanders: deque[Sprite],
        backdrops: deque[Sprite],
    ) -> None:
        self._rng, self._backdrops = rng, backdrops
        self._walk, self._camera = Walk(rng), Camera(rng)
        self._liveliness = lively = rng.random() ** 0.7
        self._target = Actor(target, rng, lively)
        self._given = self._target
        if target.context and rng.random() < 0.45 * lively:
            self._given = copy(self._target)
            self._given.sprite = disguised(look_alike, target)
        self._impostor = Actor(look_alike if rng.random() < 0.75 else target, rng, lively)
        if self._impostor.sprite is target:
            self._impostor.recolour()
        # Few people draw a tight box, and the network is to keep their framing.
        self._framing = rng.normal(0.01, 0.06, 4) * (rng.random() < 0.5)
        self._sloppiness = rng.uniform(0.3, 1.9)
        self._shadow = np.array([rng.normal(0, 0.8), rng.normal(0.6, 0.6)]) if rng.random() < 0.2 else None
        self._others = []
        for _ in range(rng.choice(4, p=(0.3, 0.3, 0.25, 0.15))):
            kind = rng.random()
            sprite = target if kind < 0.15 else look_alike if kind < 0.55 else _any(rng, bystanders)
            actor = Actor(sprite, rng, lively, np.exp(rng.normal(0, 0.15 if kind < 0.55 else 0.4)))
            self._others.append((actor, rng.random() < 0.3))
        self._cover = (
            Actor(_any(rng, bystanders), rng, 0.3, rng.uniform(0.6, 2)) if rng.random() < 0.3 else None
        )
        self._change_background()

    def _change_background(self) -> None:
        rng, target = self._rng, self._target.sprite
        self._own_background = target.context > 0 and rng.random() < 0.15 + 0.55 * target.context
        size = max(target.aspect, 1 / target.aspect) ** 0.5 * np.exp(rng.uniform(0, 1.2))
        self._background = Actor(_any(rng, self._backdrops), rng, 0.0, size)
        self._background_centre = size * rng.uniform(-1.2, 1.2, 2)
        if rng.random() < 0.3:
            # Camouflage: the background takes on some of the target's colour.
            colour = target.pixels[80:112:4, 80:112:4, :3].mean(axis=(0, 1))
            share = rng.uniform(0.2, 0.7)
            self._background.tint *= 1 - share
            self._background.tint[:, 3] = share * colour

    def view(self, given: bool, memory: float) -> tuple[NDArray[np.generic], ...] | None:
        """One row of `Views`. `memory` is how like the last view it is, from 0 to 1."""
        rng, walk = self._rng, self._walk
        walk.memory = memory
        if rng.random() < (0.3 + 0.5 * self._liveliness) * (1 - memory) ** 2:
            self._change_background()
        absent = not given and rng.random() < 0.11
        layer = (self._given if given else self._impostor if absent else self._target).pose(
            np.zeros(2), memory
        )
        if not (found := bounds(layer)):
            return None
        tight, area = found
        left, top, right, bottom = self._framing * (*tight[2:], *tight[2:])
        box = Box(tight.x - left, tight.y - top, tight.w + left + right, tight.h + top + bottom)
        prior = box if given else self._misplaced(box)
        view = prior.scaled(CONTEXT, CONTEXT)
        canvas = self._paint(layer, view, tight, given, absent)
        seen = canvas[..., 3].mean() * view.w * view.h / area
        blocks = canvas[..., 3].reshape(MASK_SIDE, 2, MASK_SIDE, 2)
        mask = (blocks[:, 0, :, 0] + blocks[:, 0, :, 1] + blocks[:, 1, :, 0] + blocks[:, 1, :, 1]) / 4
        picture = canvas[..., :3]
        if rng.random() < (0.05 if given else 0.12):
            picture = smeared(picture, rng)
        crop = self._camera.shoot(picture, prior.w / prior.h, np.exp(0.35 * self._liveliness * walk("zoom")))
        corners = np.array([box[:2], np.add(box[:2], box[2:])])
        edges = (2 * (corners - prior.centre) / prior[2:]).clip(-CONTEXT, CONTEXT)
        presence, outlined = np.clip((seen - 0.15) / 0.3, 0, 1), absent or self._target.sprite.whole
        return (
            crop.transpose(2, 0, 1),
            mask,
            *(np.asarray(x, np.float32) for x in (edges.ravel(), presence, outlined)),
        )

    def _misplaced(self, box: Box) -> Box:
        """A box as the filter might give it."""
        rng, walk = self._rng, self._walk
        errors = self._sloppiness * 0.85 * walk("error", 5) + 0.5 * rng.standard_normal(5)
        dx, dy = (errors[:2] * (0.25 if rng.random() < 0.1 else 0.12)).clip(-0.45, 0.45) * box[2:]
        return box.moved(dx, dy).scaled(
            *np.exp((0.17 * errors[2:4] + 0.17 * errors[4] - 0.03).clip(-0.8, 0.8))
        )

    def _paint(self, layer: Layer, view: Box, tight: Box, given: bool, absent: bool) -> Floats:
        rng, walk, memory = self._rng, self._walk, self._walk.memory
        canvas = np.zeros((SIDE, SIDE, 4), np.float32)
        empty = absent and rng.random() < 0.35
        backed = self._own_background and not empty and (not absent or self._impostor.sprite.context > 0)
        if backed:
            draw(canvas, layer, view, 1.0, True, False)
        else:
            centre = self._background_centre + 1.2 * self._liveliness * walk("pan", 2)
            draw(canvas, self._background.pose(centre, memory), view, 1.0, True, False)
            if rng.random() < 0.08:
                canvas = smeared(canvas, rng)
        in_front = []
        for index, (actor, nearer) in enumerate(self._others):
            offset = 0.7 * walk(f"bystander {index}", 2) * (1, 0.6)
            # Too near the middle, nothing would tell which of two is meant.
            least = 0.75 if given or actor.sprite is self._target.sprite else 0.55 if nearer else 0.35
            offset *= max(1, least / np.abs(offset).max())
            posed = actor.pose(tight.centre + offset * tight[2:], memory)
            if nearer and not given:
                in_front.append(posed)
            else:
                draw(canvas, posed, view, 1.0, False, False)
        if not empty:
            if self._shadow is not None:
                draw(canvas, _shadow_of(layer, self._shadow), view, 0.5, False, False)
            draw(canvas, layer, view, 1.0, False, not absent)
        if self._cover and not given and rng.random() < 0.7:
            offset = walk("cover", 2)
            offset *= rng.uniform(0.25, 1.0) / np.abs(offset).max()
            in_front.append(self._cover.pose(tight.centre + offset * np.add(tight[2:], 1.0), memory))
        for posed in in_front:
            draw(canvas, posed, view, 1.0, False, False)
        if rng.random() < 0.06:
            _meet_frame_edge(canvas, rng, given)
        return canvas


def _any(rng: np.random.Generator, pool: deque[Sprite]) -> Sprite:
    return pool[rng.integers(len(pool))]


def _shadow_of(layer: Layer, direction: Doubles) -> Layer:
    """The layer in black, sheared about its foot."""
    shear = np.array([[1, direction[0], -direction[0]], [0, 1 + abs(direction[1]), -1.5 * direction[1]]])
    to_sprite = shear @ np.vstack([layer.to_sprite, [0, 0, 1]])
    return layer._replace(to_sprite=to_sprite.astype(np.float32), tint=np.zeros((3, 4), np.float32))


def _meet_frame_edge(canvas: Floats, rng: np.random.Generator, given: bool) -> None:
    """Past a frame's edge, a crop repeats the last pixels."""
    turned = np.rot90(canvas, int(rng.integers(4)))
    edge = int(SIDE * rng.uniform(0.05, 0.25 if given else 0.55))
    turned[:edge] = turned[edge]
    turned[:edge, :, 3] = 0


def clips(album: Album, rng: np.random.Generator, length: int) -> Iterator[Views]:
    """Clips of about so many views, without end."""
    bystanders, backdrops = deque[Sprite](maxlen=_POOL), deque[Sprite](maxlen=_POOL)
    while True:
        people = rng.random() < 0.22
        photographs = album.kindred(rng, people)
        kind = rng.random()
        sprites = [_target_in(photograph, rng, kind) for photograph in photographs]
        bystanders.extend(sprite for sprite in sprites if sprite.whole)
        backdrops.append(backdrop(photographs[0]))
        for target, look_alike in (sprites, sprites[::-1]) if bystanders else ():
            scene = Scene(rng, target, look_alike, bystanders, backdrops)
            # The first later view stands for a time long after the given one.
            memories = [0.0, rng.random() ** 2, *(1 - rng.random(length + rng.integers(-3, 0)) ** 2)]
            views = [scene.view(index == 0, memory) for index, memory in enumerate(memories)]
            if all(views):
                yield Views(*map(np.stack, zip(*filter(None, views), strict=True)))


def _target_in(photograph: Photograph, rng: np.random.Generator, kind: float) -> Sprite:
    if kind < 0.06:
        return cutout(photograph, rng)
    return part_of_object(photograph, rng) if kind < 0.28 else whole_object(photograph)
