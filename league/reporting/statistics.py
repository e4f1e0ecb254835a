"""Summaries over a few runs, with percentile bootstrap intervals."""

from dataclasses import dataclass

import numpy as np

from envs.arrays import Floats
from league.evaluation.estimates import Interval

RESAMPLES = 10_000


@dataclass(frozen=True)
class Summary:
    value: float
    interval: Interval | None
    """The 95% interval over runs. One run has none."""


def interquartile_mean(scores: Floats) -> Floats:
    """Average the last axis, less its lowest and highest quarters, each rounded down."""
    count = scores.shape[-1]
    return np.asarray(np.sort(scores)[..., count // 4 : count - count // 4].mean(axis=-1))


def bootstrap_interval(scores: Floats, resamples: int = RESAMPLES) -> Floats:
    """Return (2, ...) intervals of the interquartile mean of (..., runs) scores."""
    count = scores.shape[-1]
    drawn = np.random.default_rng(0).integers(count, size=(resamples, count))
    # Sorted, so that the order in which runs are named cannot matter.
    return central_range(interquartile_mean(np.sort(scores)[..., drawn]))


def summarise(scores: Floats) -> Summary:
    low, high = bootstrap_interval(scores).tolist()
    return Summary(float(interquartile_mean(scores)), (low, high) if len(scores) > 1 else None)


def mean_over_pairs(table: Floats) -> Summary:
    """Average a figure over each (row, column) pair of runs. Runs are resampled, not pairs."""
    if min(table.shape) < 2:
        return Summary(float(table.mean()), None)
    rng = np.random.default_rng(0)
    rows, columns = (rng.multinomial(n, np.full(n, 1 / n), RESAMPLES) / n for n in table.shape)
    low, high = central_range(((rows @ table) * columns).sum(axis=1)).tolist()
    return Summary(float(table.mean()), (low, high))


def chance_of_beating(margins: Floats) -> Summary:
    """P(a row's run beats a column's), given its margin over each. A tie counts as half."""
    return mean_over_pairs((1 + np.sign(margins)) / 2)


def central_range(draws: Floats) -> Floats:
    """Return (2, ...) the middle 95% of the last axis."""
    return np.asarray(np.quantile(draws, [0.025, 0.975], axis=-1))
