"""What only the shards can tell: languages, domains, scores, duplicate clusters, and examples."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from tldextract import TLDExtract

from crawlmill.document import Document
from crawlmill.insight.histogram import Histogram, histogram
from crawlmill.insight.wording import figure
from crawlmill.streams.dataset.columns import find, scan
from crawlmill.streams.dataset.notes import NO_LANGUAGE
from crawlmill.streams.dataset.reading import Dataset

TOP = 12
_EXAMPLES = 3
_MAX_KEYS = 1_000_000
_MAX_WAITING = 500_000
_MAX_SCORES = 100_000
_HOST = r"^\s*[A-Za-z][\w+.-]*://(?:[^/?#]*@)?(?P<host>\[[^\]]{1,45}\]|[^/?#:]+)"
_MAX_HOST_CHARS = 253
_split_host = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


class Row(NamedTuple):
    name: str
    kept: int
    dropped: int


class Cluster(NamedTuple):
    id: str
    original: Document | None
    """None if it has left the dataset."""
    size: int
    urls: list[str]
    """Of a few of the copies."""


class _Tally:
    """Counts the strings of many columns. They wait in Arrow, so that Python seldom sees one twice."""

    def __init__(self, keys: Callable[[pa.Array], Iterable[str | None]] = pa.Array.to_pylist) -> None:
        """`keys` gives what each string counts for, if anything."""
        self._keys, self._waiting_count = keys, 0
        self._waiting: list[pa.Array] = []
        self._totals: Counter[str] = Counter()

    def add(self, column: pa.ChunkedArray) -> None:
        self._waiting += column.chunks
        self._waiting_count += len(column)
        if self._waiting_count >= _MAX_WAITING:
            self.totals()

    def totals(self) -> Counter[str]:
        if self._waiting:
            values, counts = pc.value_counts(pa.chunked_array(self._waiting)).flatten()
            self._waiting, self._waiting_count = [], 0
            _add(self._totals, zip(self._keys(values), counts.to_pylist(), strict=True), _MAX_KEYS)
        return self._totals


class _Half:
    """The sums of `kept/` or of `dropped/`."""

    def __init__(self, documents: int) -> None:
        self.languages, self.domains = _Tally(), _Tally(_domains)
        self.scores: dict[str, list[tuple[float, int]]] = defaultdict(list)
        self._stride = documents // _MAX_SCORES + 1

    def add(self, table: pa.Table, scores: list[str]) -> None:
        self.languages.add(table["language"].fill_null(NO_LANGUAGE))
        before_path = pc.list_slice(pc.split_pattern(table["url"], "/", max_splits=3), 0, 3)
        self.domains.add(pc.binary_join(before_path, "/"))
        for name in scores:
            values = table[name].drop_null()[:: self._stride].to_pylist()
            self.scores[name] += [(value, self._stride) for value in values if math.isfinite(value)]


class Census:
    """One pass over the small columns of every shard, and a second for the largest clusters."""

    def __init__(self, dataset: Dataset) -> None:
        scores = [name for name in dataset.manifest.numbers if name not in Document.__struct_fields__]
        kept, dropped = _Half(dataset.counts.kept), _Half(dataset.counts.total_dropped)
        self.details: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        """By stage and reason: how often each detail, or value with no threshold, was given."""
        self.examples: dict[tuple[str, str], list[str]] = {}
        """By stage and reason: a few URLs."""
        copies = _Tally()
        for table in scan(dataset, "kept", ["url", "language", *scores]):
            kept.add(table, scores)
        verdict = ["stage", "reason", "detail", "value", "threshold", "duplicate_of"]
        for table in scan(dataset, "dropped", ["url", "language", *verdict, *scores]):
            dropped.add(table, scores)
            copies.add(table["duplicate_of"])
            self._note_reasons(table)

        languages = kept.languages.totals(), dropped.languages.totals()
        self.languages = _rows(together := languages[0] + languages[1], *languages)
        self.language_count = len(together)
        domains = kept.domains.totals(), dropped.domains.totals()
        self.kept_domains, self.dropped_domains = (_rows(ranking, *domains) for ranking in domains)
        self.scores: dict[str, Histogram] = {
            name: chart for name in scores if (chart := histogram(kept.scores[name], dropped.scores[name]))
        }
        sizes = dict(copies.totals().most_common(TOP))
        self.clusters = _clusters(dataset, sizes) if sizes else []

    def _note_reasons(self, table: pa.Table) -> None:
        codes = pc.if_else(table["threshold"].is_null(), table["value"], None)
        groups = table.append_column("code", codes).group_by(
            ["stage", "reason", "detail", "code"], use_threads=False
        )
        for row in groups.aggregate([([], "count_all"), ("url", "first"), ("url", "last")]).to_pylist():
            key = row["stage"], row["reason"]
            if key not in self.examples and len(self.examples) >= _MAX_KEYS // 100:
                continue
            if label := row["detail"] or figure(row["code"]):
                _add(self.details[key], [(label, row["count_all"])], _MAX_KEYS // 100)
            urls = [*self.examples.get(key, ()), row["url_first"], row["url_last"]]
            self.examples[key] = list(dict.fromkeys(filter(None, urls)))[:_EXAMPLES]


def _clusters(dataset: Dataset, sizes: dict[str, int]) -> list[Cluster]:
    originals = {document.id: document for document in find(dataset, "kept", "id", sizes, len(sizes))}
    urls: dict[str, dict[str, None]] = {id: {} for id in sizes}
    for table in scan(dataset, "dropped", ["url", "duplicate_of"]):
        wanted = [id for id, known in urls.items() if len(known) < _EXAMPLES]
        if not wanted:
            break
        copies = table.filter(pc.is_in(table["duplicate_of"], pa.array(wanted)))
        for id in copies["duplicate_of"].unique().to_pylist():
            found = copies["url"].filter(pc.equal(copies["duplicate_of"], id)).drop_null()
            urls[id] |= dict.fromkeys(found.unique()[:_EXAMPLES].to_pylist())
    return [Cluster(id, originals.get(id), size, list(urls[id])[:_EXAMPLES]) for id, size in sizes.items()]


def _add(totals: Counter[str], counts: Iterable[tuple[str | None, int]], max_keys: int) -> None:
    """Past `max_keys`, the rarest are forgotten, which bounds the memory and leaves the top as it is."""
    for key, count in counts:
        if key is not None:
            totals[key] = totals.get(key, 0) + count
    if len(totals) > max_keys:
        for key, _ in totals.most_common()[max_keys // 2 :]:
            totals.pop(key)


def _rows(ranking: Counter[str], kept: Counter[str], dropped: Counter[str]) -> list[Row]:
    return [Row(name, kept[name], dropped[name]) for name, _ in ranking.most_common(TOP)]


def _domains(urls: pa.Array) -> Iterator[str | None]:
    hosts = pc.struct_field(pc.extract_regex(urls, _HOST), "host")
    return (host and _domain(host[:_MAX_HOST_CHARS]) for host in hosts.to_pylist())


@lru_cache(1 << 18)
def _domain(host: str) -> str:
    return _split_host.extract_str(host := host.lower()).top_domain_under_public_suffix or host
