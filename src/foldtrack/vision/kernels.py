"""How pixel loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import event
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


def kernel(signature: Any, *, brief: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a loop for one signature, as its module loads, so that nothing compiles in mid-video.

    A brief one keeps the GIL: for a few microseconds' work, handing it to another thread costs more.
    """
    options: dict[str, Any] = _OPTIONS | {"nogil": not brief}

    def compile_once(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            with event.install_listener("numba:compile", _Announcer("later runs start at once")):
                return numba.njit(signature, cache=True, **options)(function)
        except (RuntimeError, OSError):  # No cache folder can be written, or the disk is full.
            _announce("to do so only once, set NUMBA_CACHE_DIR to a folder that can be written")
            return numba.njit(signature, **options)(function)

    return compile_once


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel. Keep it in the kernel's file: Numba's cache watches only that file."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return numba.njit(**options)(function)


class _Announcer(event.Listener):
    """Hears when Numba compiles, as against loading from its cache."""

    def __init__(self, outlook: str) -> None:
        self._outlook = outlook

    def on_start(self, _: object) -> None:
        _announce(self._outlook)

    def on_end(self, _: object) -> None:
        pass


@cache
def _announce(outlook: str) -> None:
    # As a warning, since only those are shown where logging has not been set up.
    logging.getLogger(__name__).warning("Compiling foldtrack for this computer; %s.", outlook)
