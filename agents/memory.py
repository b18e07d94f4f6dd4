"""Tells glibc when to give free memory back to the system. With another C library, nothing happens."""

import ctypes
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 64 << 20


def return_free_memory() -> None:
    """glibc keeps what a thread has freed for that thread, so memory would be the sum of their peaks."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def keep_free_memory() -> None:
    """For a process that takes one batch after another, and would fault in the same pages for each."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _KEPT_BYTES // 2)
