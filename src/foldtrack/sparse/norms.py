"""Atomic norms (eq. 4) whose prox has a closed form. Each takes codes with a row for each candidate."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.float64]
"""Candidates x templates."""

_TINY = 1e-30


@runtime_checkable
class Norm(Protocol):
    """A convex penalty on codes.

    One with a true attribute `over_time` is shown only the object templates' columns, oldest first.
    """

    def value(self, codes: Codes) -> float:
        """The penalty."""

    def prox(self, codes: Codes, step: float) -> Codes:
        """The X that minimises `step * value(X) + |X - codes|^2 / 2`."""


def _kept_share(lengths: NDArray[Any], step: float) -> NDArray[Any]:
    """The factor that shortens each length by `step`, stopping at zero."""
    return np.maximum(lengths - step, 0.0) / (lengths + _TINY)


class L1:
    """The sum of absolute values: each candidate should use few templates."""

    def value(self, codes: Codes) -> float:
        return float(np.abs(codes).sum())

    def prox(self, codes: Codes, step: float) -> Codes:
        """Soft thresholding (eq. 6)."""
        return codes - np.minimum(np.maximum(codes, -step), step)


class Nuclear:
    """The sum of singular values: the candidates should have similar codes."""

    def value(self, codes: Codes) -> float:
        return float(np.linalg.svd(codes, compute_uv=False).sum())

    def prox(self, codes: Codes, step: float) -> Codes:
        """Singular value thresholding, from the eigenvectors of the small Gram matrix of the rows."""
        squares, vectors = np.linalg.eigh(codes @ codes.T)
        return (vectors * _kept_share(np.sqrt(np.abs(squares)), step)) @ (vectors.T @ codes)


class Euclidean:
    """The sum of the rows' lengths, also called l2,1."""

    def value(self, codes: Codes) -> float:
        return float(np.sqrt(np.vecdot(codes, codes)).sum())

    def prox(self, codes: Codes, step: float) -> Codes:
        return codes * _kept_share(np.sqrt(np.vecdot(codes, codes)), step)[:, None]


class Fourier:
    """The l1 norm of each row's unitary DFT: a look should come and go smoothly or periodically."""

    over_time = True

    def value(self, codes: Codes) -> float:
        return float(np.abs(codes @ _dft(codes.shape[1])).sum())

    def prox(self, codes: Codes, step: float) -> Codes:
        basis = _dft(codes.shape[1])
        codes_f = codes @ basis
        return ((codes_f * _kept_share(np.abs(codes_f), step)) @ basis.conj()).real


class Wavelet:
    """The l1 norm of each row's orthonormal Haar transform: a look should last for a stretch of time."""

    over_time = True

    def value(self, codes: Codes) -> float:
        return L1().value(codes @ haar(codes.shape[1]).T)

    def prox(self, codes: Codes, step: float) -> Codes:
        basis = haar(codes.shape[1])
        return L1().prox(codes @ basis.T, step) @ basis


@dataclass(frozen=True)
class Around:
    """A norm of the difference from a fixed code. With `Euclidean`, the consistency term of eq. 5."""

    norm: Norm
    centre: NDArray[np.float64]

    def value(self, codes: Codes) -> float:
        return self.norm.value(codes - self.centre)

    def prox(self, codes: Codes, step: float) -> Codes:
        return self.centre + self.norm.prox(codes - self.centre, step)


@dataclass(frozen=True)
class Leading:
    """A norm of the first `count` columns, which leaves the others free."""

    norm: Norm
    count: int

    def value(self, codes: Codes) -> float:
        return self.norm.value(codes[:, : self.count])

    def prox(self, codes: Codes, step: float) -> Codes:
        result = codes.copy()
        result[:, : self.count] = self.norm.prox(codes[:, : self.count], step)
        return result


@cache
def _dft(length: int) -> NDArray[np.complex128]:
    return np.fft.fft(np.eye(length), norm="ortho")


@cache
def haar(length: int) -> NDArray[np.float64]:
    """Orthonormal Haar wavelets as rows, coarsest first. An odd span splits as evenly as it can."""
    rows = [np.ones(length)]
    spans = [(0, length)]
    for start, stop in spans:
        if stop - start > 1:
            middle = (start + stop) // 2
            row = np.zeros(length)
            row[start:middle], row[middle:stop] = stop - middle, start - middle
            rows.append(row)
            spans += [(start, middle), (middle, stop)]
    return np.array(rows) / np.linalg.norm(rows, axis=1, keepdims=True)
