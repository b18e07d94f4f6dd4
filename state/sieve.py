"""A store with a Bloom filter before it, of bounded memory.

RocksDB has a filter for each file, and once they outgrow its cache it is slow to find that none has a key.
Dedup asks for 17 keys of each document, nearly all new, and this turns them away before they get there.
"""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from itertools import compress
from pathlib import Path

from msgspec import Struct, msgpack
from xxhash import xxh3_64_digest

from crawlmill.state.bloom import Layer, as_hashes
from crawlmill.state.shelf import Shelf
from crawlmill.state.spill import BLOCK_BYTES, PROBES, Label
from crawlmill.state.store import Changes, DamagedStore, Store, StoreError

_LOG, _SHELF = b"hashes of keys", b"shelved filters"
_FIRST_BYTES = 1 << 20
_BYTES_A_KEY = 2
"""A full filter lets about one new key in 700 through."""
_ENTRY_BYTES = 64 << 10
"""A merge holds an entry of each of its inputs in memory."""
_FEW_KEYS = 8


class _Extent(Struct, array_like=True):
    entries: int = 0
    keys: int = 0


class _Shelved(Struct, array_like=True):
    entries: int = 0
    """The keys of the log's first so many entries are on the shelf."""
    labels: list[Label] = []


class SievedStore(Store):
    """Each write logs the hashes of its keys along with them, and filters are made from that log.

    The one in memory doubles up to `max_filter_bytes`. Whenever it is then full, it goes on the shelf.
    """

    def __init__(self, path: Path, max_filter_bytes: int) -> None:
        super().__init__(path)
        self._max_bytes = max(max_filter_bytes, _FIRST_BYTES)
        self._closing = ExitStack()
        self._closing.callback(super().close)
        try:
            self._extent, stored = self._stored_extent(), self.get(_SHELF)
            if not self._extent.entries and next(self._db.keys(), None) is not None:
                raise DamagedStore(f"the keys in {path} are not logged")
            shelved = msgpack.decode(stored, type=_Shelved) if stored else _Shelved()
            if any(label.rows < self._max_bytes // BLOCK_BYTES for label in shelved.labels):
                shelved = _Shelved()  # make fewer and larger filters, which are quicker to ask
            self._shelf = self._closing.enter_context(closing(self._call(Shelf, path, shelved.labels)))
            self._shelved_entries = shelved.entries if self._shelf.labels else 0
            self._fill()
        except StoreError:
            self.close()
            raise

    def find(self, keys: list[bytes]) -> Changes:
        if len(keys) > _FEW_KEYS:
            hashes = as_hashes(_hashed(keys))
            may_be_there = self._filter.holds(hashes) | self._call(self._shelf.holds, hashes)
            keys = list(compress(keys, may_be_there.tolist()))
        return super().find(keys)

    def write(self, changes: Mapping[bytes, bytes]) -> None:
        hashes = _hashed(changes)
        super().write({**changes, **self._log(hashes)})
        self._follow(hashes)

    def freeze(self) -> Changes:
        changes = super().freeze()
        changes |= self._log(hashes := _hashed(changes))
        self._follow(hashes)
        return changes

    def close(self) -> None:
        self._closing.close()

    def _log(self, hashes: bytes) -> Changes:
        starts, before = range(0, len(hashes) or 1, _ENTRY_BYTES), self._extent
        self._extent = _Extent(before.entries + len(starts), before.keys + len(as_hashes(hashes)))
        entries = {
            _entry_key(n): hashes[at : at + _ENTRY_BYTES] for n, at in enumerate(starts, before.entries)
        }
        return entries | {_LOG: msgpack.encode(self._extent)}

    def _stored_extent(self) -> _Extent:
        """Of what RocksDB has, without what is frozen."""
        stored = self._call(self._db.get, _LOG)
        return msgpack.decode(stored, type=_Extent) if stored else _Extent()

    def _follow(self, hashes: bytes) -> None:
        if self._filter.size_bytes < min(self._max_bytes, _BYTES_A_KEY * self._extent.keys):
            del self._filter  # or both would be in memory at once
            self._fill()
        else:
            self._learn(self._extent.entries - 1, hashes)

    def _fill(self) -> None:
        size_bytes = _FIRST_BYTES
        while size_bytes < _BYTES_A_KEY * self._extent.keys:
            size_bytes *= 2
        self._filter, self._keys = Layer(min(size_bytes, self._max_bytes), PROBES, BLOCK_BYTES), 0
        for number in range(self._shelved_entries, self._extent.entries):
            if (entry := self.get(_entry_key(number))) is None:
                raise DamagedStore(f"the log of keys in {self.path} has a gap. Run the same command again")
            self._learn(number, entry)

    def _learn(self, number: int, packed: bytes) -> None:
        """Take in the hashes of the entries up to this one."""
        self._filter.add(hashes := as_hashes(packed))  # first, since the disk may be full
        self._keys += len(hashes)
        if _BYTES_A_KEY * self._keys > self._filter.size_bytes:
            # A crash would lose the entries that are frozen, and others would take their numbers.
            self._call(self._shelve, min(number + 1, self._stored_extent().entries))

    def _shelve(self, entries: int) -> None:
        self._shelf.add(self._filter)
        self._filter.blocks[:], self._keys, self._shelved_entries = 0, 0, entries
        super().write({_SHELF: msgpack.encode(_Shelved(entries, self._shelf.labels))})
        self._db.flush()
        self._shelf.tidy()


def _hashed(keys: Iterable[bytes]) -> bytes:
    return b"".join(map(xxh3_64_digest, keys))


def _entry_key(number: int) -> bytes:
    return _LOG + number.to_bytes(8)
