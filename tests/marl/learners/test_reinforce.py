import numpy as np
import pytest

from marl.returns import OPEN
from tests import tiny_games as tiny
from tests.marl.learners.deep import CARTPOLE, learn, learner_for, score


class Generous(tiny.Tiny):
    """Every action pays about 20, which buries the difference of 1 in noise."""

    def pay(self, actions):
        return [20.0 + actions[0]]


def test_each_update_has_whole_episodes_and_counts_only_their_steps():
    rng = np.random.default_rng(0)
    with learner_for("reinforce", CARTPOLE, envs=5) as learner:
        for _ in range(2):
            experience, episodes, steps = learner.play(rng, lambda steps: False)
            assert len(episodes.returns) == 5
            assert np.ptp(episodes.returns) > 0
            assert steps == episodes.returns.sum() == len(experience.rewards)  # A step pays 1.
            assert (experience.following != OPEN).all()


def test_episodes_that_the_budget_interrupts_go_on_afterwards():
    rng = np.random.default_rng(0)
    with learner_for("reinforce", CARTPOLE, envs=5) as learner:
        first = learner.iterate(0, rng, lambda steps: steps >= 20)
        second = learner.iterate(0, rng, lambda steps: False)
    assert (first.steps, first.finished, second.finished) == (20, 0, 5)
    assert first.steps + second.steps == second.episodes.returns.sum()


@pytest.mark.slow
def test_pole_is_balanced_without_a_baseline_too():
    players = (
        learn("reinforce", CARTPOLE, 20_000, {"width": 128}, {"seed": seed}, baseline=False)
        for seed in range(4)
    )
    assert np.mean([score(player, CARTPOLE, 8) for player in players]) > 80  # Random: 22.


@pytest.mark.slow
def test_baseline_speeds_learning_where_returns_are_large():
    def mean_return(baseline):
        players = (
            learn("reinforce", Generous, 400, setup={"seed": seed}, envs=8, baseline=baseline)
            for seed in range(4)
        )
        return np.mean([score(player, Generous, 100) for player in players])

    assert mean_return(True) > mean_return(False) + 0.15
