from contextlib import closing

import numpy as np
import pytest

from envs import load_game
from envs.tree import build_tree
from marl.learners.learner import Setup
from marl.learners.regret import Regret
from marl.policy import Decisions
from marl.settings import NetworkSettings, RegretSettings
from marl.solvers.best_response import evaluate_plan
from marl.solvers.plans import plan_of


def learn(name, iterations, seed=0, **options):
    game, rng = load_game(name), np.random.default_rng(seed)
    settings = RegretSettings(**{"episodes": 2048} | options)
    setup = Setup(game, seed=seed, network=NetworkSettings(width=64))
    with closing(Regret(setup, settings)) as regret:
        reports = [
            regret.iterate(at / iterations, rng, lambda _: False) for at in range(iterations)
        ]
        tree = build_tree(game)
        return evaluate_plan(tree, plan_of(tree, regret.freeze())).gains.mean(), reports


@pytest.mark.parametrize("seed", range(2))
def test_kuhn_nears_equilibrium(seed):
    assert learn("kuhn", 200, seed)[0] < 0.012


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "iterations", "bound"),
    [
        ("leduc", 300, 0.3),
        ("matrix(preset=biased_rps)", 200, 0.01),
        ("openspiel:kuhn_poker", 60, 0.08),
    ],
)
def test_average_policy_nears_equilibrium(game, iterations, bound):
    episodes = 256 if game.startswith("openspiel") else 2048
    assert learn(game, iterations, episodes=episodes)[0] < bound


@pytest.mark.slow
def test_memory_stays_within_its_bound_and_learning_goes_on():
    exploitability, reports = learn("leduc", 150, memory=600)
    assert max(report.metrics["views"] for report in reports) <= 600
    assert exploitability < 1.2  # Uniform play has 2.37.


def test_player_learns_that_a_king_facing_a_bet_wins_two_chips():
    game, rng = load_game("kuhn"), np.random.default_rng(0)
    regret = Regret(Setup(game), RegretSettings())
    for at in range(150):
        regret.iterate(at / 150, rng, lambda _: False)
    seen = np.array([[0, 1, 0, 0, 1, 0, 1, 0, 0, 0, 0]], np.int8)
    asked = Decisions(seen, np.ones((1, 2), bool), np.array([1]), np.zeros((1, 0), np.float32))
    assert regret.freeze().values(asked) == pytest.approx([2], abs=0.15)
