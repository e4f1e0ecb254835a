import numpy as np
import pytest

import envs
from envs.adapters.openspiel_batch import SearchableBatch


@pytest.mark.parametrize("workers", [0, pytest.param(2, marks=pytest.mark.slow)])
def test_positions_follow_play_through_chance_restarts_and_resets(workers):
    plan, episodes = envs.load_game("openspiel:pig(winscore=20)").plan, 0
    with SearchableBatch(plan, 4, workers) as batch:
        for moment in range(200):
            step = batch.step(batch.random_actions()) if moment % 120 else batch.reset()
            episodes += step.done.sum()
            if moment % 7 == 0:
                _, states = batch.positions(np.array([3, 0]))
                seen = [state.observation_tensor() for state in states]
                assert np.array_equal(seen, step.observations[[3, 0], 0])
    assert episodes > 8
