import shutil

import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from open_spiel.python import policy as openspiel_policy
from open_spiel.python.algorithms import exploitability as openspiel_exploitability

import envs
import league
from envs.errors import UserError
from tests.league import bots


def test_openspiel_computes_the_same_exploitability_from_a_players_probabilities(kuhn_run):
    player, game = league.load_player(kuhn_run), pyspiel.load_game("kuhn_poker")

    def ask(state):
        agent = f"player_{state.current_player()}"
        table = player.probabilities(
            state.information_state_tensor(), state.legal_actions_mask(), agent
        )
        return {action: table[action] for action in state.legal_actions()}

    policy = openspiel_policy.tabular_policy_from_callable(game, ask)
    expected = openspiel_exploitability.exploitability(game, policy)
    assert league.exploitability(player).exploitability == pytest.approx(expected, abs=1e-6)
    assert expected < 0.03


def test_probabilities_take_pettingzoos_masked_observation():
    env = envs.aec_env("leduc")
    env.reset(seed=0)
    player = league.load_player("random", game="leduc")
    assert player.probabilities(env.last()[0], agent="player_0").tolist() == [0, 0.5, 0.5]
    with pytest.raises(UserError, match="30 observed numbers"):
        player.probabilities(np.zeros(5), agent="player_0")


@pytest.mark.parametrize("name", ["main-003", None])
def test_player_keeps_its_exploitability_on_the_twin(kuhn_run, name):
    source = f"{kuhn_run}@{name}" if name else kuhn_run
    there = league.exploitability(source, game="openspiel:kuhn_poker").exploitability
    assert there == pytest.approx(league.exploitability(source).exploitability, abs=1e-6)


@pytest.mark.parametrize("game", ["leduc", "kuhn(players=3)"])
def test_player_is_refused_in_another_game(kuhn_run, game):
    with pytest.raises(UserError, match="plays kuhn"):
        league.load_player(kuhn_run, game=game)


def test_folder_name_may_hold_any_character(kuhn_run, tmp_path):
    folder = shutil.copytree(kuhn_run, tmp_path / "a@b (1): 100%?#é")
    assert league.load_player(str(folder)).sha256 == league.load_player(kuhn_run).sha256
    assert league.load_player(f"{folder}@main-001").sha256 != league.load_player(kuhn_run).sha256


@pytest.mark.parametrize(
    ("player", "gain"),
    [
        (bots.rock, 1),
        ("tests.league.bots:rock", 1),
        ("tests/league/bots.py:leaning(weight=0.25)", 0.25),
    ],
)
def test_users_function_or_factory_is_a_player(player, gain):
    assert league.exploitability(player, game="rps").gains == pytest.approx([gain, gain])


def test_function_that_draws_its_own_actions_is_never_called_exact():
    with pytest.raises(UserError, match="different answers"):
        league.exploitability(bots.dithering, game="rps", method="exact")


def test_functions_illegal_action_is_named():
    with pytest.raises(UserError, match="returned 7 for player_0"):
        league.match(bots.cheat, game="rps")


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from(["cfr", "random", "@", "(", ")", "=", "x", "/", ":", ".py", " ", "~", "1"])
    )
)
def test_any_text_is_a_player_or_a_users_error(pieces):
    try:
        assert league.load_player("".join(pieces), game="rps").policy.memory_size == 0
    except UserError as error:
        assert str(error)  # noqa: PT017
