"""The learners as entrants in a league."""

import subprocess
import sys

import numpy as np
import pytest

import league
from envs.errors import UnsupportedError
from envs.tree import build_tree
from league.store.run import Run
from marl.opponents import OneOpponent
from marl.policies.fixed import UniformPolicy
from marl.solvers.best_response import evaluate_plan
from marl.solvers.plans import plan_of
from tests.marl.tabular.toys import CLIFF, LAKE, game, model, trained

RPS = "matrix(preset=biased_rps)"
CONTROL = [
    ("q_learning", {}),
    ("sarsa", {}),
    ("dyna_q", {}),
    ("monte_carlo", {}),
    ("monte_carlo", {"off_policy": True}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), CONTROL)
def test_against_uniform_play_in_kuhn_the_best_response_is_learned(name, options):
    kuhn, uniform = game("kuhn"), UniformPolicy()
    policy = trained(name, kuhn, 300_000, OneOpponent(uniform), envs=256, **options).freeze()
    result = league.match(league.Player(name, policy, kuhn), "random", episodes=200_000)
    best = evaluate_plan(tree := build_tree(kuhn), plan_of(tree, uniform)).gains.mean()
    assert result.returns[0] == pytest.approx(best, abs=0.015)


@pytest.mark.slow
def test_self_play_makes_tic_tac_toe_unbeatable():
    played = game("tic_tac_toe")
    player = league.Player("q", trained("q_learning", played, 5_000_000).freeze(), played)
    assert league.exploitability(player, method="exact").exploitability < 0.01


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "played", "scheme", "options"),
    [
        *((name, "tic_tac_toe", "pfsp", options) for name, options in CONTROL),
        ("q_learning", "tic_tac_toe", "alphastar", {"rows": 300}),
        ("linear_sarsa", "kuhn", "alphastar", {"basis": "fourier", "order": 1}),
        ("value_iteration", "tic_tac_toe", "self_play", {}),
        *((name, RPS, "pfsp", {}) for name in ("epsilon_greedy", "ucb", "regret_matching")),
    ],
)
def test_a_resumed_run_ends_as_one_never_stopped(name, played, scheme, options, tmp_path):
    config = {"learner": name, "scheme": scheme, "steps": 6000, "freezes": 3, name: options}
    league.train(played, tmp_path / "whole", **config)
    stopped = league.train(
        played, tmp_path / "cut", callback=lambda now: now.steps < 2500, **config
    )
    league.resume(tmp_path / "cut")
    whole, cut = (Run.open(tmp_path / run) for run in ("whole", "cut"))
    assert stopped.progress < 1
    assert [one.sha256 for one in whole.members] == [one.sha256 for one in cut.members]
    assert whole.checkpoint()[1].keys() == cut.checkpoint()[1].keys()
    assert all(map(np.array_equal, *(sorted_arrays(run) for run in (whole, cut))))


def sorted_arrays(run):
    return [array for _, array in sorted(run.checkpoint()[1].items())]


@pytest.mark.slow
def test_a_run_on_a_python_env_resumes_with_new_episodes(tmp_path):
    league.train(game(LAKE), tmp_path, learner="monte_carlo", steps=600, freezes=1, workers=0)
    assert not any("unfinished" in name for name in Run.open(tmp_path).checkpoint()[1])
    assert league.resume(tmp_path, steps=1200, game=game(LAKE)).steps >= 1200


@pytest.mark.slow
def test_where_episodes_may_never_end_an_unfinished_player_keeps_exploring():
    def least_chance(name):
        return model(name).probabilities(trained("sarsa", game(name), 1000).freeze()).min()

    assert least_chance(CLIFF) > 0
    assert least_chance(LAKE) == 0


@pytest.mark.parametrize(
    ("name", "played", "reason"),
    [
        ("q_learning", "soccer", "whole-number observations"),
        ("sarsa", "pong(pixels=True)", "other than pictures"),
        ("linear_sarsa", "gymnasium:Pendulum-v1", "Discrete actions"),
        ("ucb", "tic_tac_toe", "pay at once"),
        ("epsilon_greedy", LAKE, "pay at once"),
        ("value_iteration", "kuhn", "perfect information"),
        ("policy_iteration", "gymnasium:Blackjack-v1", "transition table"),
    ],
)
def test_an_unfit_game_is_refused_before_anything_is_written(name, played, reason, tmp_path):
    with pytest.raises(UnsupportedError, match=reason):
        league.train(game(played), tmp_path / "run", learner=name, steps=100)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_training_never_imports_torch():
    script = (
        "import sys, marl.tabular.inverse, marl.tabular.linear\n"
        "from tests.marl.tabular.toys import game, trained\n"
        "trained('q_learning', game('kuhn'), 1000).freeze()\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("q_learning", "play/carried/values"),
        ("monte_carlo", "unfinished/next_states"),
        ("dyna_q", "model"),
        ("dyna_q", "table/heads"),
    ],
)
def test_a_checkpoint_that_points_outside_the_table_is_refused(name, array):
    learner = trained(name, game("tic_tac_toe"), 500)
    state = learner.state()
    with pytest.raises(ValueError, match="expected"):
        learner.restore(state | {array: state[array] + 10**6})
