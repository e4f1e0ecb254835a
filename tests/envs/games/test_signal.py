import numpy as np
import pytest

import envs
from tests.envs.games.originals import tree_of, uniform_play

pytestmark = pytest.mark.slow


def test_babbling_is_stable_and_earns_only_luck():
    tree = tree_of("signal")
    result = uniform_play(tree)
    assert np.bincount(tree.set_agents).tolist() == [4, 5]
    assert result.returns == pytest.approx([1 / 4, 1 / 4])
    assert result.nash_conv == pytest.approx(0, abs=1e-12)


def test_any_shared_code_wins_every_time():
    code, meanings = np.array([3, 0, 4, 1]), np.array([1, 3, 0, 0, 2])
    batch = envs.make_batch("signal", 100)
    step = batch.step(code[batch.reset().observations.argmax(axis=2)])
    assert not step.rewards.any()
    assert (batch.step(meanings[step.observations.argmax(axis=2)]).rewards == 1).all()


def test_the_listener_sees_the_symbol_and_nothing_of_the_target():
    batch = envs.make_batch("signal", 100)
    batch.reset()
    assert not any(batch.observe(env, 1).any() for env in range(100))
    step = batch.step(np.full(100, 2))
    assert (step.observations == [0, 0, 1, 0, 0]).all()
    assert (step.masks == [True, True, True, True, False]).all()


def test_scripted_players_understand_each_other():
    batch = envs.make_batch("signal", 100)
    batch.reset()
    batch.step(batch.scripted_actions())
    assert (batch.step(batch.scripted_actions()).rewards == 1).all()
