import copy
import pickle
import subprocess
import sys

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test

import envs
from tests.envs.compiled.toys import CUT_SHORT, toy


def started(game, seed=0, **options):
    env = envs.aec_env(game, **options)
    env.reset(seed=seed)
    return env


def deals(env, count=30):
    return [env.reset() or env.state().tolist() for _ in range(count)]


def test_rewards_add_up_while_an_agent_waits():
    env, seen = started(toy()), []
    for agent in env.agent_iter():
        _, reward, terminated, _, _ = env.last()
        seen.append((agent, reward, terminated))
        env.step(None if terminated else 0)
    waiting = [("player_0", 0, False), ("player_1", -1, False), ("player_0", 1 + 2, False)]
    assert seen == [*waiting, ("player_1", -2 - 3, True), ("player_0", 3, True)]


def test_truncation_is_not_termination_and_shows_the_final_observation():
    env = started(toy())
    env.step(0)
    env.step(CUT_SHORT)
    seen, _, terminated, truncated, _ = env.last()
    assert (terminated, truncated, seen["observation"][0]) == (False, True, 2)


def test_only_the_agent_to_move_has_legal_actions():
    env = started(toy())
    assert env.observe("player_0")["action_mask"].tolist() == [1, 1, 0]
    assert env.observe("player_1")["action_mask"].tolist() == [0, 0, 0]


def test_an_observation_is_not_overwritten_by_later_steps():
    env = started(toy())
    seen = env.last()[0]
    kept = copy.deepcopy(seen)
    env.step(0)
    np.testing.assert_equal(seen, kept)


def test_a_simultaneous_game_does_not_leak_the_first_movers_action():
    shown = []
    for action in range(3):
        env = started("rps", rounds=3)
        env.step(action)
        shown.append((env.last(), env.state(), env.rewards))
        env.step(0)
        assert env.rewards["player_0"] == [0, 1, -1][action]
    np.testing.assert_equal(shown[1:], shown[:-1])


@pytest.mark.parametrize("action", [CUT_SHORT, 3, -1, 0.5, None, "0", [0]])
def test_an_illegal_action_is_an_error_that_loses_nothing(action):
    env = started(toy())
    with pytest.raises(envs.UserError, match=r"Illegal action .* by player_0.*\[0, 1\]"):
        env.step(action)
    env.step(np.array(1))
    assert env.last()[1] == -1


@pytest.mark.parametrize(
    "use", [lambda env: env.step(0), lambda env: env.last(), lambda env: env.state()]
)
def test_use_before_reset_is_an_error(use):
    with pytest.raises(envs.UserError, match=r"has not started: call reset\(\)"):
        use(envs.aec_env("kuhn"))


def test_a_step_after_the_last_agent_has_left_is_an_error():
    env = started("kuhn")
    for action in 0, 0, None, None:
        env.step(action)
    with pytest.raises(envs.UserError, match="episode is over"):
        env.step(0)


def test_a_seed_fixes_all_later_episodes_and_no_seed_fixes_none():
    assert deals(started("kuhn", 5)) == deals(started("kuhn", 5)) != deals(started("kuhn", 6))
    assert deals(envs.aec_env("kuhn")) != deals(envs.aec_env("kuhn"))


def test_a_negative_seed_is_refused():
    with pytest.raises(envs.UserError, match="seed must be from 0"):
        started("kuhn", -1)


def test_agents_and_envs_do_not_share_a_space():
    first, second = envs.aec_env("kuhn"), envs.aec_env("kuhn")
    held = [env.action_space(agent) for env in (first, second) for agent in env.possible_agents]
    assert len({id(space) for space in held}) == 4


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_in_mid_episode_plays_on_by_itself(clone):
    env = started("kuhn")
    env.step(1)
    other = clone(env)
    other.step(0)
    env.step(1)
    assert (other.rewards["player_0"], abs(env.rewards["player_0"])) == (1, 2)
    assert deals(other) == deals(env)


def test_state_joins_every_agents_observation():
    env = started("kuhn")
    parts = [env.observe(agent)["observation"] for agent in env.agents]
    assert np.array_equal(env.state(), np.concatenate(parts))
    assert env.state_space.contains(env.state())


@pytest.mark.slow
def test_a_registered_env_takes_options_and_passes_the_api_test():
    env = pettingzoo.make("aec", "league/kuhn", players=3)
    assert env.max_num_agents == 3
    api_test(env)


@pytest.mark.slow
def test_frames_follow_the_game():
    env = started("tic_tac_toe", render_mode="rgb_array")
    empty = env.render()
    env.step(4)
    assert empty.shape[2] == 3
    assert not np.array_equal(env.render(), empty)


def test_a_mistyped_render_mode_names_the_right_one():
    with pytest.raises(envs.UserError, match="Did you mean 'rgb_array'"):
        envs.aec_env("kuhn", "rgbarray")


@pytest.mark.slow
def test_a_game_that_is_not_compiled_is_pointed_elsewhere():
    with pytest.raises(envs.UnsupportedError, match=r"not a compiled game.*pettingzoo\.make"):
        envs.aec_env("classic/tictactoe-v3")


@pytest.mark.slow
def test_importing_envs_registers_games_without_loading_heavy_libraries():
    script = (
        "import envs, pettingzoo, sys; assert 'league/leduc' in pettingzoo.aec_registry; "
        "sys.exit(', '.join({'numba', 'pygame', 'torch'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
