"""What all the learners built on RolloutLearner must do."""

import numpy as np
import pytest

import league
from envs.errors import UnsupportedError
from tests import tiny_games as tiny
from tests.league import bots
from tests.league.training.test_runs import contents, stop_after
from tests.marl.learners.deep import CARTPOLE, iterations, learn, learner_for, score

slow = pytest.mark.slow
GRADIENT = ["reinforce", "a2c", "trpo", "vtrace"]
SMALL = {
    "dqn": {"rollout": 300, "fit_steps": 2, "minibatch": 32, "replay": 1000, "target_period": 4},
    "reinforce": {"envs": 64},
    "a2c": {"rollout": 100, "envs": 16, "optimiser": "adam"},
    "trpo": {"rollout": 600},
    "vtrace": {"rollout": 300},
    "cem": {"envs": 64, "rollout": 400, "fit_steps": 2, "horizon": 2, "candidates": 4},
}


@slow
@pytest.mark.parametrize("name", SMALL)
def test_stopped_and_resumed_run_ends_as_one_never_stopped(tmp_path, name):
    options = {"steps": 6000, "freezes": 3, "scheme": "pfsp", "network": {"width": 16}}
    options |= {"learner": name, name: SMALL[name]}
    league.train("leduc", tmp_path / "straight", **options)
    assert (
        league.train("leduc", tmp_path / "broken", callback=stop_after(2), **options).progress < 1
    )
    assert league.resume(tmp_path / "broken").progress == 1
    assert contents(tmp_path / "broken") == contents(tmp_path / "straight")


@slow
@pytest.mark.parametrize("name", SMALL)
def test_learner_finds_the_answer_to_a_fixed_opponent(tmp_path, name):
    options = {"horizon": 1, "candidates": 16, "envs": 32} if name == "cem" else {}
    options = {"learner": name, name: options, "network": {"width": 16}}
    steps = 256 if name == "cem" else 40_000
    league.train("rps", tmp_path, steps=steps, freezes=8, against=bots.rock, **options)
    assert league.match(tmp_path, bots.rock, episodes=400).returns[0] > 0.85


@slow
@pytest.mark.parametrize("name", GRADIENT)
def test_policy_gradient_balances_the_pole(name):
    assert score(learn(name, CARTPOLE, 20_000, {"width": 128}), CARTPOLE, 8) > 120  # Random: 22.


@slow
@pytest.mark.parametrize("name", GRADIENT)
def test_policy_gradient_learns_continuous_and_factored_actions(name):
    options = {"envs": 16} if name == "reinforce" else {"rollout": 192 if name == "trpo" else 48}
    assert score(learn(name, tiny.Mixed, 1200, **options), tiny.Mixed, 100) > 0.7  # Random: 1/6.


@slow
@pytest.mark.parametrize(
    ("name", "network"),
    [
        ("dqn", {"stack": 2}),
        ("trpo", {"stack": 2}),
        ("a2c", {"recurrent": True}),
        ("vtrace", {"recurrent": True}),
    ],
    ids=str,
)
def test_memory_game_is_solved_with_memory(name, network):
    steps = 6000 if "recurrent" in network else 2000
    assert score(learn(name, tiny.Memory, steps, network, rollout=48, envs=16), tiny.Memory) > 0.85


@pytest.mark.parametrize("name", SMALL)
def test_warm_start_takes_the_players_weights_and_leaves_the_player_alone(name):
    player = learn(name, "kuhn", 300, **SMALL[name])
    before = player.stored().arrays
    with learner_for(name, "kuhn", setup={"init": player, "seed": 1}, **SMALL[name]) as learner:
        first = learner.freeze()
        list(iterations(learner, 300))
        last = learner.freeze().stored().arrays
    np.testing.assert_equal(first.stored().arrays, before)
    np.testing.assert_equal(player.stored().arrays, before)
    assert any((last[key] != before[key]).any() for key in before)


@pytest.mark.parametrize("name", ["dqn", "a2c", "vtrace", "trpo"])
def test_rollout_of_one_decision_leaves_finite_weights(name):
    player = learn(name, "leduc", 40, envs=1, rollout=1)
    assert all(np.isfinite(array).all() for array in player.stored().arrays.values())


@pytest.mark.parametrize(
    ("name", "game", "network", "message"),
    [
        ("dqn", tiny.Aim, {}, "Discrete actions"),
        ("dqn", "kuhn", {"recurrent": True}, "not recurrent"),
        ("trpo", "kuhn", {"recurrent": True}, "not recurrent"),
        ("cem", tiny.Pixels, {}, "at most 256"),
        ("cem", tiny.Mixed, {}, "one action space"),
        ("cem", "kuhn", {"stack": 1}, "plain network"),
    ],
)
def test_unfit_game_or_network_is_refused(tmp_path, name, game, network, message):
    with pytest.raises(UnsupportedError, match=message):
        league.train(game, tmp_path / "run", learner=name, network=network)
