"""How pixel loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Spectrum = NDArray[np.complex64]

# Sums may be reordered so that loops vectorise, but NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}

READ_ONLY_BYTES = types.Array(types.uint8, 1, "C", readonly=True)


def kernel(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a loop for one signature, as its module loads, so that nothing compiles in mid-video."""

    def compile_once(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return numba.njit(signature, cache=True, **_OPTIONS)(function)
        except RuntimeError:  # Neither the install nor the user's cache folder can be written.
            return numba.njit(signature, **_OPTIONS)(function)

    return compile_once


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel. Keep it in the kernel's file: Numba's cache watches only that file."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)
