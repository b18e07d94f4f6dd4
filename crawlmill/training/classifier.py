"""Trains fastText on texts of two or more kinds, and measures it on texts that it has not seen.

The model takes a text as it is, so fastText itself gives the scores that the stage does.
"""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from crawlmill.errors import CrawlmillError, require
from crawlmill.stages.models.fasttext import predict
from crawlmill.training.examples import text_key

TARGET, RAW = "target", "raw"
MIN_EXAMPLES = 10

_HELD_OUT_EVERY = 5
_PIECE_CHARS = (200, 600, 2400)
_MIN_PIECES, _PIECES_PER_TEXT = 4000, 4
_UNSPACED_WORD_CHARS = 15
_MAX_SHIFT = 4

Kinds = Mapping[str, Sequence[str]]
"""Texts by label."""
Trials = list[tuple[str, dict[str, float]]]
"""For each held-out text, its label and the model's probabilities, best first."""


class Cut(NamedTuple):
    """How a model did on held-out texts, if those at or above `threshold` are taken to have `label`."""

    label: str
    threshold: float | None
    """None takes each text to have its likeliest label."""
    precision: float | None
    recall: float
    others_kept: float
    """The share of the texts with another label that are taken too."""


class Report(NamedTuple):
    examples: dict[str, int]
    held_out: dict[str, int]
    accuracy: float
    cuts: list[Cut]


def train(kinds: Kinds, path: Path) -> Report:
    """Measure a model of four fifths of each kind, and write one of all to `path`. Both are repeatable."""
    for label, texts in kinds.items():
        if len(texts) < MIN_EXAMPLES:
            raise CrawlmillError(
                f"{label} has {len(texts)} distinct documents, and needs at least {MIN_EXAMPLES}. "
                "A .txt file is one document: give a folder of them, or JSONL with a `text` on each line"
            )
    ordered = {label: sorted(texts, key=text_key) for label, texts in kinds.items()}
    sizes = {label: len(texts) // _HELD_OUT_EVERY for label, texts in ordered.items()}
    held_out = [(label, text) for label in ordered for text in ordered[label][: sizes[label]]]
    most = {label: texts[sizes[label] :] for label, texts in ordered.items()}
    with ThreadPoolExecutor(2) as threads:
        measured, final = threads.map(_fit, (most, ordered), map(path.with_name, ("most.txt", "all.txt")))
    is_filter = kinds.keys() == {TARGET, RAW}
    if is_filter and (shift := _fair_shift(_try(measured, held_out))):
        _add_bias(measured, shift)
        _add_bias(final, shift)
    final.save_model(str(path))
    trials = _try(measured, held_out)
    verdicts = [(label, next(iter(chances))) for label, chances in trials]
    if is_filter:
        cuts = [
            _cut(TARGET, tenths / 10, [(label, chances[TARGET] >= tenths / 10) for label, chances in trials])
            for tenths in range(1, 10)
        ]
    else:
        cuts = [_cut(kind, None, [(label, best == kind) for label, best in verdicts]) for kind in kinds]
    accuracy = sum(label == best for label, best in verdicts) / len(verdicts)
    return Report({label: len(texts) for label, texts in kinds.items()}, sizes, accuracy, cuts)


def _cut(label: str, threshold: float | None, outcomes: list[tuple[str, bool]]) -> Cut:
    counts = Counter((truth == label, is_taken) for truth, is_taken in outcomes)
    right, missed, wrong, passed = (counts[a, b] for a in (True, False) for b in (True, False))
    precision = right / (right + wrong) if right + wrong else None
    return Cut(label, threshold, precision, right / (right + missed), wrong / (wrong + passed))


def _try(model: Any, held_out: list[tuple[str, str]]) -> Trials:
    return [(label, predict(model, text, -1)) for label, text in held_out]


def _fair_shift(trials: Trials) -> float:
    """What to add to the target's log-odds, since an unseen text leans to the kind with more examples.

    It is half of the shift that fits the held-out texts best, because they are few.
    """
    shifts, loss = np.linspace(-_MAX_SHIFT, _MAX_SHIFT, 81), 0
    for kind, sign in ((TARGET, -1), (RAW, 1)):
        odds = np.log([chances[TARGET] / chances[RAW] for label, chances in trials if label == kind])
        loss += np.logaddexp(0, sign * np.add.outer(odds, shifts)).mean(0)
    return float(shifts[np.argmin(loss)]) / 2


def _add_bias(model: Any, shift: float) -> None:
    """fastText has no bias term. It averages a text's vectors, so moving them all does the same."""
    inputs, outputs = model.get_input_matrix(), model.get_output_matrix()
    target, raw = (outputs[model.labels.index(f"__label__{label}")] for label in (TARGET, RAW))
    inputs += shift * (target - raw) / np.square(target - raw).sum()
    model.set_matrices(inputs, outputs)


def _fit(kinds: Kinds, lines: Path) -> Any:
    fasttext = require("fasttext", "fasttext")
    with lines.open("w", encoding="utf-8") as file:
        file.writelines(_lines(kinds))
    starts = [text[:1000] for texts in kinds.values() for text in texts]
    # fastText splits at spaces only. Where a script has none, runs of characters stand in for words.
    is_unspaced = 10 * sum(len(each) > _UNSPACED_WORD_CHARS * len(each.split()) for each in starts) > len(
        starts
    )
    return fasttext.train_supervised(
        str(lines),
        dim=min(max(16, len(kinds)), 100),
        lr=0.5,
        epoch=4,
        wordNgrams=2,
        minn=2 * is_unspaced,
        maxn=3 * is_unspaced,
        bucket=min(max(1 << 16, 2 * sum(map(len, starts))), 2_000_000),
        thread=1,  # its threads race, and would give another model each time
        verbose=0,
    )


def _lines(kinds: Kinds) -> Iterator[str]:
    """Random pieces of the texts, as many of each kind.

    fastText averages a line's words, so whole pages teach it slowly, and a hundred are too few. With equal
    counts, 0.5 is a fair threshold however many raw texts there are.
    """
    chance = random.Random(0)
    for number in range(max(_MIN_PIECES, _PIECES_PER_TEXT * max(map(len, kinds.values())))):
        for label, texts in chance.sample(list(kinds.items()), len(kinds)):
            text, size = texts[number % len(texts)], chance.choice(_PIECE_CHARS)
            start = chance.randint(0, max(0, len(text) - size))
            words = text[start : start + size].split()
            if len(words) > size // _UNSPACED_WORD_CHARS:  # the first and last may be cut
                words = words[start > 0 : len(words) - (start + size < len(text))]
            # A page must not be able to label itself.
            yield f"__label__{label} {' '.join(words).replace('__label__', 'label')}\n"
