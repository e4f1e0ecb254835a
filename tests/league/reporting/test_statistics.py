import itertools

import numpy as np
import pytest
from scipy import stats

from league.reporting.statistics import chance_of_beating, interquartile_mean, summarise


@pytest.mark.parametrize("runs", [1, 2, 3, 4, 5, 7, 8, 21])
def test_interquartile_mean_is_scipys_trimmed_mean(runs):
    scores = np.random.default_rng(runs).lognormal(size=(3, runs))
    assert interquartile_mean(scores) == pytest.approx(stats.trim_mean(scores, 0.25, axis=1))


def test_interval_is_scipys_percentile_bootstrap():
    scores = np.random.default_rng(0).lognormal(size=15)
    truth = stats.bootstrap(
        [scores],
        lambda drawn, axis: stats.trim_mean(drawn, 0.25, axis=axis),
        n_resamples=50_000,
        method="percentile",
        rng=1,
    ).confidence_interval
    assert summarise(scores).interval == pytest.approx(truth, abs=0.02 * (truth.high - truth.low))


def test_summary_does_not_depend_on_the_order_of_runs():
    scores = np.random.default_rng(0).normal(size=6)
    assert summarise(scores) == summarise(scores[::-1])


def test_one_run_has_no_interval():
    assert summarise(np.array([3.0])).interval is None
    assert chance_of_beating(np.ones((1, 4))).interval is None


def test_chance_of_beating_is_the_mann_whitney_statistic_with_ties_as_half():
    first, second = np.array([1, 2, 2, 5, 7.0]), np.array([0, 2, 5, 6.0])
    truth = stats.mannwhitneyu(first, second).statistic / 20
    assert chance_of_beating(first[:, None] - second).value == pytest.approx(truth)


def test_interval_of_the_chance_matches_every_resampling_listed():
    first, second = np.array([1.0, 4, 6, 9]), np.array([0.0, 2, 3, 7])
    chances = [
        np.mean([a > b for a in some for b in others])
        for some in itertools.combinations_with_replacement(first, 4)
        for others in itertools.combinations_with_replacement(second, 4)
    ]
    orders = [
        len(set(itertools.permutations(drawn)))
        for drawn in itertools.combinations_with_replacement(range(4), 4)
    ]
    truth = np.quantile(np.repeat(chances, np.outer(orders, orders).ravel()), [0.025, 0.975])
    assert chance_of_beating(first[:, None] - second).interval == pytest.approx(truth)


@pytest.mark.slow
def test_intervals_cover_the_truth_about_as_often_as_they_say():
    rng, chance, covered = np.random.default_rng(0), stats.norm.cdf(0.5 / np.sqrt(2)), []
    for first, second in rng.normal(size=(150, 2, 20)):
        low, high = summarise(first).interval
        least, most = chance_of_beating(first[:, None] + 0.5 - second).interval
        covered.append((low < 0 < high, least < chance < most))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.045)
