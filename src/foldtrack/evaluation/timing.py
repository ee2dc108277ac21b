"""A clock of the processor time that a tracker spends tracking."""

import sys
import threading
import time
from functools import cache
from typing import Any

# Windows counts a thread's time in steps of 15.6 ms, which is several updates.
_clock = time.perf_counter if sys.platform == "win32" else time.thread_time


class _Compiling(threading.local):
    """How long this thread has held Numba's compiler lock, which loading a cached kernel takes too."""

    seconds = 0.0
    depth = 0

    def notify(self, event: Any) -> None:
        was_compiling = self.depth > 0
        self.depth += 1 if event.is_start else -1
        if was_compiling != (self.depth > 0):
            self.seconds += _clock() if was_compiling else -_clock()


_compiling = _Compiling()


def tracking_time() -> float:
    """This thread's processor time, which stands still while Numba compiles.

    A warm-up would miss the kernels that first run mid-video, such as those of a search after a loss.
    """
    if "numba.core.event" in sys.modules:
        _listen()
    return _clock() - _compiling.seconds


@cache
def _listen() -> None:
    from numba.core import event

    event.Listener.register(_Compiling)
    event.register("numba:compiler_lock", _compiling)
