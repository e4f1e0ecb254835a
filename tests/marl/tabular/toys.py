"""The textbook's small problems, and a loop that trains a learner outside a league."""

from contextlib import closing
from functools import cache

import gymnasium
import numpy as np
from gymnasium import spaces

from envs.batch import Batch, Step
from envs.loading import load_game
from envs.names import split_options
from envs.spec import Agent, GameSpec
from marl.learners import learner_class
from marl.learners.learner import Setup
from marl.tabular.mdp import Mdp

LAKE = "gymnasium:FrozenLake-v1"
CLIFF = "gymnasium:CliffWalking-v1"

game = cache(load_game)


@cache
def model(name):
    return Mdp.of(game(name))


def trained(name, played, steps, opponents=None, seed=0, **options):
    kind, rng, used = learner_class(name), np.random.default_rng(seed), 0
    settings = kind.resolved(kind.Settings(**options), played, False, steps // 40)
    with closing(kind(Setup(played, opponents, seed=seed, workers=0), settings)) as learner:
        while used < steps:
            used += learner.iterate(used / steps, rng, (steps - used).__le__).steps
    return learner


def path(name, policy, most=100):
    """The states that a policy's likeliest actions pass through, in Gymnasium's own env."""
    actions = model(name).probabilities(policy).argmax(axis=1)
    env = gymnasium.make(name.partition(":")[2])
    states, ended = [env.reset(seed=0)[0]], False
    while not ended and len(states) <= most:
        state, _, ended, _, _ = env.step(int(actions[states[-1]]))
        states.append(state)
    return states


class ArrayGame:
    """One agent in numbered states, stepped for all envs at once.

    `start(envs)` gives first states, and `move(states, actions, rng)` gives next states, rewards
    and terminations. An episode is truncated after `limit` steps.
    """

    compiled = True

    def __init__(self, states, actions, start, move, limit=np.inf):
        agent = Agent("agent", "agent", spaces.Discrete(states), spaces.Discrete(actions))
        self.spec = GameSpec((agent,), "cooperative", turn_based=False, name="toy")
        self.start, self.move, self.limit = start, move, limit

    def batch(self, num_envs, seed=0, **_):
        return ArrayBatch(self, num_envs, seed)


class ArrayBatch(Batch):
    def __init__(self, toy, num_envs, seed):
        super().__init__(toy.spec, num_envs, seed, restart=True)
        self.toy, self.rng = toy, np.random.default_rng(seed)
        self.now, self.one_hot = (
            Step.allocate(toy.spec, num_envs),
            np.eye(toy.spec.observation_size),
        )
        self.now.actors[:], self.now.masks[:], self.now.alive[:] = 0, True, True

    def reset(self):
        self.states, self.time = self.toy.start(self.num_envs), np.zeros(self.num_envs)
        self.now.observations[:, 0] = self.one_hot[self.states]
        return self.now

    def step(self, actions):
        now, self.time = self.now, self.time + 1
        after, now.rewards[:, 0], ended = self.toy.move(self.states, actions[:, 0], self.rng)
        now.done[:] = ended | (self.time >= self.toy.limit)
        now.terminated[:, 0], now.truncated[:, 0] = ended, now.done & ~ended
        now.final_observations[:, 0], self.time[now.done] = self.one_hot[after], 0
        self.states = np.where(now.done, self.toy.start(self.num_envs), after)
        now.observations[:, 0] = self.one_hot[self.states]
        return now

    def random_actions(self):
        return self.rng.integers(self.spec.mask_size, size=self.action_shape)


def random_walk(limit=np.inf):
    """Five states between two ends, of which the right pays 1. Their values are 1/6 to 5/6."""

    def move(states, actions, rng):
        after = states + 2 * actions - 1
        return after, after == 6, after % 6 == 0

    return ArrayGame(7, 2, lambda envs: np.full(envs, 3), move, limit)


def quick(name):
    """A toy-text env played straight from Gymnasium's table, many times faster than the env."""
    env_id, options = split_options(name)
    env = gymnasium.make(env_id.partition(":")[2], **options)
    core, limit = env.unwrapped, env.spec.max_episode_steps or np.inf
    longest = max(len(outcomes) for row in core.P.values() for outcomes in row.values())
    table = np.zeros((len(core.P), len(core.P[0]), longest, 4))
    for state, row in core.P.items():
        for action, outcomes in row.items():
            table[state, action, : len(outcomes)] = outcomes

    def move(states, actions, rng):
        listed = table[states, actions]
        drawn = (listed[:, :, 0].cumsum(axis=1) > rng.random((len(states), 1))).argmax(axis=1)
        _, after, rewards, ended = listed[np.arange(len(states)), drawn].T
        return after.astype(int), rewards, ended > 0

    first = core.initial_state_distrib.argmax()
    return ArrayGame(*table.shape[:2], lambda envs: np.full(envs, first), move, limit)
