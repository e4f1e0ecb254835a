import numpy as np
import pytest

import league
from marl.opponents import OneOpponent
from marl.policies.fixed import UniformPolicy
from tests.marl.tabular.toys import ArrayGame, game, trained

TASKS, PULLS = 400, 1000
WORTH = np.random.default_rng(0).normal(size=(TASKS, 10))


def earned_on_the_testbed(name, **options):
    """Each env is one task. Return the mean worth of the arms pulled, for each pull."""
    earned = []

    def pull(tasks, arms, rng):
        earned.append(WORTH[tasks, arms].mean())
        return tasks, rng.normal(WORTH[tasks, arms]), np.ones(TASKS, bool)

    trained(name, ArrayGame(TASKS, 10, np.arange, pull), TASKS * PULLS, envs=TASKS, **options)
    return np.array(earned)


@pytest.mark.slow
def test_the_ten_armed_testbed_has_its_known_order():
    greedy, rare, often = (
        earned_on_the_testbed("epsilon_greedy", exploration=epsilon) for epsilon in (0, 0.01, 0.1)
    )
    ucb, best = earned_on_the_testbed("ucb"), WORTH.max(axis=1).mean()
    assert greedy.mean() < rare.mean() < often.mean() < ucb.mean() < best
    assert greedy[-100:].mean() == pytest.approx(1.0, abs=0.1)
    assert often[-100:].mean() == pytest.approx(0.9 * best, abs=0.05)
    assert ucb[10] > ucb[12] > ucb[:10].max()  # The spike, once each arm has been tried.


def mix_of(learner, played):
    player = league.Player("bandit", learner.freeze(), played)
    return np.array([player.probabilities(np.eye(2)[at], agent=f"player_{at}") for at in (0, 1)])


@pytest.mark.slow
def test_regret_matching_finds_the_equilibrium_of_biased_rock_paper_scissors():
    played = game("matrix(preset=biased_rps)")
    mixes = mix_of(trained("regret_matching", played, 1_000_000), played)
    assert np.abs(mixes - np.array([1, 10, 5]) / 16).max() < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("name", ["epsilon_greedy", "ucb", "regret_matching"])
def test_a_bandit_learns_the_best_reply_in_each_seat(name):
    played = game("matrix(preset=biased_rps)")
    learner = trained(name, played, 20_000, OneOpponent(UniformPolicy()), envs=64, step_size=0.0)
    mixes = mix_of(learner, played)
    assert (mixes[:, 2] < 0.05).all()
    assert np.abs(learner.table["values"][1:].max(axis=1) - 0.25 / 3).max() < 0.02
