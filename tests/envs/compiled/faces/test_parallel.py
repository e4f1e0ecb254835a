import pytest
from pettingzoo.test import state_test
from pettingzoo.utils import turn_based_aec_to_parallel

import envs

ROCK_AND_PAPER = {"player_0": 0, "player_1": 1}


def test_an_episode_ends_with_final_observations_and_no_agents():
    env = envs.parallel_env("rps", rounds=3)
    env.reset(seed=0)
    for _ in range(3):
        seen, rewards, terminated, truncated, _ = env.step(ROCK_AND_PAPER)
    assert rewards == {"player_0": -1, "player_1": 1}
    assert (set(terminated.values()), set(truncated.values()), env.agents) == ({True}, {False}, [])
    assert seen["player_1"].tolist() == [0, 1, *[1, 0, 0, 0, 1, 0] * 2]
    with pytest.raises(envs.UserError, match="episode is over"):
        env.step(ROCK_AND_PAPER)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"player_0": 0}, "an action for each of"),
        (ROCK_AND_PAPER | {"player_2": 0}, "an action for each of"),
        ([0, 1], "takes a dict"),
        ({"player_0": 0, "player_1": 3}, "Illegal action 3 by player_1"),
    ],
)
def test_bad_actions_are_an_error_that_loses_nothing(actions, message):
    env = envs.parallel_env("rps")
    env.reset()
    with pytest.raises(envs.UserError, match=message):
        env.step(actions)
    assert env.step(ROCK_AND_PAPER)[1]["player_1"] == 1


def test_a_turn_based_game_is_refused_with_a_way_that_works():
    with pytest.raises(envs.UnsupportedError, match="turn_based_aec_to_parallel"):
        envs.parallel_env("kuhn")
    env = turn_based_aec_to_parallel(envs.aec_env("kuhn"))
    env.reset(seed=0)
    env.step({"player_0": 1, "player_1": 1})
    assert env.step({"player_0": 0, "player_1": 0})[1] == {"player_0": 1, "player_1": -1}


def test_passes_pettingzoos_state_test():
    state_test(envs.aec_env("rps", rounds=3), envs.parallel_env("rps", rounds=3))
