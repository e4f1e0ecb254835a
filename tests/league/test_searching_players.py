import shutil

import numpy as np
import pytest

import envs
import league
from envs.errors import UserError
from league.store.run import Run
from marl.policies.mixture import Mixture
from marl.seating import Seating
from tests.marl.search import gamble

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Its network has learned next to nothing."""
    folder = tmp_path_factory.mktemp("runs") / "weak"
    league.train("tic_tac_toe", folder, learner="alphazero", steps=8, freezes=1)
    return folder


def test_mcts_never_loses_tic_tac_toe_and_mostly_beats_random():
    record = league.match("mcts(simulations=3000)", "random", game="tic_tac_toe", episodes=200)
    assert record.records[0]["losses"] == 0
    assert record.records[0]["wins"] > 170


@pytest.mark.parametrize(
    ("player", "game", "cause"),
    [
        ("mcts", "kuhn", "perfect information"),
        ("mcts", "rps", "take turns"),
        ("mcts(simulations=0)", "tic_tac_toe", "simulations must be from 1"),
        ("mcts(simulations=1e9)", "tic_tac_toe", "simulations must be from 1"),
        ("mcts(exploration=-1)", "tic_tac_toe", "exploration must be from 0"),
        ("mcts(simulation=5)", "tic_tac_toe", "Did you mean 'simulations'"),
    ],
)
def test_mcts_refuses_an_unfit_game_or_option(player, game, cause):
    with pytest.raises(UserError, match=cause):
        league.load_player(player, game)


@slow
def test_mcts_is_a_fixed_opponent_and_gets_only_a_bound(tmp_path):
    league.train("tic_tac_toe", tmp_path, against="mcts(simulations=20)", steps=2000, freezes=1)
    fixed = league.load_player(f"{tmp_path}@{Run.open(tmp_path).members[0].name}")
    assert (
        fixed.policy.stored()
        == league.load_player("mcts(simulations=20)", fixed.game).policy.stored()
    )
    with pytest.raises(UserError, match="exact probabilities"):
        league.exploitability(fixed, method="exact")


@slow
def test_search_makes_a_weak_network_strong_and_is_saved_with_it(run, tmp_path):
    league.load_player(f"{run}@main-000(simulations=600)").save(tmp_path)
    assert league.match(tmp_path, "random", episodes=100).records[0]["losses"] == 0
    alone = f"{tmp_path}(simulations=0)"
    assert league.match(alone, "random", episodes=100).records[0]["losses"] > 10


@slow
def test_equal_positions_are_searched_apart_where_chance_has_a_say(tmp_path):
    league.train(gamble.gamble, tmp_path, learner="alphazero", steps=1, freezes=1)
    batch, rng = envs.load_game(gamble.gamble).batch(200), np.random.default_rng(0)
    step, choices = batch.reset(), []
    for simulations in 10, 30, 100:
        player = league.load_player(f"{tmp_path}(simulations={simulations})", gamble.gamble)
        actions = Seating(batch, {0: player.policy}, np.zeros(2)).act(step, rng)
        choices.append(set(actions[step.observations[:, 0, 0] == 1, 0].tolist()))
    assert {gamble.SAFE, gamble.TOSS} in choices


@slow
def test_greedy_option_chooses_between_sampling_and_the_likeliest_move(run, kuhn_run):
    empty = np.zeros((3, 3, 2), np.int8)
    recorded, sampling = (
        league.load_player(name).probabilities(empty, agent="player_1")
        for name in (run, f"{run}(greedy=false)")
    )
    assert sampling.min() > 0.01
    assert recorded.tolist() == np.eye(9)[sampling.argmax()].tolist()
    # No pure strategy in Kuhn poker is less exploitable than 1/9.
    assert league.exploitability(f"{kuhn_run}(greedy=true)").exploitability > 0.11


@slow
def test_greedy_reaches_each_member_of_a_mixture_which_cannot_search(run, tmp_path):
    sampler = league.load_player(f"{run}(greedy=false)")
    mixture = Mixture([sampler.policy] * 2, np.full((2, 2), 0.5))
    league.Player("mixture", mixture, sampler.game).save(tmp_path)
    greedy = league.exploitability(f"{tmp_path}(greedy=true)")
    assert greedy.gains == league.exploitability(run).gains != league.exploitability(tmp_path).gains
    with pytest.raises(UserError, match="Only one network"):
        league.load_player(f"{tmp_path}(simulations=5)")


@slow
def test_folder_whose_name_ends_in_brackets_takes_options_too(run, tmp_path):
    folder = shutil.copytree(run, tmp_path / "run (simulations=1)")
    assert league.load_player(str(folder)).policy.stored().description["kind"] == "network"
    searching = league.load_player(f"{folder}(simulations=7)")
    assert searching.policy.stored().description["simulations"] == 7


@slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("(simulations=-1)", "simulations must be from 1"),
        ("(simulations=many)", "whole number"),
        ("(sims=5)", "Unknown option 'sims'"),
        ("(200)", "Cannot read the options"),
        ("(simulations=5", "Cannot read the options"),
        ("(simulations=5,greedy=true)", "leave greedy out"),
        ("-typo(simulations=5)", "Unknown player '.*-typo'"),
    ],
)
def test_bad_options_are_named(run, options, cause):
    with pytest.raises(UserError, match=cause):
        league.load_player(f"{run}{options}")


@slow
@pytest.mark.parametrize("workers", [0, 1])
def test_mcts_plays_openspiels_games_wherever_their_envs_are(workers):
    game = "openspiel:nim(pile_sizes='1;2;2')"  # The first to move can force a win.
    seats = {"player_0": "mcts", "player_1": "random"}
    played = league.match(seats=seats, game=game, episodes=20, workers=workers)
    assert played.records[0]["wins"] == 20


def test_network_cannot_search_a_game_with_secrets(kuhn_run):
    with pytest.raises(UserError, match="perfect information"):
        league.load_player(f"{kuhn_run}(simulations=5)")
