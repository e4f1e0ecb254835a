import numpy as np
import pytest
from open_spiel.python.algorithms.exploitability import nash_conv

import league
from envs.errors import UnsupportedError, UserError
from league.outside.openspiel import OpenSpielPolicy
from marl.recordings import load_recording
from tests.league.networks import kuhn_mixture, opinionated


@pytest.mark.parametrize(
    "make",
    [
        lambda: league.load_player("cfr", "kuhn"),
        lambda: opinionated("openspiel:kuhn_poker", stack=1),
        kuhn_mixture,
        pytest.param(
            lambda: opinionated("kuhn(players=3)", recurrent=True), marks=pytest.mark.slow
        ),
    ],
)
def test_openspiel_finds_the_same_exploitability(make):
    player = make()
    policy = OpenSpielPolicy(player.policy, player.game)
    ours = league.exploitability(player, method="exact").nash_conv
    assert nash_conv(policy.game, policy) == pytest.approx(ours, abs=1e-5)


def test_memory_follows_simultaneous_moves(tmp_path):
    player = opinionated("openspiel:goofspiel(num_cards=4,points_order=descending)", stack=2)
    league.match(player, episodes=2, record=tmp_path / "games")
    games, policy = load_recording(tmp_path / "games"), OpenSpielPolicy(player.policy, player.game)
    state = policy.game.new_initial_state()
    with pytest.raises(UserError, match="player_id"):
        policy.action_probabilities(state)
    for rows in np.flatnonzero(games.episodes == 0).reshape(3, 2):
        actions = games.actions[rows].tolist()
        found = [policy.action_probabilities(state, seat)[actions[seat]] for seat in (0, 1)]
        assert found == pytest.approx(np.exp(games.log_probabilities[rows]), abs=1e-5)
        state.apply_actions(actions)


def test_a_game_that_openspiel_lacks_is_refused():
    player = league.load_player("random", "pong")
    with pytest.raises(UnsupportedError, match="not an OpenSpiel game"):
        OpenSpielPolicy(player.policy, player.game)
