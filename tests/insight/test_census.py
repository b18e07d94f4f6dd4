"""The sums that the report takes from the shards."""

import pytest

import crawlmill
from crawlmill.insight import census
from crawlmill.insight.census import Census, Row

from support.prose import prose, write_jsonl

URLS = [
    "https://www.first.co.uk/a/b/c?d=http://other.example/",
    "HTTP://ada:secret@News.FIRST.co.uk:8080",
    "https://first.co.uk?next=/a/b",
    "https://ada.github.io/#top",
    "http://[::1]:80/",
    "not a URL/at/all/really",
    None,
]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("census")
    originals = [{"text": prose(number), "url": url} for number, url in enumerate(URLS)]
    crawlmill.run(write_jsonl(folder / "first.jsonl", originals), folder / "out", stages=["dedup"], workers=1)
    for name, count in (("second", 2), ("third", 5)):
        copies = [
            {"text": prose(number // 4), "url": f"https://{name}.com/{number}"} for number in range(count)
        ]
        source = write_jsonl(folder / f"{name}.jsonl", [*copies, {"text": prose(10 + count), "url": URLS[0]}])
        made = crawlmill.run(source, folder / "out", stages=["dedup"], workers=1)
    return made


@pytest.mark.parametrize("max_waiting", [1, 6, 1000])
def test_the_sums_are_the_same_however_often_they_are_taken(dataset, monkeypatch, max_waiting):
    monkeypatch.setattr(census, "_MAX_WAITING", max_waiting)
    found = Census(dataset)
    assert found.languages == [Row("none", 9, 7)]
    assert found.kept_domains == [Row("first.co.uk", 5, 0), Row("ada.github.io", 1, 0), Row("[::1]", 1, 0)]
    assert found.dropped_domains == [Row("third.com", 0, 5), Row("second.com", 0, 2)]
    assert [(each.original.url, each.size, each.urls) for each in found.clusters] == [
        (URLS[0], 6, ["https://second.com/0", "https://second.com/1", "https://third.com/0"]),
        (URLS[1], 1, ["https://third.com/4"]),
    ]
