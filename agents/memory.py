"""When a process gives free memory back to the system."""

import ctypes
import gc
import time
from contextlib import suppress

_SWEEP_S, _SWEEPS_A_FULL_ONE = 10, 18
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 64 << 20


class Sweeper:
    """Keeps the memory of a long-lived process with many threads from creeping.

    Python collects by the count of objects, not their size, and aiokafka leaves each fetch that a rebalance
    makes it discard in a cycle. And glibc keeps what a thread has freed for that thread.
    """

    def __init__(self) -> None:
        self._due_s, self._sweeps = time.monotonic() + _SWEEP_S, 0

    def step(self) -> None:
        """Call it often. Nearly always it does nothing."""
        if time.monotonic() >= self._due_s:
            self._due_s, self._sweeps = time.monotonic() + _SWEEP_S, self._sweeps + 1
            gc.collect(1 if self._sweeps % _SWEEPS_A_FULL_ONE else 2)
            with suppress(AttributeError):  # another C library
                ctypes.CDLL(None).malloc_trim(0)


def keep_free_memory() -> None:
    """For a process that takes one batch after another, and would fault in the same pages for each."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _KEPT_BYTES // 2)
