"""Scoring a frame's candidates by their codes under eq. 5 (Algorithm 1, steps 2 to 5)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from foldtrack.errors import FoldtrackError
from foldtrack.sparse.dictionary import OBJECTS, Descriptor, Dictionary
from foldtrack.sparse.norms import L1, Around, Euclidean, Fourier, Leading, Norm, Nuclear, Wavelet
from foldtrack.sparse.solver import Fit, Samples, Term, solve
from foldtrack.sparse.weights import AdaptiveWeights

NORMS: dict[str, Norm] = {"l1": L1(), "nuclear": Nuclear(), "fourier": Fourier(), "wavelet": Wavelet()}

_NORM_WEIGHT = 0.015
_ERROR_WEIGHT = 0.5
"""Over the root of a descriptor's length, which is the usual size of one of its entries."""

_ITERATIONS = 3
"""The solver starts from least squares, and the ranking of candidates settles long before the codes do."""


class Coder:
    """Holds the norms and their weights. A norm is a name in `NORMS` or an object with `value` and `prox`."""

    def __init__(self, norms: Iterable[str | Norm], length: int, *, adaptive: bool) -> None:
        self._norms: dict[str, Norm] = {}
        for given in norms:
            norm = NORMS.get(given.lower()) if isinstance(given, str) else given
            if isinstance(norm, type) or not isinstance(norm, Norm):
                raise FoldtrackError(
                    f"{given!r} is no norm: give {', '.join(NORMS)}, or an object with value and prox"
                )
            name = type(norm).__name__.lower()
            while name in (*self._norms, "consistency", "error"):
                name += "'"
            if getattr(norm, "over_time", False):
                norm.value(np.zeros((1, OBJECTS)))  # Atoms of the wrong length fail now, not in mid-video.
                norm = Leading(norm, OBJECTS)
            self._norms[name] = norm
        first = dict.fromkeys([*self._norms, "consistency"], _NORM_WEIGHT)
        self.weights = AdaptiveWeights(first | {"error": _ERROR_WEIGHT / length**0.5})
        self._adaptive = adaptive

    def score(self, candidates: Samples, dictionary: Dictionary) -> NDArray[np.float64]:
        """How much of each candidate's code falls on the target. The first candidate is the detection."""
        templates, labels, gram = dictionary.joined_by(candidates[0])
        consistency = Leading(Around(Euclidean(), dictionary.last_code), OBJECTS)
        norms = [*self._norms.values(), consistency]
        *weights, error_weight = self.weights.current.values()
        terms = list(map(Term, weights, norms))
        fit = solve(candidates, templates, terms, error_weight, iterations=_ITERATIONS, gram=gram)
        scores = fit.codes @ labels
        if self._adaptive and len(scores) > 1:
            rival, winner = scores.argsort()[-2:]
            self.weights.adapt(_term_values(norms, fit, winner), _term_values(norms, fit, rival))
        return scores

    def verify(self, result: Descriptor, dictionary: Dictionary) -> Fit:
        """Code a result by the object templates alone, so that whatever covers the target lands in E."""
        *_, weight, error_weight = self.weights.current.values()
        return solve(
            result[None],
            dictionary.templates[:OBJECTS],
            [Term(weight, L1())],
            error_weight,
            iterations=_ITERATIONS,
            gram=dictionary.gram[:OBJECTS, :OBJECTS].copy(),
        )


def _term_values(norms: list[Norm], fit: Fit, row: int) -> list[float]:
    code = fit.codes[row : row + 1]
    return [*(norm.value(code) for norm in norms), float(np.abs(fit.error[row]).sum())]
