"""Bloom filters: one of a fixed size, and one that grows and so keeps its error rate."""

import math

import numpy as np
from numpy.typing import NDArray

from crawlmill.errors import CrawlmillError
from crawlmill.stages.core.kernel import helper, kernel
from crawlmill.stages.text.hashing import GOLDEN, Hashes, scramble

_FIRST_CAPACITY = 1 << 16
_TIGHTENING = 0.85
Bits = NDArray[np.uint8]


@helper
def _place(bits: Bits, value: np.uint64, probe: int) -> tuple[np.uint64, np.uint64]:
    """A byte, and the mask of one of its bits."""
    mixed = scramble(value + np.uint64(probe) * GOLDEN)
    return (mixed >> np.uint64(3)) % np.uint64(len(bits)), np.uint64(1) << (mixed & np.uint64(7))


@kernel
def _look_up(blocks: Bits, rows: Hashes, probes: int, hashes: Hashes, found: NDArray[np.bool_]) -> None:
    for index in range(len(hashes)):
        for layer in range(blocks.shape[1]):
            bits = blocks[rows[index], layer]
            for probe in range(probes):
                byte, mask = _place(bits, hashes[index], probe)
                if not bits[byte] & mask:
                    break
            else:
                found[index] = True


@kernel
def _insert(blocks: Bits, rows: Hashes, probes: int, hashes: Hashes) -> None:
    for index in range(len(hashes)):
        bits = blocks[rows[index], 0]
        for probe in range(probes):
            byte, mask = _place(bits, hashes[index], probe)
            bits[byte] |= mask


def look_up(blocks: Bits, rows: Hashes, probes: int, hashes: Hashes) -> NDArray[np.bool_]:
    """Whether each hash is in any block of its row. `blocks` is indexed by row, filter and byte."""
    _look_up(blocks, rows, probes, hashes, found := np.zeros(len(hashes), bool))
    return found


def row_of(hashes: Hashes, row_count: int) -> Hashes:
    return hashes % np.uint64(row_count)


def as_hashes(packed: bytes) -> Hashes:
    return np.frombuffer(packed, "<u8")


class Layer:
    def __init__(self, size_bytes: int, probes: int, block_bytes: int | None = None) -> None:
        """With `block_bytes`, all the bits of a hash lie in one such block. That errs a little more often."""
        self.size_bytes, self._probes, block_bytes = size_bytes, probes, block_bytes or size_bytes
        self.blocks = np.zeros((size_bytes // block_bytes, 1, block_bytes), np.uint8)

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        return look_up(self.blocks, row_of(hashes, len(self.blocks)), self._probes, hashes)

    def add(self, hashes: Hashes) -> None:
        _insert(self.blocks, row_of(hashes, len(self.blocks)), self._probes, hashes)


class BloomFilter:
    """Layers that double in capacity, with error rates that shrink and sum to less than `error_rate`."""

    def __init__(self, error_rate: float, max_bytes: int, name: str) -> None:
        """`name` is that of the stage whose settings these are."""
        self._error_rate, self._max_bytes, self._name = error_rate, max_bytes, name
        self._layers: list[Layer] = []
        self._room = 0

    @property
    def size_bytes(self) -> int:
        return sum(layer.size_bytes for layer in self._layers)

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        found = np.zeros(len(hashes), bool)
        for layer in self._layers:
            found |= layer.holds(hashes)
        return found

    def add(self, hashes: Hashes) -> None:
        while len(hashes):
            if not self._room:
                self._grow()
            taken, hashes = hashes[: self._room], hashes[self._room :]
            self._layers[-1].add(taken)
            self._room -= len(taken)

    def _grow(self) -> None:
        number = len(self._layers)
        capacity = _FIRST_CAPACITY << number
        # Each probe halves the error of a layer that has half of its bits set, which it has when full.
        probes = math.ceil(-math.log2(self._error_rate * (1 - _TIGHTENING) * _TIGHTENING**number))
        size_bytes = math.ceil(capacity * probes / math.log(2) / 8)
        if (needed := self.size_bytes + size_bytes) > self._max_bytes:
            raise CrawlmillError(
                f"the Bloom filter of {self._name} needs {needed:,} bytes to keep its error rate. "
                f"Nothing is lost: raise {self._name}.max_filter_bytes, and run the same command again"
            )
        self._layers.append(Layer(size_bytes, probes))
        self._room = capacity
