import gzip
import json
import random
import re
from datetime import date
from decimal import Decimal
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crawlmill.document import Document, Drop

from support.samples import ROWS, jsonl, parquet
from support.warcs import outline, read_batches, read_documents


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.jsonl", **settings):
        (tmp_path / name).write_bytes(content)
        return read_documents(tmp_path / name, **settings)

    return read


def test_other_fields_go_to_the_metadata(read):
    rows = [{"text": "a", "url": "u", "source": "books", "id": 7, "date": "May"}, {"text": "b", "url": 5}]
    assert [(d.text, d.url, d.source, d.offset, d.metadata) for d in read(jsonl(rows))] == [
        ("a", "u", "books", 1, {"id": 7, "date": "May"}),
        ("b", None, "text", 2, {"url": 5}),
    ]


def test_bom_crlf_and_blank_lines_change_nothing(read):
    saved = b"\xef\xbb\xbf" + jsonl(ROWS).replace(b"\n", b"\r\n \r\n").rstrip()
    assert [(d.text, d.url, d.metadata, d.drop) for d in read(saved)] == [
        (row["text"], row["url"], {"n": row["n"]}, None) for row in ROWS
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_lines_may_end_in_cr_alone(tmp_path, read, pack):
    """The first row is longer than a block, and the file than a row may be."""
    clean = b"\n" + jsonl([{"text": "a" * 70_000}]) + b"\n" + jsonl(ROWS * 50) + b"[1]\n"
    expected, found = (
        [(d.text, d.url, d.offset, d.metadata, d.drop) for d in read(pack(content), max_page_bytes=80_000)]
        for content in (clean, clean.replace(b"\n", b"\r"))
    )
    assert found == expected
    first, *rest = read_batches(tmp_path / "a.jsonl")
    assert read_batches(tmp_path / "a.jsonl", first.position) == rest


def test_lines_that_end_in_lf_may_follow_those_that_end_in_cr(read):
    assert outline(read(jsonl(ROWS[:2]).replace(b"\n", b"\r") + jsonl(ROWS[2:4]))) == [0, 1, 2, 3]


def test_a_blank_line_that_ends_in_lf_may_come_before_them(read):
    assert outline(read(b"\n" + jsonl(ROWS[:2]).replace(b"\n", b"\r"))) == [0, 1]


def test_a_cr_within_a_row_ends_no_line(read):
    assert [d.text for d in read(b'{"text":\r"a\rb"}\r\r\n{"text": "c"}')] == ["a\rb", "c"]


@pytest.mark.parametrize(
    ("line", "reason", "problem"),
    [
        (b'{"text": "cut', "broken_line", "not valid JSON"),
        (b'{"text": "\xe9"}', "broken_line", "not UTF-8"),
        (b'{"text": "a"}\r{"text": "b"}', "broken_line", "rows end in CR alone here, but in LF above"),
        (b"[1]", "broken_line", "not a JSON object"),
        (b"[" * 5000, "broken_line", "nested more than 32 deep"),
        (b'{"text": "a", "b": ' + b"[" * 40 + b"]" * 40 + b"}", "broken_line", "nested more than 32 deep"),
        (b'{"content": "a"}', "no_text", "no field 'text' among 'content'"),
        (b'{"text": null}', "no_text", "'text' is not a string"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_a_drop_that_names_it(tmp_path, read, line, reason, problem):
    before, bad, after = read(jsonl(ROWS[:1]) + b"\n" + line + b"\n" + jsonl(ROWS[1:2]))
    assert bad.drop == Drop(reason, detail=f"{tmp_path}/a.jsonl, line 3: {problem}", stage="read")
    assert outline([before, after]) == [0, 1]
    assert read_batches(tmp_path / "a.jsonl")[0].damage == []


def test_an_oversized_line_is_dropped(read):
    dropped, kept = read(jsonl([{"text": "a" * 999_988}, ROWS[0]]), max_page_bytes=1000)
    assert (dropped.drop.reason, dropped.drop.value, kept.drop) == ("too_large", 1_000_000, None)


def test_a_cut_stream_keeps_its_whole_lines(read):
    assert outline(read(gzip.compress(jsonl(ROWS))[:-100])) == [*range(11), "damaged"]


def test_values_that_strict_encoders_refuse(read):
    row = {"text": "a\ud800", "url": "\udc00", "\ud800": [10**30, float("nan"), float("inf"), True]}
    (document,) = read(jsonl([row]))
    assert (document.text, document.url) == ("a\ufffd", "\ufffd")
    assert document.metadata == {"\ufffd": [str(10**30), None, None, True]}


@pytest.mark.parametrize("pack", [jsonl, lambda rows: parquet(pa.Table.from_pylist(rows))])
def test_our_own_rows_come_back_as_they_were(read, pack):
    fields = {"id": "0f" * 16, "text": "a", "url": "u", "source": "web", "date": "2026-01-01", "title": "T"}
    fields |= {"language": "en", "snapshot": None, "licence": "MIT", "input": "x.warc", "offset": 9}
    fields |= {"extractor": "e", "parent_id": "p", "token_count": 3, "published": "2025-05-06"}
    row = fields | {"content_hash": "h", "metadata": json.dumps({"a": 1}), "language_score": 0.5, "edu": None}
    (document,) = read(pack([row | {"topic": "tea"}]))
    assert document == Document(**fields, metadata={"a": 1, "language_score": 0.5, "topic": "tea"})


def test_parquet_types_become_json(read):
    moment = pa.timestamp("ns")
    columns = {
        "text": [b"a"],
        "when": pa.array([1_000_000_001], moment),
        "nested": pa.array([{"at": [1]}], pa.struct({"at": pa.list_(moment)})),
        "day": [date(2026, 1, 2)],
        "raw": [b"\xff"],
        "price": [Decimal("1.50")],
    }
    (document,) = read(parquet(pa.table(columns)))
    assert document.text == "a"
    assert document.metadata == {
        "when": "1970-01-01T00:00:01",
        "nested": {"at": ["1970-01-01T00:00:00"]},
        "day": "2026-01-02",
        "raw": "/w==",
        "price": "1.50",
    }


def test_parquet_rows_that_cannot_be_used(read):
    texts = pa.array([b"a", b"\xff", None, b"a" * 101]).view(pa.string())
    documents = read(parquet(pa.table({"text": texts})), max_page_bytes=100)
    assert [d.drop and d.drop.reason for d in documents] == [None, "broken_row", "no_text", "too_large"]


def test_a_corrupt_row_group_costs_its_rows_alone(read):
    content = parquet(pa.Table.from_pylist(ROWS), row_group_size=5)
    at = pq.read_metadata(pa.BufferReader(content)).row_group(1).column(0).dictionary_page_offset
    documents = read(content[:at] + b"\xff" * 20 + content[at + 20 :])
    assert outline(documents) == [0, 1, 2, 3, 4, "damaged", 10, 11]
    assert documents[5].drop.detail.endswith("row 5: 5 rows are corrupt")
    assert outline(read(content[:-10])) == ["damaged"]


def test_a_url_in_the_metadata_serves_if_there_is_no_other(read):
    inner = {"metadata": {"url": "inner"}}
    rows = [{"text": "a", **inner}, {"text": "b", "url": "own", **inner}]
    for documents in (read(jsonl(rows)), read(parquet(pa.Table.from_pylist(rows[::-1])), "a.parquet")[::-1]):
        assert [(d.url, d.metadata) for d in documents] == [("inner", inner), ("own", inner)]
    assert read(jsonl([{"text": "a", "metadata": {"url": 5}}]))[0].url is None


@pytest.mark.parametrize("seed", range(5))
def test_jsonl_goes_on_alike_from_every_batch_wherever_the_members_end(tmp_path, seed):
    chance = random.Random(seed)
    texts = ["é" * chance.choice([1, 20, 3000]) + str(number) for number in range(700)]
    content = jsonl([{"text": text} for text in texts]).replace(b'5"}\n', b'5"}\r\n\n')
    line_ends = [match.end() for match in re.finditer(b"\n", content)]
    cuts = sorted([0, *chance.sample(range(len(content)), 9), *chance.sample(line_ends, 60), len(content)])
    path = tmp_path / "a.jsonl.gz"
    path.write_bytes(b"".join(gzip.compress(content[start:end]) for start, end in pairwise(cuts)))
    batches = read_batches(path)
    assert [document.text for batch in batches for document in batch.documents] == texts
    for number, batch in enumerate(batches[:-1], 1):
        rest = read_batches(path, batch.position)
        assert [(each.documents, each.position) for each in rest] == [
            (each.documents, each.position) for each in batches[number:]
        ]
