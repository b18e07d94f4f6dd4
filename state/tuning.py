"""How RocksDB is set up: for point lookups of random keys, nearly all of which miss, in bounded memory."""

from functools import cache

import rocksdict

_CACHE_BYTES = 16 << 20
"""For all stores of a process. What does not fit comes from the system's page cache."""
_MEMTABLE_BYTES = 4 << 20
"""For each store, of which a Kafka worker has many. In a shared budget, an idle one starves the rest."""


@cache
def _block_cache() -> rocksdict.Cache:
    return rocksdict.Cache(_CACHE_BYTES)


def options(is_of_hashes: bool = True) -> rocksdict.Options:
    """A store of hashes takes many keys and hardly ever changes one. Any other is compressed and levelled."""
    table = rocksdict.BlockBasedOptions()
    table.set_bloom_filter(10, False)
    table.set_block_cache(_block_cache())
    table.set_cache_index_and_filter_blocks(True)
    # In pieces: a whole file's would not fit its shard of the cache, and be read again for every key.
    table.set_index_type(rocksdict.BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_pin_top_level_index_and_filter(True)
    found = rocksdict.Options(raw_mode=True)
    found.create_if_missing(True)
    found.set_block_based_table_factory(table)
    if is_of_hashes:
        found.set_compression_type(rocksdict.DBCompressionType.none())
        found.set_compaction_style(rocksdict.DBCompactionStyle.universal())
        found.set_level_zero_file_num_compaction_trigger(16)
        merging = rocksdict.UniversalCompactOptions()
        merging.max_size_amplification_percent = 10_000  # or mere growth would count as wasted space
        found.set_universal_compaction_options(merging)
        found.set_compaction_readahead_size(256 << 10)  # a buffer for each of a merge's many inputs
        # A merge of the whole store takes long. Small ones must go on beside it, or writes would stop.
        found.set_max_background_jobs(4)
        found.set_level_zero_slowdown_writes_trigger(60)
        found.set_level_zero_stop_writes_trigger(80)
    else:
        found.set_compression_type(rocksdict.DBCompressionType.lz4())
    found.set_write_buffer_size(_MEMTABLE_BYTES)
    found.set_max_open_files(256)
    found.set_keep_log_file_num(2)
    found.set_max_log_file_size(1 << 20)
    found.set_max_manifest_file_size(4 << 20)
    return found
