"""A stand-in for a small training run: an n-gram model of bytes, and its loss on a target."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

ORDER = 5
_PRIOR = 8.0  # how many sightings of a context it takes to count as much as the shorter one
_END = b"\0"


class Proxy:
    """Trains on the beginning of each component's texts. Bytes need no vocabulary, so losses compare.

    Only n-grams of the target can bear on its loss. Where they occur is found once, and to train on a
    mixture is to count them.
    """

    def __init__(self, components: Sequence[Sequence[str]], target: Sequence[str], max_bytes: int) -> None:
        """No mixture will take more than `max_bytes` of a component."""
        self._kinds: list[int] = []
        """How many different ones the target has: of contexts, then of n-grams, for each order."""
        self._target: list[NDArray[np.int32]] = []
        self._components: list[list[NDArray[np.int32]]] = [[] for _ in components]
        for keys, *others in zip(
            _keys(target, None), *(_keys(own, max_bytes) for own in components), strict=True
        ):
            known = pa.array(keys).dictionary_encode()
            self._kinds.append(len(known.dictionary))
            self._target.append(known.indices.to_numpy())
            places = pc.index_in(np.concatenate(others), known.dictionary).fill_null(self._kinds[-1])
            ends = np.cumsum([len(found) for found in others])
            for own, part in zip(self._components, np.split(places.to_numpy(), ends[:-1]), strict=True):
                own.append(part)
        # Bytes that end the same longest n-gram have the same chance, so one stands for them all.
        self._longest = self._target[-1]
        one_of_each = np.empty(self._kinds[-1], np.intp)
        one_of_each[self._longest] = np.arange(len(self._longest))
        self._target = [numbers[one_of_each] for numbers in self._target]

    def loss(self, lengths: Sequence[int]) -> float:
        """Bits for each byte of the target, after training on so many bytes of each component."""
        chances = np.full(len(self._target[0]), 1 / 256)
        for table in range(0, 2 * ORDER, 2):
            contexts, grams = self._counts(table, lengths), self._counts(table + 1, lengths)
            chances = (grams + _PRIOR * chances) / (contexts + _PRIOR)
        return float(-np.log2(chances)[self._longest].mean())

    def _counts(self, table: int, lengths: Sequence[int]) -> NDArray[np.intp]:
        read = [own[table][:length] for own, length in zip(self._components, lengths, strict=True)]
        return np.bincount(np.concatenate(read), minlength=self._kinds[table])[self._target[table]]


def _keys(texts: Sequence[str], max_bytes: int | None) -> Iterator[NDArray[np.uint64]]:
    """For each order, the bytes before each byte as a number, and then those with the byte itself."""
    data = np.frombuffer(_END * ORDER + _END.join(map(str.encode, texts))[:max_bytes], np.uint8)
    context = np.zeros(len(data) - ORDER, np.uint64)
    for back in range(1, ORDER + 1):
        yield context
        yield context << np.uint64(8) | data[ORDER:]
        context = context << np.uint64(8) | data[ORDER - back : -back]
