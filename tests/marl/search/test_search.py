from functools import cache

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import minimax

import envs
from marl.networks.network import Network
from marl.search import lockstep, rollouts
from marl.search.fitness import simulator_of
from marl.search.guided import GuidedSearch
from marl.search.rollouts import search_by_rollouts
from marl.search.tree import Rule
from marl.settings import NetworkSettings
from tests.marl.search import gamble

slow = pytest.mark.slow
OPENINGS = [(0, 1), (4, 0), (4, 1), (0, 4, 8), (0, 3, 1), (0, 3, 1, 4), (4, 1, 0), (1, 4, 7, 3)]


def after(game, lines):
    """Return the positions that equally long lines of play lead to."""
    simulator, rng = simulator_of(game), np.random.default_rng(0)
    positions = simulator.begin(len(lines), rng)
    for moves in np.array(lines, int).T:
        positions = simulator.sample(positions.states, moves, rng)
    return positions


def by_rollouts(game, roots, simulations, seed=0):
    rule = Rule.for_game(game.spec, simulations, 1.4, guided=False)
    rng = np.random.default_rng(seed)
    return search_by_rollouts(game.spec, simulator_of(game), roots, rule, rng)


def guided(game, roots, simulations):
    network = Network.for_game(game.spec, NetworkSettings(width=16), seed=0)
    search = GuidedSearch(game.spec, simulator_of(game), network, simulations)
    return search.search(roots, search.judge(roots), np.random.default_rng(0))


@cache
def true_value(line):
    """For the agent that made the last move, by OpenSpiel's alpha-beta search."""
    game = pyspiel.load_game("tic_tac_toe")
    state = game.new_initial_state()
    for move in line:
        state.apply_action(move)
    return minimax.alpha_beta_search(game, state, maximizing_player_id=(len(line) - 1) % 2)[0]


@pytest.mark.parametrize(
    ("name", "search", "openings"),
    [
        ("tic_tac_toe", by_rollouts, OPENINGS),
        pytest.param("tic_tac_toe", guided, OPENINGS[3:], marks=slow),
        pytest.param("openspiel:tic_tac_toe", by_rollouts, OPENINGS[3:], marks=slow),
    ],
)
def test_long_search_proves_the_minimax_value_and_stops(name, search, openings):
    game = envs.load_game(name)
    for line in openings:
        found = search(game, after(game, [line]), 20_000)
        values = {move: true_value((*line, move)) for move in range(9) if move not in line}
        assert found.solved[0]
        assert found.visits.sum() < 20_000
        for move in np.flatnonzero(found.candidates[0]):
            assert found.values[0, move] == values[move] == max(values.values())
        assert found.candidates[0, found.best()[0]]


@pytest.mark.parametrize("simulations", [1, 5, 40])
def test_open_search_makes_the_simulations_asked_for(simulations):
    game = envs.load_game("tic_tac_toe")
    found = by_rollouts(game, after(game, [()] * 3), simulations)
    assert found.visits.sum(axis=1).tolist() == [simulations] * 3


@slow
@pytest.mark.parametrize("search", [by_rollouts, guided])
def test_chance_is_averaged_and_never_taken_as_a_proof(search):
    game = envs.load_game(gamble.gamble)
    roots = after(game, [()] * 400)
    found, lucky = search(game, roots, 300), roots.observations[:, 0]
    assert not found.solved.any()
    assert found.values[lucky == 1, gamble.TOSS].mean() == pytest.approx(0.6, abs=0.06)
    assert (found.best() == np.where(lucky, gamble.TOSS, gamble.SAFE)).mean() > 0.95


def test_search_does_not_depend_on_how_it_is_shared_out(monkeypatch):
    game = envs.load_game("tic_tac_toe")
    roots = after(game, [(move,) for move in range(9)])
    whole = by_rollouts(game, roots, 50)
    monkeypatch.setattr(rollouts, "SIMULATIONS_PER_TASK", 100)
    assert np.array_equal(by_rollouts(game, roots, 50).visits, whole.visits)
    assert not np.array_equal(by_rollouts(game, roots, 50, seed=1).visits, whole.visits)


@slow
def test_forest_is_reused_for_more_roots_than_it_holds(monkeypatch):
    game = envs.load_game("tic_tac_toe")
    roots = after(game, [(move,) for move in range(9)])
    whole = guided(game, roots, 50)
    monkeypatch.setattr(lockstep, "MAX_TREES", 4)
    assert np.array_equal(guided(game, roots, 50).visits, whole.visits)


@slow
def test_each_of_three_agents_searches_for_its_own_win():
    game = envs.load_game("openspiel:pig(players=3,winscore=4)")
    positions, roll, stop = after(game, [(1,)] * 60), 0, 1
    rolled = simulator_of(game).sample(
        positions.states, np.full(60, roll), np.random.default_rng(0)
    )
    assert rolled.by_chance.all()
    can_win = [
        state.current_player() == 1 and state.child(stop).is_terminal() for state in rolled.states
    ]
    assert 15 < sum(can_win) < 45
    found = by_rollouts(game, rolled.rows(np.flatnonzero(can_win)), 100)
    assert (found.values[:, stop] == 1).all()
    assert (found.best() == stop).all()
