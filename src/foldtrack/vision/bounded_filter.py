"""A linear correlation filter that may weigh only the cells on the target, so that its window can be wide.

It minimises, over every cyclic shift of every past sample x with its label y,

    sum of weight * (|correlate(filter, x) - y|^2  +  manifold * |correlate(filter, x - x before)|^2)
        +  ridge * |filter / support|^2.

The second term is MRCT's manifold term, on the graph that joins each view to the one before it.
The samples enter only through a small matrix for each frequency, as in MRCT's block solve. The support
ties the frequencies together, so conjugate gradients finish the solve, starting from the last filter.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from foldtrack.vision.fourier import cyclic_shifts
from foldtrack.vision.kernels import Floats, Spectrum, kernel, subroutine

_TINY = np.float32(1e-20)

UPSAMPLING = 2
"""Points of the response for each cell."""


class BoundedFilter:
    """For square samples. The support is a profile down the rows times one across the columns."""

    def __init__(
        self, first_hat: Spectrum, label: Floats, down: Floats, across: Floats, ridge: float, manifold: float
    ) -> None:
        channels, side = len(first_hat), len(label)
        self._manifold, self._last_hat = manifold, first_hat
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
        self.remember(first_hat, 1.0)

    def respond(self, filters_hat: Spectrum, sample_hat: Spectrum) -> Floats:
        """For a stack of filters, the score of each cyclic shift, UPSAMPLING times as fine as the cells."""
        self._check(sample_hat.shape, filters_hat.shape[1:])
        return _respond(filters_hat, sample_hat, self._interpolate)

    def remember(self, sample_hat: Spectrum, rate: float, *, follows: bool = True) -> None:
        """Blend in a sample with the target at its centre. The filter changes only in `solve`.

        Unless it `follows` the last sample in the video, the manifold term does not join the two.
        """
        self._check(sample_hat.shape)
        last_hat, self._last_hat = self._last_hat, sample_hat
        _accumulate(self._covariance, sample_hat, last_hat, 1 - rate, rate, follows * self._manifold * rate)
        _blend_goal(self._goal_hat, sample_hat, self._label_hat, rate)

    def reject(self, sample_hat: Spectrum, weight: float) -> None:
        """Add a negative sample: all its shifts are labelled 0."""
        self._check(sample_hat.shape)
        _accumulate(self._covariance, sample_hat, sample_hat, 1, weight, 0)

    def solve(self, iterations: int) -> None:
        """Take some steps of conjugate gradients."""
        self.filter_hat = _solve(
            self._weights,
            self._covariance,
            self._goal_hat,
            self._ridge,
            self._forward,
            self._inverse,
            iterations,
        )

    def _check(self, *shapes: tuple[int, ...]) -> None:
        if any(shape != self._goal_hat.shape for shape in shapes):
            raise ValueError("a spectrum differs in shape from the first")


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


_TRANSFORM = "Tuple((c8[:, ::1], f4[:, ::1]))"


@subroutine
def _to_spectra(cells: Floats, transform: Transform) -> Spectrum:
    down, across = transform
    spectra = np.empty((len(cells), len(down), across.shape[1] // 2), np.complex64)
    rows = (
        np.dot(cells.reshape(-1, len(across)), across)
        .view(np.complex64)
        .reshape(len(cells), down.shape[1], -1)
    )
    for c in range(len(cells)):
        np.dot(down, rows[c], spectra[c])
    return spectra


@subroutine
def _to_cells(spectra: Spectrum, transform: Transform) -> Floats:
    down, across = transform
    rows = np.empty((len(spectra), len(down), spectra.shape[2]), np.complex64)
    for c in range(len(spectra)):
        np.dot(down, spectra[c], rows[c])
    return np.dot(rows.view(np.float32).reshape(-1, len(across)), across).reshape(len(spectra), len(down), -1)


@kernel(f"f4[:, :, ::1](c8[:, :, :, ::1], c8[:, :, ::1], {_TRANSFORM})")
def _respond(filters_hat: Spectrum, sample_hat: Spectrum, interpolate: Transform) -> Floats:
    count, channels, rows, columns = filters_hat.shape
    totals = np.zeros((count, rows * columns), np.complex64)
    f, x = filters_hat.reshape(count, channels, -1), sample_hat.reshape(channels, -1)
    for n in range(count):
        for c in range(channels):
            for i in range(rows * columns):
                totals[n, i] += f[n, c, i].conjugate() * x[c, i]
    return _to_cells(totals.reshape(count, rows, columns), interpolate)


@kernel("void(c8[:, :, ::1], c8[:, :, ::1], f4[:, ::1], f4)", brief=True)
def _blend_goal(goal_hat: Spectrum, sample_hat: Spectrum, label_hat: Floats, rate: float) -> None:
    goal, x, y = (
        goal_hat.reshape(len(goal_hat), -1),
        sample_hat.reshape(len(goal_hat), -1),
        label_hat.reshape(-1),
    )
    for c in range(len(goal)):
        for i in range(len(y)):
            goal[c, i] += rate * (x[c, i] * y[i] - goal[c, i])


@kernel("void(f4[:, :, ::1], c8[:, :, ::1], c8[:, :, ::1], f4, f4, f4)")
def _accumulate(
    covariance: Floats, sample_hat: Spectrum, last_hat: Spectrum, keep: float, weight: float, tie: float
) -> None:
    """At each frequency, add weight x x^H + tie d d^H, where d is x less the last sample.

    Only the lower triangle is held, as real and imaginary planes.
    """
    x, last = sample_hat.reshape(len(sample_hat), -1), last_hat.reshape(len(sample_hat), -1)
    parts = np.empty((4, len(x), x.shape[1]), np.float32)
    re, im, d_re, d_im = parts[0], parts[1], parts[2], parts[3]
    count, pair = x.shape[1], 0
    for a in range(len(x)):
        for i in range(count):
            re[a, i], im[a, i] = x[a, i].real, x[a, i].imag
        for i in range(count):
            d_re[a, i], d_im[a, i] = re[a, i] - last[a, i].real, im[a, i] - last[a, i].imag
        for b in range(a + 1):
            real, imaginary = covariance[0, pair], covariance[1, pair]
            for i in range(count):
                # The tiny constant keeps a channel that has gone blank from decaying into subnormal numbers.
                own = re[a, i] * re[b, i] + im[a, i] * im[b, i] + _TINY
                real[i] = (
                    keep * real[i] + weight * own + tie * (d_re[a, i] * d_re[b, i] + d_im[a, i] * d_im[b, i])
                )
            for i in range(count):
                own = im[a, i] * re[b, i] - re[a, i] * im[b, i] + _TINY
                tied = d_im[a, i] * d_re[b, i] - d_re[a, i] * d_im[b, i]
                imaginary[i] = keep * imaginary[i] + weight * own + tie * tied
            pair += 1


@subroutine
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


@kernel(f"c8[:, :, ::1](f4[:, :, ::1], f4[:, :, ::1], c8[:, :, ::1], f4, {_TRANSFORM}, {_TRANSFORM}, i8)")
def _solve(
    weights: Floats,
    covariance: Floats,
    goal_hat: Spectrum,
    ridge: float,
    forward: Transform,
    inverse: Transform,
    iterations: int,
) -> Spectrum:
    """Improve the weights in place, and return their filter."""
    solution, residual = weights.reshape(-1), _to_cells(goal_hat, inverse).reshape(-1)
    direction, energy = solution.copy(), 1.0
    # The first round only takes the effect of the starting weights off the residual.
    for iteration in range(iterations + 1):
        spectra = _multiply(covariance, _to_spectra(direction.reshape(weights.shape), forward))
        effect, curvature = _to_cells(spectra, inverse).reshape(-1), 0.0
        for i in range(len(effect)):
            effect[i] += ridge * direction[i]
            curvature += direction[i] * effect[i]
        step, previous, energy = energy / curvature if iteration else 1.0, energy, 0.0
        for i in range(len(effect)):
            solution[i] += step * direction[i] if iteration else 0.0
            residual[i] -= step * effect[i]
            energy += residual[i] * residual[i]
        if energy < 1e-12:
            break
        for i in range(len(effect)):
            direction[i] = residual[i] + (energy / previous * direction[i] if iteration else 0.0)
    return _to_spectra(weights, forward)
