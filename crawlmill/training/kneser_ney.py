"""An n-gram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman 1998), in ARPA form.

This is the estimate of KenLM's `lmplz`, which its Python package leaves out.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlmill.stages.models.ngram import OWN_MARK

Numbers = NDArray[np.int64]
Reals = NDArray[np.float64]

_SPECIAL = ("<s>", "</s>", "<unk>", OWN_MARK)
_START, _END = 0, 1
_TEXT = pa.large_string()
_ROWS_AT_ONCE = 10_000
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class Corpus:
    """Sentences, as numbers."""

    def __init__(self) -> None:
        numbers = count()
        self.vocabulary = defaultdict(numbers.__next__, zip(_SPECIAL, numbers, strict=False))
        self.tokens = array("i")
        self.word_count = 0

    def add(self, sentences: Iterable[list[str]]) -> None:
        for words in sentences:
            self.tokens.fromlist([_START, *map(self.vocabulary.__getitem__, words), _END])
            self.word_count += len(words)


class _Order(NamedTuple):
    """The distinct n-grams of one length. `prefixes` and `suffixes` are places in the order below."""

    prefixes: Numbers
    words: Numbers
    suffixes: Numbers
    counts: Numbers


def write_arpa(corpus: Corpus, order: int, file: TextIO) -> list[int]:
    """Write the model, and return how many n-grams it has of each length."""
    orders = list(_count(np.array(corpus.tokens, np.int64), len(corpus.vocabulary), order))
    sizes = [len(each.words) for each in orders]
    file.write("\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1)))
    chances, backoffs = zip(*_estimate(orders), strict=True)
    vocabulary = names = pa.array(list(corpus.vocabulary), _TEXT)
    for n, level in enumerate(orders, 1):
        file.write(f"\n\\{n}-grams:\n")
        if n > 1:
            names = _joined(" ", names.take(level.prefixes), vocabulary.take(level.words))
        columns = [_logs(chances[n - 1]), names, *([_logs(backoffs[n])] if n < len(orders) else [])]
        rows = _joined("\t", *columns)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            print("\n".join(rows[start : start + _ROWS_AT_ONCE].to_pylist()), file=file)
    file.write("\n\\end\\\n")
    return sizes


def _joined(separator: str, *columns: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*columns, pa.scalar(separator, _TEXT))


def _logs(values: Reals) -> pa.Array:
    """With six decimals."""
    return pa.array(np.log10(values.clip(max=1))).cast(pa.decimal128(9, 6)).cast(_TEXT)


def _count(tokens: Numbers, word_count: int, order: int) -> Iterator[_Order]:
    nothing = np.zeros(word_count, np.int64)
    yield _Order(nothing, np.arange(word_count), nothing, np.bincount(tokens, minlength=word_count))
    ending_at = tokens  # at each place, the n-gram that ends there, or -1 if it would start before `<s>`
    for _ in range(order - 1):
        places = np.flatnonzero((ending_at[:-1] >= 0) & (tokens[1:] != _START)) + 1
        if not len(places):
            return
        keys, kinds = np.unique(ending_at[places - 1] * word_count + tokens[places], return_inverse=True)
        suffixes = np.empty_like(keys)
        suffixes[kinds] = ending_at[places]
        yield _Order(keys // word_count, keys % word_count, suffixes, np.bincount(kinds))
        ending_at = np.full(len(tokens), -1)
        ending_at[places] = kinds


def _estimate(orders: list[_Order]) -> Iterator[tuple[Reals, Reals]]:
    """For each order, its probabilities and the back-off weights of the order below."""
    below = np.array([1 / (len(orders[0].words) - 1)])  # uniform over all but `<s>`
    for n, level in enumerate(orders, 1):
        counts = level.counts.copy()
        if n < len(orders):
            # A shorter n-gram counts once for each word that can precede it, unless it starts a sentence.
            contexts = np.bincount(orders[n].suffixes, minlength=len(counts))
            counts = np.where(contexts > 0, contexts, counts)
        if n == 1:
            counts[_START] = 0
        taken = _discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(level.prefixes, counts, len(below))
        spared = np.bincount(level.prefixes, taken, len(below))
        backoffs = np.divide(spared, totals, out=np.ones(len(below)), where=totals > 0)
        below = (counts - taken) / totals[level.prefixes] + backoffs[level.prefixes] * below[level.suffixes]
        yield below, backoffs


def _discounts(counts: Numbers) -> Reals:
    """What is taken from a count of 0, 1, 2, and 3 or more. A small or odd corpus gives no estimate."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not seen.all():
        return _FALLBACK_DISCOUNTS
    times = np.arange(1, 4)
    discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
    return np.array([0, *discounts]) if (discounts > 0).all() else _FALLBACK_DISCOUNTS
