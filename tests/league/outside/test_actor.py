import numpy as np
import pettingzoo
import pytest

import envs
import league
from envs.errors import UnsupportedError, UserError
from league.outside.actor import Actor
from marl.recordings import load_recording
from tests.envs.adapters.toy_envs import Scripted
from tests.league.networks import opinionated
from tests.tiny_games import Mixed


def actor_of(player, seed=0):
    return Actor(player.policy, player.game.spec, seed)


def play_turns(actor, env):
    actions = []
    env.reset()
    for _ in env.agent_iter():
        actions.append(actor.take_turn(env))
        env.step(actions[-1])
    return [action for action in actions if action is not None]


@pytest.mark.parametrize("memory", [{"recurrent": True}, {"stack": 2}])
def test_it_plays_pettingzoos_own_game_as_it_plays_the_twin(memory, tmp_path):
    player = opinionated("connect_four", greedy=True, **memory)
    league.match(player, episodes=2, record=tmp_path / "games")
    games, actor = load_recording(tmp_path / "games"), actor_of(player)
    env = pettingzoo.make("aec", "classic/connect_four-v3")
    for _ in range(2):  # An agent that is done forgets.
        assert play_turns(actor, env) == games.actions[games.episodes == 0].tolist()


def test_a_parallel_env_with_deaths_is_played_as_in_a_match(tmp_path):
    def game():
        return Scripted({"a": (3, "terminated"), "b": (12, "truncated")})

    player = opinionated(game, seed=3, greedy=True, stack=3)
    player.policy.network.ends[0].first[1:-1].mul_(50)  # What it remembers decides.
    league.match(player, episodes=2, record=tmp_path / "games")
    games, actor, env = load_recording(tmp_path / "games"), actor_of(player), game()
    wanted = games.actions[games.episodes == 0].tolist()
    assert len(set(wanted)) == 2
    for _ in range(2):
        (observations, infos), played = env.reset(), []
        actor.reset()
        while env.agents:
            actions = actor.act_all(env.agents, observations, infos)
            observations, _, _, _, infos = env.step(actions)
            played += actions.values()
        assert played == wanted


@pytest.mark.parametrize("make", [opinionated, lambda game: league.load_player("random", game)])
def test_actions_are_members_of_each_agents_space(make):
    actor, env = actor_of(make(Mixed)), Mixed()
    for seed in range(20):
        actions = actor.act_all(env.possible_agents, *env.reset(seed))
        assert all(env.action_space(name).contains(actions[name]) for name in env.agents)


def test_it_samples_its_probabilities_under_a_mask_in_the_info():
    player, env = opinionated("leduc"), envs.aec_env("leduc")
    env.reset(seed=0)
    seen, mask = env.last()[0]["observation"], env.last()[0]["action_mask"]
    actor = actor_of(player)
    drawn = [actor.act("player_0", seen, {"action_mask": mask}) for _ in range(1000)]
    wanted = player.probabilities(seen, mask, "player_0")
    assert np.bincount(drawn) / 1000 == pytest.approx(wanted, abs=0.05)
    assert 0 not in drawn


def test_mistakes_are_named():
    actor = actor_of(league.load_player("random", "kuhn"))
    with pytest.raises(UserError, match="Unknown agent 'dealer'"):
        actor.act("dealer", np.zeros(11))
    with pytest.raises(UserError, match="observation of player_0 does not fit"):
        actor.act("player_0", np.zeros(5))
    with pytest.raises(UserError, match="allows no action"):
        actor.act("player_0", {"observation": np.zeros(11), "action_mask": [0, 0]})
    with pytest.raises(UnsupportedError, match="reads its state"):
        actor_of(league.load_player("scripted", "pong"))
