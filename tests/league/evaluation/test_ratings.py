import itertools

import numpy as np
import pytest

import league
from league.evaluation.payoffs import Payoffs
from league.evaluation.ratings import rate
from league.store.index import Result
from league.store.origin import Traits
from tests.league import bots

DECIDED, ZERO_SUM = (Traits("adversarial", decided, ["a", "b"]) for decided in (True, False))


def results_of(players, draw):
    """`draw(a, b)` is a's returns over some episodes of a zero-sum game."""
    results = []
    for a, b in itertools.combinations(range(1, players + 1), 2):
        for side in 0, 1:
            returns = draw(a, b)
            for one, other, seat, own in (a, b, side, returns), (b, a, 1 - side, -returns):
                record = len(own), own.mean(), own.var(ddof=1), (own > 0).sum(), (own == 0).sum()
                results.append(Result(one, other, seat, *record))
    return results


def test_winning_three_games_in_four_is_191_elo():
    results = results_of(2, lambda a, b: np.tile([1.0, 1, 1, -1], 1000))
    scale, values, _ = rate(Payoffs(results, 2), 2, DECIDED)
    assert scale == "Elo"
    assert values[0] - values[1] == pytest.approx(400 * np.log10(3), abs=0.1)


def test_unbeaten_player_has_a_finite_rating_and_an_absent_one_has_none():
    _, values, variances = rate(Payoffs(results_of(3, lambda a, b: np.ones(50)), 2), 4, DECIDED)
    assert 3000 > values[0] > values[1] > values[2] > -3000
    assert np.isfinite(variances[:3]).all()
    assert np.isnan(values[3])


@pytest.mark.parametrize("traits", [DECIDED, ZERO_SUM], ids=["elo", "return"])
def test_intervals_cover_true_ratings_whatever_the_order_of_results(traits):
    rng, covered = np.random.default_rng(0), []
    truth = np.array([-1.5, -0.5, 0.5, 1.5]) * (100 if traits.win_or_lose else 0.3)

    def draw(a, b):
        margin = truth[a - 1] - truth[b - 1]
        if traits.win_or_lose:
            return np.where(rng.random(100) < 1 / (1 + 10 ** (-margin / 400)), 1.0, -1.0)
        return rng.normal(margin, 1, 100)

    for _ in range(150):
        results = results_of(4, draw)
        _, values, variances = rate(Payoffs(results, 2), 4, traits)
        covered.append(np.abs(values - truth) < 1.96 * np.sqrt(variances))
    assert 0.91 < np.mean(covered) < 0.98
    shuffled = [results[at] for at in rng.permutation(len(results))]
    assert np.array_equal(rate(Payoffs(shuffled, 2), 4, traits).values, values)


def test_cfr_outranks_a_player_who_always_raises_though_that_beats_random_by_more():
    ranked = league.standings("cfr", bots.raiser, "random", game="leduc", episodes=4000)
    assert [player.name for player in ranked.players] == ["cfr", "raiser", "random"]
    assert ranked.table.returns[1][2] > ranked.table.returns[0][2] + ranked.table.returns[0][1]
    assert ranked.table.nash == pytest.approx([1, 0, 0])


def test_general_sum_players_are_rated_by_their_own_return():
    players = [f"tests.league.bots:leaning(toward={action},weight=1)" for action in (0, 1)]
    ranked = league.standings(*players, game="matrix(preset=prisoners_dilemma)", episodes=4)
    assert [player.rating for player in ranked.players] == pytest.approx([(5 + 1) / 2, (3 + 0) / 2])
    assert ranked.table.nash == pytest.approx([0, 1])
