"""Full Bloom filters in a file, interleaved block by block, so that one read has a key's block of each."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from xxhash import xxh3_64

from crawlmill.stages.text.hashing import Hashes
from crawlmill.state.bloom import Bits, Layer, look_up, row_of

BLOCK_BYTES, PROBES = 32, 8
SUFFIX = ".filters"
_WINDOW_BYTES = 1 << 20


class Label(Struct, array_like=True):
    """What to keep, in order to open a spill again."""

    digest: str
    rows: int
    """The blocks of each filter."""
    filters: int


class Spill:
    """Never changes. It is read and not mapped, so that it is no part of the process's memory."""

    def __init__(self, folder: Path, label: Label) -> None:
        self.label, self.path = label, folder / f"{label.digest}{SUFFIX}"
        self._file, self._row_bytes = self.path.open("rb"), label.filters * BLOCK_BYTES

    @classmethod
    def checked(cls, folder: Path, label: Label) -> Self | None:
        """None unless the file is as it was written. A bit that is lost would hide a key."""
        with suppress(FileNotFoundError):
            spill = cls(folder, label)
            if hashlib.file_digest(spill._file, xxh3_64).hexdigest() == label.digest:
                return spill
            spill.close()
        return None

    @classmethod
    def merged(cls, folder: Path, spills: Sequence[Self], layer: Layer) -> Self:
        """A new file with the filters of `spills` and `layer`, which must all be of one size."""
        rows, filters = len(layer.blocks), 1 + sum(spill.label.filters for spill in spills)
        step, digest, draft = -(-_WINDOW_BYTES // (filters * BLOCK_BYTES)), xxh3_64(), folder / f"new{SUFFIX}"
        with draft.open("wb") as file:
            for start in range(0, rows, step):
                parts = [spill._read([start], step) for spill in spills]
                window = np.concatenate([*parts, layer.blocks[start : start + step]], axis=1).data
                digest.update(window)
                file.write(window)
        draft.rename(draft.with_stem(digest.hexdigest()))
        return cls(folder, Label(digest.hexdigest(), rows, filters))

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        step, found = -(-_WINDOW_BYTES // self._row_bytes), np.zeros(len(hashes), bool)
        for start in range(0, len(hashes), step):
            some = hashes[start : start + step]
            blocks = self._read(row_of(some, self.label.rows), 1)
            found[start : start + step] = look_up(blocks, np.arange(len(some), dtype=np.uint64), PROBES, some)
        return found

    def close(self) -> None:
        self._file.close()

    def _read(self, starts: Hashes | list[int], rows: int) -> Bits:
        """So many rows from each start on."""
        offsets = (np.asarray(starts) * self._row_bytes).tolist()
        parts = map(os.pread, repeat(self._file.fileno()), repeat(rows * self._row_bytes), offsets)
        return np.frombuffer(bytearray().join(parts), np.uint8).reshape(-1, self.label.filters, BLOCK_BYTES)
