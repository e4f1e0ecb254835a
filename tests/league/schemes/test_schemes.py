from collections import Counter

import numpy as np
import pytest

import league
from envs import load_game
from league.schemes import alphastar, pfsp, scheme_named
from league.schemes.scheme import CURRENT_MAIN, SELF
from league.schemes.win_rates import WinRates
from league.store.run import Run
from marl.opponents import Episodes


class Field:
    def __init__(self, rates, lineages=None, age=1.0):
        self.rates, self.lineages, self.age = rates, lineages or {}, age

    def frozen(self, *lineages):
        players = [one for one in self.rates if one > 0]
        return np.array(
            [n for n in players if self.lineages.get(n, "main") in lineages or not lineages], int
        )

    def win_rates(self, opponents):
        return np.array([self.rates[one] for one in opponents])


def shares(draw):
    rng = np.random.default_rng(0)
    return {one: count / 4000 for one, count in Counter(draw(rng) for _ in range(4000)).items()}


@pytest.mark.parametrize(
    ("weighting", "weights"),
    [
        (pfsp.hard, [0.81, 0.25, 0.04]),
        (pfsp.even, [0.09, 0.25, 0.16]),
        (pfsp.capped, [0.5, 0.5, 0.2]),
    ],
)
def test_pfsp_weighs_opponents_by_win_rate(weighting, weights):
    field = Field({1: 0.1, 2: 0.5, 3: 0.8})
    expected = dict(enumerate(np.array(weights) / sum(weights), 1))
    assert shares(lambda rng: weighting(field, field.frozen(), rng)) == pytest.approx(
        expected, abs=0.025
    )


def test_fictitious_play_is_uniform_over_the_past():
    field, entrant = Field({1: 0.0, 2: 1.0}), scheme_named("fictitious").entrants[0]
    assert shares(lambda rng: entrant.opponent(field, rng)) == pytest.approx(
        {1: 0.5, 2: 0.5}, abs=0.025
    )


def test_alphastars_main_spends_extra_games_on_an_exploiter_that_beats_it():
    field = Field({1: 0.2, 2: 0.2}, {2: alphastar.MAIN_EXPLOITER})
    drawn = shares(lambda rng: alphastar.ALPHASTAR.entrants[0].opponent(field, rng))
    assert drawn == pytest.approx({SELF: 0.35, 1: 0.25, 2: 0.4}, abs=0.025)


def test_alphastars_exploiters_freeze_when_they_win_and_fall_back_when_they_cannot():
    _, of_main, of_league = alphastar.ALPHASTAR.entrants
    winning, losing = (
        Field({CURRENT_MAIN: 0.8, 1: 0.9, 2: 0.8}),
        Field({CURRENT_MAIN: 0.1, 1: 0.9, 2: 0.5}),
    )
    assert [one.ready(field) for one in (of_main, of_league) for field in (winning, losing)] == [
        True,
        False,
    ] * 2
    assert shares(lambda rng: of_main.opponent(winning, rng)) == {CURRENT_MAIN: 1}
    assert shares(lambda rng: of_main.opponent(losing, rng))[2] > 0.4


def recorded(game, own_returns):
    rates, own = WinRates(load_game(game).spec), np.array(own_returns, float)
    rates.record(Episodes(np.full(len(own), 3), np.zeros(len(own), int), np.c_[own, -own]))
    return rates.against(np.array([3, 1, 99]))


def test_win_rate_starts_at_a_half_counts_draws_as_half_and_decays_per_game():
    assert recorded("tic_tac_toe", [1]) == pytest.approx([0.505, 0.5, 0.5])
    assert recorded("tic_tac_toe", [1, 0] * 1000)[0] == pytest.approx(0.75)


def test_win_rate_in_poker_follows_chips_and_not_hands():
    assert recorded("leduc", [-1, -1, -1, 9] * 100)[0] > 0.6


@pytest.mark.slow
def test_self_play_cycles_in_biased_rock_paper_scissors_and_psro_does_not(tmp_path):
    game = "matrix(preset=biased_rps)"
    ppo = {"barrier": 0.0, "magnet": 0.0, "rollout": 4096, "minibatch": 4096, "learning_rate": 0.01}
    options = {"steps": 600_000, "freezes": 40, "ppo": ppo, "network": {"width": 16}}
    league.train(game, tmp_path / "self", scheme="self_play", **options)
    run = Run.open(tmp_path / "self")
    later = [league.load_player(f"{run.folder}@{member.name}") for member in run.members[1:]]
    start = np.eye(run.origin.layout[0][0])[0]
    favourites = [player.probabilities(start, agent="player_0").argmax() for player in later]
    assert np.count_nonzero(np.diff(favourites)) >= 2
    assert np.median([league.exploitability(player).exploitability for player in later]) > 0.03

    status = league.train(game, tmp_path / "psro", steps=600_000, freezes=8, scheme="psro")
    assert status.champion == "mixture"
    assert league.exploitability(tmp_path / "psro").exploitability < 0.01


@pytest.mark.slow
def test_alphastar_league_freezes_all_three_kinds(tmp_path):
    league.train(
        "tic_tac_toe",
        tmp_path,
        steps=300_000,
        freezes=10,
        scheme="alphastar",
        ppo={"rollout": 4096},
    )
    assert {member.lineage for member in Run.open(tmp_path).members} == {
        "main",
        "main_exploiter",
        "league_exploiter",
    }
    assert league.match(tmp_path, "random").returns[0] > 0.5
