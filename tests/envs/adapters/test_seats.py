import importlib
from itertools import pairwise

import numpy as np
import pytest

from envs import NOBODY, GameError, UserError, load_game
from tests.envs.adapters.play import one_env, random_play
from tests.envs.adapters.toy_envs import Scripted


def unlisted(**options):
    env = Scripted(**options)
    del env.possible_agents
    return env


def relay():
    ends = {"a": (2, "terminated"), "b": (4, "truncated"), "c": (4, "truncated")}
    return unlisted(ends=ends, joins={"b": 2, "c": 3})


def test_agents_that_are_always_there_keep_their_names_without_a_list():
    assert load_game(unlisted).spec.agent_names == ("a", "b")


def test_a_newcomer_takes_the_first_seat_that_was_free_before_the_step():
    played = one_env(load_game(relay, max_agents=2), 4)
    assert played.alive[1:4].tolist() == [[True, False], [False, True], [True, True]]
    assert np.argwhere(played.terminated).tolist() == [[2, 0]]
    assert played.truncated[4].all()


def test_too_few_seats_names_the_option():
    with pytest.raises(GameError, match=r"b joined, but all 1 seats are taken.*max_agents"):
        one_env(load_game(relay, max_agents=1), 2)


def test_max_agents_is_refused_where_agents_are_listed():
    with pytest.raises(UserError, match="without possible_agents"):
        load_game(Scripted, max_agents=4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "factory"),
    [
        ("env_v0", "env"),
        ("env_action_mask_info_v0", "env"),
        ("env_cust_agentid_v0", "env"),
        ("parallel_v0", "parallel_env"),
        ("parallel_cust_agentid_v0", "parallel_env"),
    ],
)
def test_pettingzoos_generated_agents_come_and_go(module, factory):
    source = importlib.import_module(f"pettingzoo.test.example_envs.generated_agents_{module}")
    game = load_game(getattr(source, factory))
    with game.batch(2, workers=0) as batch:
        steps = random_play(batch, 1500 if game.spec.turn_based else 250)
    assert any(step.terminated.any() for step in steps)
    assert max(step.alive.sum(axis=1).max() for step in steps) > steps[0].alive.sum(axis=1).max()
    for before, after in pairwise(steps):
        ended = after.terminated | after.truncated
        assert not (ended & ~before.alive).any()
        assert not (before.alive & ~after.alive & ~ended).any()
        envs, slots = np.nonzero(after.actors != NOBODY)
        assert after.alive[envs, after.actors[envs, slots]].all()
