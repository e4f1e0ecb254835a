import numpy as np
import pytest
from scipy import stats

from league.evaluation.standings import Table
from league.reporting.ranking import nash_intervals

CYCLE = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0.0]])


def table_of(returns, margin):
    intervals = np.stack([returns - margin, returns + margin], axis=2).tolist()
    return Table([], returns.tolist(), intervals, {}, [], 0.0)


def test_nash_intervals_follow_the_closed_form_of_a_noisy_cycle():
    # Each weight is the opposite margin over the sum of all three, whose slopes give sqrt(6) / 9.
    spread = 0.1 / stats.norm.ppf(0.975) * np.sqrt(6) / 9
    truth = stats.norm.interval(0.95, 1 / 3, spread)
    found = np.mean(nash_intervals(table_of(CYCLE, 0.1), zero_sum=True), axis=0)
    assert found == pytest.approx(truth, abs=0.4 * spread)


def test_players_who_cannot_be_told_apart_may_have_any_weight():
    close = np.array([[0, 0.01], [-0.01, 0]])
    assert nash_intervals(table_of(close, 0.5), zero_sum=True) == [(0, 1), (0, 1)]


def test_a_clear_general_sum_equilibrium_has_no_doubt():
    dilemma = np.array([[3, 0], [5, 1.0]])
    assert nash_intervals(table_of(dilemma, 0.1), zero_sum=False) == [(0, 0), (1, 1)]
