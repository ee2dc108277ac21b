"""Laplacian-regularised kernel regression over every cyclic shift of a few base samples.

The Gram matrix of all shifts is block-circulant, so it splits into one small block at each frequency
(Hu et al., "Manifold Regularized Correlation Object Tracking", whose equation numbers are used here).
The last base sample is the unlabeled one. A name that ends in `_hat` is a half spectrum, as from `rfft2`.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from foldtrack.vision.kernels import Spectrum, kernel

Blocks = NDArray[np.complex128]
"""Samples x samples x rows x half columns: a Hermitian matrix at each frequency."""


def pair_distances(samples_hat: Spectrum, shape: tuple[int, int]) -> NDArray[np.float64]:
    """The mean squared difference of each pair i <= j of base samples, at every cyclic shift.

    `samples_hat` is samples x channels x rows x half columns, and `shape` the rows and columns in space.
    """
    count, channels = samples_hat.shape[:2]
    first, second = _pairs(count)
    products_hat = np.zeros((len(first), samples_hat[0, 0].size), np.complex64)
    _add_cross_spectra(samples_hat.reshape(count, channels, -1), products_hat)
    # A Gram spectrum spans six orders of magnitude, which single precision cannot hold from here on.
    products = fft.irfft2(products_hat.reshape(len(first), shape[0], -1).astype(np.complex128), shape)
    energy = products[first == second, 0, 0]
    distances = (energy[first] + energy[second])[:, None, None] - 2 * products
    return np.maximum(distances, 0) / (channels * shape[0] * shape[1])


def gaussian_blocks(distances: NDArray[np.float64], width: float) -> Blocks:
    """The blocks of the kernel matrix (eq. 7 and 11) or of the affinity matrix (eq. 9)."""
    upper_hat = fft.rfft2(np.exp(distances * (-1 / width**2)))
    count = int(np.sqrt(2 * len(distances)))
    first, second = _pairs(count)
    blocks_hat = np.empty((count, count, *upper_hat.shape[1:]), np.complex128)
    blocks_hat[second, first] = upper_hat.conj()
    blocks_hat[first, second] = upper_hat
    return blocks_hat


def solve(
    gram_hat: Blocks, affinity_hat: Blocks, label_hat: NDArray, cells: int, *, ridge: float, manifold: float
) -> NDArray[np.complex128]:
    """The dual coefficients of each base sample (eq. 17 to 19).

    The first sample has the label `label_hat`, the last has none, and those between are labelled zero.
    `ridge` and `manifold` are lambda and gamma of eq. 1, whose counts take in all `cells` shifts of a sample.
    """
    count = len(gram_hat)
    labeled, total = (count - 1) * cells, count * cells
    alpha_hat = np.zeros(gram_hat.shape[1:], np.complex128)
    alpha_hat[0] = label_hat
    _solve_in_place(
        gram_hat.reshape(count, count, -1),
        affinity_hat.reshape(count, count, -1),
        ridge * labeled,
        manifold * labeled / total**2,
        alpha_hat.reshape(count, -1),
    )
    return alpha_hat


def respond(gram_hat: Blocks, alpha_hat: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """The regression's value at every shift of the unlabeled sample (eq. 24), as a spectrum."""
    return (gram_hat[-1] * alpha_hat).sum(axis=0)


@cache
def _pairs(count: int) -> tuple[NDArray[np.intp], ...]:
    return np.triu_indices(count)


@kernel("void(complex64[:, :, ::1], complex64[:, ::1])")
def _add_cross_spectra(samples_hat: Spectrum, products_hat: Spectrum) -> None:
    count, channels, frequencies = samples_hat.shape
    for channel in range(channels):
        pair = 0
        for i in range(count):
            for j in range(i, count):
                left, right, total = samples_hat[i, channel], samples_hat[j, channel], products_hat[pair]
                for f in range(frequencies):
                    total[f] += left[f] * right[f].conjugate()
                pair += 1


@kernel("void(complex128[:, :, ::1], complex128[:, :, ::1], float64, float64, complex128[:, ::1])")
def _solve_in_place(
    gram_hat: Blocks, affinity_hat: Blocks, delta: float, eta: float, alpha_hat: NDArray[np.complex128]
) -> None:
    """Solve ((J + eta L) K + delta I) a = y by Gauss-Jordan: LAPACK is slow on blocks this small."""
    n, frequencies = alpha_hat.shape
    system = np.empty((n, n + 1), np.complex128)
    for f in range(frequencies):
        for i in range(n):
            diagonal = 1.0 if i < n - 1 else 0.0
            for k in range(n):
                diagonal += eta * affinity_hat[i, k, 0].real  # a row of W sums to its spectrum at zero
            for j in range(n):
                smoothed = 0j
                for k in range(n):
                    smoothed += affinity_hat[i, k, f] * gram_hat[k, j, f]
                system[i, j] = diagonal * gram_hat[i, j, f] - eta * smoothed
            system[i, i] += delta
            system[i, n] = alpha_hat[i, f]
        for column in range(n):
            pivot, largest = column, 0.0
            for i in range(column, n):
                power = system[i, column].real ** 2 + system[i, column].imag ** 2
                if power > largest:
                    pivot, largest = i, power
            inverse = system[pivot, column].conjugate() * (1 / largest)
            for j in range(column, n + 1):
                scaled = system[pivot, j] * inverse
                system[pivot, j] = system[column, j]
                system[column, j] = scaled
            for i in range(n):
                if i != column:
                    for j in range(column + 1, n + 1):
                        system[i, j] -= system[i, column] * system[column, j]
        for i in range(n):
            alpha_hat[i, f] = system[i, n]
