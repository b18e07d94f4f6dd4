"""Spares long work a cliff in CPython's own stack.

Up to 3.13 it keeps frames in chunks of 16 KB, and maps and unmaps one whenever a call crosses their edge. A
loop that happens to lie at that depth runs up to twenty times slower.
"""

from collections.abc import Callable
from typing import TypeVar

R = TypeVar("R")


def with_room(work: Callable[[], R]) -> R:
    """Call `work` from a frame so large that CPython maps a chunk with 256 KB to spare."""
    return work()


with_room.__code__ = with_room.__code__.replace(co_stacksize=1 << 15)
