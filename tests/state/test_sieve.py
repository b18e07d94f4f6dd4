import random
from contextlib import closing, suppress
from functools import partial

import pytest

from crawlmill.state import shelf, sieve, spill
from crawlmill.state.sieve import SievedStore
from crawlmill.state.sst import write_table
from crawlmill.state.store import TABLE_SUFFIX, DamagedStore, Store, StoreError, open_or_empty


@pytest.fixture(autouse=True)
def tiny_filters(monkeypatch):
    monkeypatch.setattr(sieve, "_FIRST_BYTES", 32)
    monkeypatch.setattr(sieve, "_ENTRY_BYTES", 400)
    monkeypatch.setattr(shelf, "_FAN_OUT", 2)
    monkeypatch.setattr(spill, "_WINDOW_BYTES", 300)


def keys_of(numbers):
    return [b"%d" % number for number in numbers]


@pytest.mark.parametrize("seed", range(6))
def test_it_answers_as_a_dictionary_through_writes_tables_crashes_and_any_size_of_filter(tmp_path, seed):
    chance, everything = random.Random(seed), keys_of(range(3000))
    store, stored, frozen = SievedStore(tmp_path, 200 if seed % 3 else 1 << 20), {}, []
    for step in range(120):
        action = chance.choice(["put", "put", "put", "write", "freeze", "ingest", "reopen"])
        if action == "put":
            store.pending |= {
                key: chance.choice([b"", b"%d" % step]) for key in chance.sample(everything, 60)
            }
        elif action == "write" and not frozen:
            stored |= (changes := store.take_pending())
            store.write(changes)
        elif action == "freeze":
            frozen.append(store.freeze())
        elif action == "ingest" and frozen:
            write_table(table := tmp_path / f"next{TABLE_SUFFIX}", list(frozen[0]), list(frozen[0].values()))
            store.ingest(table)
            stored |= frozen.pop(0)
        elif action == "reopen" and step % 3 == 0:
            store.close()
            store, frozen = SievedStore(tmp_path, chance.choice([16, 200, 1 << 20])), []
        expected = stored.copy()
        for layer in (*frozen, store.pending):
            expected |= layer
        assert store.get_many(everything) == list(map(expected.get, everything))
        assert store.get(key := chance.choice(everything)) == expected.get(key)
    store.close()


def fill(path, count=20_000):
    """To about ten times what the filter in memory holds."""
    with closing(SievedStore(path, 4096)) as store:
        for start in range(0, count, 100):
            store.write(dict.fromkeys(keys_of(range(start, start + 100)), b"x"))
    return sorted(path.glob(f"*{spill.SUFFIX}"))


def test_few_new_keys_reach_rocksdb_and_the_filter_keeps_to_its_limit(tmp_path, monkeypatch):
    asked, files = [], fill(tmp_path)
    assert sorted(file.stat().st_size for file in files) == [4096, 8 * 4096]
    with closing(SievedStore(tmp_path, 4096)) as store:
        monkeypatch.setattr(Store, "find", lambda _, keys: asked.extend(keys) or {})
        store.find(keys_of(range(20_000, 30_000)))
        assert store._filter.blocks.nbytes == 4096
    assert 0 < len(asked) < 250


def test_a_start_does_not_read_the_log_of_what_is_on_the_shelf(tmp_path):
    fill(tmp_path)
    with closing(Store(tmp_path)) as store:
        del store._db[sieve._entry_key(0)]
    with closing(SievedStore(tmp_path, 4096)) as store:
        assert len(store.find(keys_of(range(20_000)))) == 20_000


@pytest.mark.parametrize("harm", [lambda _: None, lambda old: old[:-1], lambda old: bytes(64) + old[64:]])
@pytest.mark.parametrize("max_bytes", [4096, 1 << 20])
def test_a_lost_or_damaged_filter_hides_no_key(tmp_path, harm, max_bytes):
    file, _ = fill(tmp_path)
    file.write_bytes(content) if (content := harm(file.read_bytes())) else file.unlink()
    for _ in range(2):
        with closing(SievedStore(tmp_path, max_bytes)) as store:
            assert len(store.find(keys_of(range(20_000)))) == 20_000


def test_a_larger_setting_replaces_the_small_filters(tmp_path):
    fill(tmp_path)
    with closing(SievedStore(tmp_path, 16_384)) as store:
        assert len(store.find(keys_of(range(20_000)))) == 20_000
    assert [file.stat().st_size for file in tmp_path.glob(f"*{spill.SUFFIX}")] == [2 * 16_384]


def test_a_failure_to_shelve_hides_no_key(tmp_path):
    with closing(SievedStore(tmp_path, 4096)) as store:
        (draft := tmp_path / f"new{spill.SUFFIX}").symlink_to("/dev/full")
        store.write(dict.fromkeys(keys_of(range(2000)), b"x"))
        for start in (2000, 3000):
            with suppress(StoreError):
                store.write(dict.fromkeys(keys_of(range(start, start + 1000)), b"x"))
        assert list(tmp_path.glob(f"*{spill.SUFFIX}")) == [draft]
        draft.unlink()
        store.write({b"last": b"x"})
    with closing(SievedStore(tmp_path, 4096)) as store:
        assert len(store.find(keys_of(range(4000)))) == 4000


def test_keys_that_take_the_place_of_frozen_ones_after_a_crash_are_found(tmp_path):
    with closing(SievedStore(tmp_path, 64)) as store:
        store.write({b"first": b"x"})
        for start in range(0, 300, 100):
            store.pending |= dict.fromkeys(keys_of(range(start, start + 100)), b"lost")
            store.freeze()
    with closing(SievedStore(tmp_path, 1 << 20)) as store:
        store.write(later := dict.fromkeys(keys_of(range(1000, 2000)), b"x"))
    with closing(SievedStore(tmp_path, 1 << 20)) as store:
        assert store.find(keys_of(range(2000))) == later


def test_a_store_whose_keys_are_not_logged_is_emptied(tmp_path):
    with closing(Store(tmp_path)) as store:
        store.write({b"key": b"value"})
    with closing(open_or_empty(tmp_path, lambda _: True, partial(SievedStore, max_filter_bytes=99))) as store:
        assert store.get(b"key") is None


def test_a_table_that_a_crash_left_is_deleted(tmp_path):
    write_table(table := tmp_path / f"lost{TABLE_SUFFIX}", [b"key"], [b"value"])
    with closing(Store(tmp_path)) as store:
        assert (table.exists(), store.get(b"key")) == (False, None)


def test_a_gap_in_the_log_is_damage(tmp_path):
    with closing(SievedStore(tmp_path, 99)) as store:
        store.write({b"key": b"value"})
        del store._db[sieve._entry_key(0)]
    with pytest.raises(DamagedStore, match="has a gap"):
        SievedStore(tmp_path, 99)
