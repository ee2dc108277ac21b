"""A linear correlation filter that may weigh only the cells on the target, so that its window can be wide.

It minimises, over every cyclic shift of every past sample x with its label y,

    sum of weight * |correlate(filter, x) - y|^2  +  ridge * |filter / support|^2.

The samples enter only through a small matrix for each frequency, as in MRCT's block solve. The support
ties the frequencies together, so conjugate gradients finish the solve, starting from the last filter.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from foldtrack.vision.fourier import cyclic_shifts
from foldtrack.vision.kernels import Floats, Spectrum, kernel

_TINY = np.float32(1e-20)

UPSAMPLING = 2
"""Points of the response for each cell."""


class BoundedFilter:
    """For square samples. The support is a profile down the rows times one across the columns."""

    def __init__(self, channels: int, label: Floats, down: Floats, across: Floats, ridge: float) -> None:
        side = len(label)
        self._label_hat = np.ascontiguousarray(fft.rfft2(label).real)
        self._ridge = np.float32(ridge * side * side)
        rows, columns = np.flatnonzero(down), np.flatnonzero(across)
        # With so few cells in the support, two small matrix products beat an FFT of the whole window.
        self._forward = _waves(side, rows, down[rows], columns, across[columns])
        self._inverse = _inverse_of(self._forward, side)
        points = np.arange(UPSAMPLING * side) / UPSAMPLING
        ones = np.ones(len(points))
        self._interpolate = _inverse_of(_waves(side, points, ones, points, ones, nyquist=False), side)
        self._weights = np.zeros((channels, len(rows), len(columns)), np.float32)
        self.filter_hat = np.zeros((channels, *self._label_hat.shape), np.complex64)
        self._goal_hat = np.zeros_like(self.filter_hat)
        self._covariance = np.zeros((2, channels * (channels + 1) // 2, self._label_hat.size), np.float32)

    def respond(self, filter_hat: Spectrum, sample_hat: Spectrum) -> Floats:
        """This or an earlier filter's score for each cyclic shift, UPSAMPLING times as fine as the cells."""
        return _to_cells(_correlate(filter_hat, sample_hat), self._interpolate)

    def remember(self, sample_hat: Spectrum, rate: float) -> None:
        """Blend in a sample with the target at its centre. The filter changes only in `solve`."""
        _accumulate(self._covariance, sample_hat, 1 - rate, rate)
        self._goal_hat += np.float32(rate) * (sample_hat * self._label_hat - self._goal_hat)

    def reject(self, sample_hat: Spectrum, weight: float) -> None:
        """Add a negative sample: all its shifts are labelled 0."""
        _accumulate(self._covariance, sample_hat, 1, weight)

    def solve(self, iterations: int) -> None:
        """Take some steps of conjugate gradients."""
        misfit_hat = self._goal_hat - _multiply(self._covariance, self.filter_hat)
        residual = _to_cells(misfit_hat, self._inverse) - self._ridge * self._weights
        direction, energy = residual.copy(), np.vdot(residual, residual)
        for _ in range(iterations):
            if energy < 1e-12:
                break
            effect = _to_cells(
                _multiply(self._covariance, _to_spectrum(direction, self._forward)), self._inverse
            )
            effect += self._ridge * direction
            step = energy / np.vdot(direction, effect)
            self._weights += step * direction
            residual -= step * effect
            previous, energy = energy, np.vdot(residual, residual)
            direction *= energy / previous
            direction += residual
        self.filter_hat = _to_spectrum(self._weights, self._forward)


Line = NDArray[Any]

Transform = tuple[Spectrum, Floats]
"""A matrix for the rows, and one for the columns whose real and imaginary parts are interleaved."""


def _waves(
    side: int, rows: Line, down: Line, columns: Line, across: Line, *, nyquist: bool = True
) -> Transform:
    """`rfft2` of values at these rows and columns, times these weights."""
    frequencies = cyclic_shifts(side) / side
    left = np.exp(-2j * np.pi * np.outer(frequencies, rows)) * down
    right = np.exp(-2j * np.pi * np.outer(columns, fft.rfftfreq(side))) * across[:, None]
    if not nyquist:  # Between cells its sign is ambiguous, which would tilt the peak.
        left[side // 2] = right[:, side // 2] = 0
    return left.astype(np.complex64), right.astype(np.complex64).view(np.float32)


def _inverse_of(forward: Transform, side: int) -> Transform:
    """The adjoint, scaled like `irfft2`: all columns but the first and the last stand for two."""
    counts = np.repeat([1, *[2] * (side // 2 - 1), 1], 2)[:, None] / (side * side)
    return np.ascontiguousarray(forward[0].conj().T), np.ascontiguousarray(forward[1].T * counts, np.float32)


def _to_spectrum(cells: Floats, transform: Transform) -> Spectrum:
    return transform[0] @ (cells @ transform[1]).view(np.complex64)


def _to_cells(spectrum: Spectrum, transform: Transform) -> Floats:
    return (transform[0] @ spectrum).view(np.float32) @ transform[1]


@kernel("c8[:, ::1](c8[:, :, ::1], c8[:, :, ::1])")
def _correlate(filter_hat: Spectrum, sample_hat: Spectrum) -> Spectrum:
    channels, rows, columns = filter_hat.shape
    total = np.zeros(rows * columns, np.complex64)
    f, x = filter_hat.reshape(channels, -1), sample_hat.reshape(channels, -1)
    for c in range(channels):
        for i in range(len(total)):
            total[i] += f[c, i].conjugate() * x[c, i]
    return total.reshape(rows, columns)


@kernel("void(f4[:, :, ::1], c8[:, :, ::1], f4, f4)")
def _accumulate(covariance: Floats, sample_hat: Spectrum, keep: float, weight: float) -> None:
    """Add x x^H at each frequency. Only the lower triangle is held, as real and imaginary planes."""
    x, count = sample_hat.reshape(len(sample_hat), -1), covariance.shape[2]
    re, im = np.empty(x.shape, np.float32), np.empty(x.shape, np.float32)
    pair = 0
    for a in range(len(x)):
        for i in range(count):
            re[a, i], im[a, i] = x[a, i].real, x[a, i].imag
        for b in range(a + 1):
            real, imaginary = covariance[0, pair], covariance[1, pair]
            for i in range(count):
                # The tiny constant keeps a channel that has gone blank from decaying into subnormal numbers.
                real[i] = keep * real[i] + weight * (re[a, i] * re[b, i] + im[a, i] * im[b, i] + _TINY)
            for i in range(count):
                imaginary[i] = keep * imaginary[i] + weight * (
                    im[a, i] * re[b, i] - re[a, i] * im[b, i] + _TINY
                )
            pair += 1


@kernel("c8[:, :, ::1](f4[:, :, ::1], c8[:, :, ::1])")
def _multiply(covariance: Floats, filter_hat: Spectrum) -> Spectrum:
    product = np.empty_like(filter_hat)
    f, out = filter_hat.reshape(len(filter_hat), -1), product.reshape(len(filter_hat), -1)
    channels, count = f.shape
    re, im, sums = (
        np.empty(f.shape, np.float32),
        np.empty(f.shape, np.float32),
        np.empty((2, count), np.float32),
    )
    for a in range(channels):
        for i in range(count):
            re[a, i], im[a, i] = f[a, i].real, f[a, i].imag
    sum_re, sum_im = sums[0], sums[1]
    for a in range(channels):
        for i in range(count):
            sum_re[i] = sum_im[i] = 0
        for b in range(channels):
            pair = max(a, b) * (max(a, b) + 1) // 2 + min(a, b)
            real, imaginary, sign = covariance[0, pair], covariance[1, pair], np.float32(1 if b <= a else -1)
            for i in range(count):
                sum_re[i] += real[i] * re[b, i] - sign * imaginary[i] * im[b, i]
                sum_im[i] += real[i] * im[b, i] + sign * imaginary[i] * re[b, i]
        for i in range(count):
            out[a, i] = np.complex64(complex(sum_re[i], sum_im[i]))
    return product
