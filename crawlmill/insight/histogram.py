"""Lays out a histogram of two groups of values, with a threshold between them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from crawlmill.insight.wording import figure
from crawlmill.streams.dataset.measures import Measure, Side, offset_of

Weighted = Iterable[tuple[float, int]]
"""Values, each with how many documents it stands for."""

_BARS = 48
_TAIL = 0.002
"""The share of a group that may lie beyond each end of the axis. It is drawn in the end bar."""
_MAX_LINEAR_SPAN = 8
"""In thresholds. A longer axis is logarithmic."""


class Bar(NamedTuple):
    """`left` is in percent of the chart's width, and heights in percent of its height."""

    left: float
    passed: int
    failed: int
    passed_height: float
    failed_height: float
    values: str


class Histogram(NamedTuple):
    bars: list[Bar]
    bar_width: float
    threshold_at: float | None
    ticks: list[tuple[float, str]]


def of_measure(measure: Measure) -> Histogram | None:
    """Where the threshold varies, as by language, values are drawn as multiples of their own."""
    is_relative = len(measure.thresholds) > 1
    threshold = 1.0 if is_relative else next(iter(measure.thresholds), None)

    def values(side: Side) -> Weighted:
        return (
            ((threshold or 0) + offset_of(bin) * abs(threshold or 1), count)
            for bin, count in side.bins.items()
        )

    return histogram(
        values(measure.passed), values(measure.failed), threshold, measure.is_minimum, is_relative
    )


def histogram(
    passed: Weighted,
    failed: Weighted,
    threshold: float | None = None,
    is_minimum: bool | None = None,
    is_relative: bool = False,
) -> Histogram | None:
    """Heights go by the square root of the count, so that a thin tail shows beside a peak."""
    groups = [
        np.array(list(group), float).clip(-1e100, 1e100).round(100).reshape(-1, 2).T
        for group in (passed, failed)
    ]
    ends = [_ends(*group) for group in groups if group.size]
    if not ends:
        return None
    marks = [end for pair in ends for end in pair] + ([] if threshold is None else [threshold])
    low, high, unit = min(marks), max(marks), abs(threshold or 0)
    if 0 < low < 0.02 * (unit or high):
        low = 0.0
    is_logarithmic = low >= 0 and high > _MAX_LINEAR_SPAN * unit > 0

    def warp(value: float) -> float:
        return math.asinh(2 * value / unit) if is_logarithmic else value

    def unwarp(place: float) -> float:
        return math.sinh(place) * unit / 2 if is_logarithmic else place

    # The threshold falls on an edge between two bars, and there is a spare bar at each end.
    origin = warp(low if threshold is None else threshold)
    step = (warp(high) - warp(low)) / (_BARS - 3) or (unit or 1) / _BARS
    first = math.floor((warp(low) - origin) / step) - 1 if high > low else -_BARS // 2
    counts = np.zeros((2, _BARS), int)
    for row, (values, weights) in enumerate(groups):
        places = np.floor((np.array([warp(value) for value in values]) - origin) / step)
        if is_minimum is not None and bool(row) == is_minimum:
            places = np.minimum(places, -1)  # this group lies below, even where it touches the threshold
        np.add.at(counts[row], np.clip(places - first, 0, _BARS - 1).astype(int), weights.astype(int))

    def position(value: float) -> float:
        return round(100 * ((warp(value) - origin) / step - first) / _BARS, 2)

    suffix, tallest = "×" if is_relative else "", counts.sum(axis=0).max()
    bars = []
    for number, (good, bad) in enumerate(counts.T.tolist()):
        if good + bad:
            height = max(2.0, 100 * math.sqrt((good + bad) / tallest)) / (good + bad)
            edges = (min(high, max(low, unwarp(origin + (first + number + n) * step))) for n in (0, 1))
            span = " to ".join(dict.fromkeys(figure(edge) + suffix for edge in edges))
            bars.append(Bar(100 * number / _BARS, good, bad, height * good, height * bad, span))
    ticks = [(position(value), figure(value) + suffix) for value in _ticks(low, high, unit, is_logarithmic)]
    at = None if threshold is None else position(threshold)
    return Histogram(bars, 100 / _BARS, at, ticks)


def _ends(values: "np.ndarray", weights: "np.ndarray") -> list[float]:
    return list(np.quantile(values, [_TAIL, 1 - _TAIL], weights=weights, method="inverted_cdf").tolist())


def _ticks(low: float, high: float, unit: float, is_logarithmic: bool) -> list[float]:
    """Up to six round values."""
    if is_logarithmic:
        powers = range(math.floor(math.log10(unit / 4)), math.ceil(math.log10(high)) + 1)
        marks = [times * 10.0**power for power in powers for times in ((1, 3) if high < 50 * unit else (1,))]
        marks = [mark for mark in marks if max(low, unit / 4) <= mark <= 1.01 * high]
        return [0.0] * (low == 0) + marks[:: len(marks) // 6 + 1]
    if high == low:
        return [low]
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= (high - low) / 5)
    return [
        number * step for number in range(math.ceil(low / step - 0.05), math.floor(high / step + 0.05) + 1)
    ]
