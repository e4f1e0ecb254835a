import numpy as np
import pytest

import envs


@pytest.fixture
def batch():
    batch = envs.make_batch("kuhn", 2)
    batch.reset()
    return batch


@pytest.mark.parametrize(
    "actions",
    [[0, 1], [[0], [1]], [0.0, 1.0], np.array([0, 1], np.uint8), np.array([0, 9, 1])[::2]],
)
def test_whole_numbers_of_any_type_are_actions_and_a_lone_slots_axis_is_optional(batch, actions):
    assert batch.step(actions).observations[:, 0, 5:7].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 1, 0], r"shape \(2, 1\), not \(3,\)"),
        (0, "shape"),
        ([0.5, 1], "action numbers"),
        ([2**32, 1], "action numbers"),
    ],
)
def test_what_is_not_an_action_for_each_env_is_refused(batch, actions, message):
    with pytest.raises(envs.UserError, match=message):
        batch.step(actions)


@pytest.mark.parametrize(
    ("num_envs", "seed", "message"),
    [(0, 0, "num_envs must be from 1"), (10**9, 0, "num_envs"), (1, -1, "seed must be from 0")],
)
def test_sizes_and_seeds_out_of_range_are_refused(num_envs, seed, message):
    with pytest.raises(envs.UserError, match=message):
        envs.make_batch("kuhn", num_envs, seed)


def test_a_game_without_a_script_says_so(batch):
    with pytest.raises(envs.UnsupportedError, match="no scripted player"):
        batch.scripted_actions()


def test_a_snapshot_does_not_move_with_the_batch(batch):
    before = batch.snapshot()
    batch.step([1, 1])
    assert not np.array_equal(batch.snapshot(), before)
