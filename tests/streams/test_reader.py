import random
import subprocess
import sys

import msgspec
import pytest
from xxhash import xxh3_128_hexdigest

from crawlmill.errors import CrawlmillError
from crawlmill.settings import InputSettings
from crawlmill.stages.core.read import Read
from crawlmill.streams import reader
from crawlmill.streams.inputs import resolve

from support.samples import COUNT, mutate, samples
from support.warcs import gzipped, outline, pages, read_batches, read_documents, write_warc


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(reader, "BATCH_DOCUMENTS", 2)


def assert_resumes(path, batches, **settings):
    assert [batch.last for batch in batches] == [False] * (len(batches) - 1) + [True]
    for index, batch in enumerate(batches[:-1]):
        assert read_batches(path, batch.position, **settings) == batches[index + 1 :]
    assert [batch.documents for batch in read_batches(path, batches[-1].position, **settings)] == [[]]


@pytest.mark.parametrize("name", samples())
def test_every_format_is_known_by_content_and_resumes(tmp_path, small_batches, name):
    path = tmp_path / "misnamed.bin"
    path.write_bytes(samples()[name])
    batches = read_batches(path)
    assert outline(d for batch in batches for d in batch.documents) == list(range(COUNT))
    done = [batch.bytes_done for batch in batches]
    assert done == sorted(done)
    assert done[-1] == path.stat().st_size
    assert_resumes(path, batches)


@pytest.mark.parametrize("name", samples())
def test_mutated_files_are_read_or_refused_and_resume(tmp_path, small_batches, name, rounds=25):
    rng = random.Random(name)
    path = tmp_path / name
    read = 0
    for _ in range(rounds):
        path.write_bytes(mutate(samples()[name], rng))
        try:
            batches = read_batches(path, max_page_bytes=2000)
        except CrawlmillError:
            continue
        read += 1
        assert_resumes(path, batches, max_page_bytes=2000)
        for document in (d for batch in batches for d in batch.documents):
            msgspec.msgpack.encode((document, document.drop or Read()(document)))
    assert read > rounds / 2


@pytest.mark.parametrize("pack", [b"".join, gzipped, lambda records: gzipped([b"".join(records)])])
def test_large_damaged_files_resume(tmp_path, small_batches, pack):
    rng = random.Random(1)
    whole = pack(pages(8, 150_000))
    for _ in range(6):
        (tmp_path / "a.warc").write_bytes(mutate(whole, rng))
        assert_resumes(tmp_path / "a.warc", read_batches(tmp_path / "a.warc"))


def test_batches_are_bounded_in_count_and_size(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BATCH_BYTES", 2 << 20)
    many = read_batches(write_warc(tmp_path / "many.warc", pages(512)))
    assert [len(batch.documents) for batch in many] == [256, 256, 0]
    large = read_batches(write_warc(tmp_path / "large.warc", pages(5, 800_000)))
    assert [len(batch.documents) for batch in large] == [3, 2]


def test_fingerprint_and_ids_follow_the_content_not_the_path(tmp_path):
    content = samples()["plain.jsonl"]
    for name in "ab":
        (tmp_path / name).write_bytes(content)
    for input in resolve([str(tmp_path)], InputSettings()):
        with reader.open_input(input, InputSettings()) as opened:
            assert (opened.fingerprint, opened.size) == (xxh3_128_hexdigest(content), len(content))
    first, second = ([d.id for d in read_documents(tmp_path / name)] for name in "ab")
    assert first == second
    assert len(set(first)) == COUNT


def test_a_known_fingerprint_spares_the_hashing(tmp_path, monkeypatch):
    (input,) = resolve([str(write_warc(tmp_path / "a.warc", pages(2)))], InputSettings())
    monkeypatch.delattr(reader, "hashlib")
    with reader.open_input(input, InputSettings(), "known") as opened:
        assert (opened.fingerprint, outline(next(opened.batches()).documents)) == ("known", [0, 1])


def test_a_file_that_has_vanished_is_explained(tmp_path):
    (input,) = resolve([str(write_warc(tmp_path / "a.warc", pages(1)))], InputSettings())
    (tmp_path / "a.warc").unlink()
    with pytest.raises(CrawlmillError, match=r"a\.warc: No such file"):
        reader.open_input(input, InputSettings())


def test_local_archives_load_no_heavy_library(tmp_path):
    script = """
import sys
from crawlmill.streams.inputs import InputSettings, resolve
from crawlmill.streams.reader import open_input
list(open_input(resolve(sys.argv[1:], InputSettings())[0], InputSettings()).batches(()))
print(*{"pyarrow", "fsspec", "http.client", "numpy"} & sys.modules.keys())
"""
    path = write_warc(tmp_path / "a.warc.gz", pages(1))
    assert subprocess.check_output([sys.executable, "-c", script, path]) == b"\n"
