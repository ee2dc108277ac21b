"""Windows, labels, shifts and peaks for correlation. Names that end in `_hat` are `rfft2` spectra."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from foldtrack.vision.kernels import Floats, Spectrum, kernel

Shape = tuple[int, int]


class Peak(NamedTuple):
    """The top of a response, as a cyclic shift in cells."""

    dx: float
    dy: float
    height: float


def hann_window(shape: Shape) -> Floats:
    """A raised cosine sampled at the cells' centres."""
    down, across = (np.sin(np.pi * (np.arange(n) + 0.5) / n) ** 2 for n in shape)
    return np.outer(down, across).astype(np.float32)


def cyclic_shifts(n: int) -> Floats:
    """The shift that each index stands for: 0, 1, ..., -2, -1."""
    return fft.fftfreq(n, 1 / n).astype(np.float32)


def gaussian_label(shape: Shape, sigma: float) -> Floats:
    """A Gaussian of height 1 at the zero shift, `sigma` cells wide."""
    down, across = (np.exp(-0.5 * (cyclic_shifts(n) / sigma) ** 2) for n in shape)
    return np.outer(down, across).astype(np.float32)


def recentred(x_hat: Spectrum, shape: Shape, dx: float, dy: float) -> Spectrum:
    """The spectrum of x as it would be sampled `dx`, `dy` cells further on."""
    spectra = np.ascontiguousarray(x_hat, np.complex64).reshape(-1, *x_hat.shape[-2:])
    return _turn_phases(spectra, dx / shape[1], dy / shape[0]).reshape(x_hat.shape)


def find_peak(response: Floats, *, refine: bool = True) -> Peak:
    """The highest point of a response whose index 0, 0 is the zero shift; if refined, between cells."""
    rows, columns = response.shape
    y, x = divmod(_highest(np.ascontiguousarray(response, np.float32).reshape(-1)), columns)
    height = response.item(y, x)
    dx = dy = 0.0
    if refine:
        dx, x_gain = summit(response.item(y, x - 1), height, response.item(y, (x + 1) % columns))
        dy, y_gain = summit(response.item(y - 1, x), height, response.item((y + 1) % rows, x))
        height += x_gain + y_gain
    return Peak(dx + x - columns * (2 * x > columns), dy + y - rows * (2 * y > rows), height)


def summit(before: float, at: float, after: float) -> tuple[float, float]:
    """How far from the middle of three samples, the highest, their curve's top lies, and how much higher."""
    # Labels are Gaussians, which a parabola fits exactly only after a logarithm.
    gaussian = min(before, after) > 0.05 * at > 0
    a, b, c = map(math.log, (before, at, after)) if gaussian else (before, at, after)
    bend = a - 2 * b + c
    if not bend < 0:
        return 0.0, 0.0
    offset = (a - c) / (2 * bend)
    rise = (c - a) * offset / 4
    return offset, at * math.expm1(rise) if gaussian else rise


@kernel("i8(f4[::1])", brief=True)
def _highest(values: Floats) -> int:
    best = 0
    for i in range(len(values)):
        if values[i] > values[best]:
            best = i
    return best


@kernel("c8[:, :, ::1](c8[:, :, ::1], f8, f8)", brief=True)
def _turn_phases(spectra: Spectrum, x_share: float, y_share: float) -> Spectrum:
    count, rows, columns = spectra.shape
    ramp, turned = np.empty(rows * columns, np.complex64), np.empty_like(spectra)
    step = complex(math.cos(2 * math.pi * x_share), math.sin(2 * math.pi * x_share))
    for y in range(rows):
        angle = 2 * math.pi * y_share * (y if 2 * y < rows else y - rows)
        phase = complex(math.cos(angle), math.sin(angle))
        for x in range(columns):
            ramp[y * columns + x] = phase
            phase *= step
    source, out = spectra.reshape(count, -1), turned.reshape(count, -1)
    for n in range(count):
        for i in range(len(ramp)):
            out[n, i] = source[n, i] * ramp[i]
    return turned
