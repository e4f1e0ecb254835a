"""PettingZoo games so small that each exposes one thing that a learner or network may lack."""

from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


class Tiny(ParallelEnv):
    """Subclasses give `deal`, `see(agent)` and `pay(actions)`; an episode is `length` steps."""

    metadata: ClassVar = {"render_modes": []}
    names, length, truncates = ("agent_0",), 1, False
    seen, acts = spaces.Box(0, 1, (1,)), spaces.Discrete(2)

    def __init__(self):
        self.possible_agents = list(self.names)

    def observation_space(self, agent):
        return self.seen

    def action_space(self, agent):
        return self.acts

    def deal(self):
        pass

    def see(self, agent):
        return np.ones(1, np.float32)

    def reset(self, seed=None, options=None):
        self.rng, self.time, self.agents = np.random.default_rng(seed), 0, list(self.names)
        self.deal()
        return {name: self.see(name) for name in self.names}, {name: {} for name in self.names}

    def step(self, actions):
        rewards = dict(zip(self.names, self.pay([actions[n] for n in self.names]), strict=True))
        self.time += 1
        over = self.time == self.length
        self.agents = [] if over else self.agents
        flags = [dict.fromkeys(self.names, over and cut == self.truncates) for cut in (False, True)]
        observations = {name: self.see(name) for name in self.names}
        return observations, rewards, *flags, {name: {} for name in self.names}


class Memory(Tiny):
    """A cue is shown once, and asked for two steps later. Without memory the best is 0.5."""

    length, seen = 3, spaces.Box(0, 1, (3,))

    def deal(self):
        self.cue = self.rng.integers(2)

    def see(self, agent):
        shown = self.time == 0
        return np.array([shown and self.cue, shown and not self.cue, self.time == 2], np.float32)

    def pay(self, actions):
        return [float(self.time == 2 and actions[0] == self.cue)]


class Roles(Tiny):
    """Two agents see the same and must each take its own action. Without a role the best is 0.5."""

    names = "left_0", "right_0"

    def pay(self, actions):
        return [(1 - actions[0] + actions[1]) / 2] * 2


class Pixels(Tiny):
    """Name the quarter of the picture that holds a bright square."""

    seen, acts = spaces.Box(0, 255, (32, 32, 3), np.uint8), spaces.Discrete(4)

    def deal(self):
        self.corner = self.rng.integers(2, size=2) * 16 + self.rng.integers(11, size=2)

    def see(self, agent):
        picture, (y, x) = np.zeros((32, 32, 3), np.uint8), self.corner
        picture[y : y + 5, x : x + 5] = 255
        return picture

    def pay(self, actions):
        return [float(actions[0] == self.corner // 16 @ (2, 1))]


class Aim(Tiny):
    """Name a number that is shown on another scale, far from zero."""

    seen, acts = spaces.Box(-np.inf, np.inf, (1,)), spaces.Box(10, 20, (1,))

    def deal(self):
        self.target = self.rng.uniform(11, 19)

    def see(self, agent):
        return np.array([5000 + 30 * self.target], np.float32)

    def pay(self, actions):
        return [-abs(float(actions[0][0]) - self.target)]


class Entities(Tiny):
    """Name the colour of the one marked entity, wherever it is listed."""

    seen = spaces.Box(0, 1, (6, 3))

    def deal(self):
        self.table = np.zeros((6, 3), np.float32)
        self.table[np.arange(6), self.rng.integers(2, size=6)] = 1
        self.marked = self.rng.integers(6)
        self.table[self.marked, 2] = 1

    def see(self, agent):
        return self.table

    def pay(self, actions):
        return [float(self.table[self.marked, actions[0]])]


class Mixed(Tiny):
    """Agents with different kinds of spaces, each to repeat what it sees."""

    names = "dials_0", "switches_0", "slider_0"
    nested = spaces.Dict(a=spaces.Discrete(2), b=spaces.Tuple([spaces.Box(0, 1, (5, 5, 1))]))
    table: ClassVar = {
        "dials_0": (nested, spaces.MultiDiscrete([2, 3])),
        "switches_0": (spaces.Discrete(2), spaces.MultiBinary(2)),
        "slider_0": (spaces.MultiBinary(1), spaces.Box(0, 1, (1,))),
    }

    def observation_space(self, agent):
        return self.table[agent][0]

    def action_space(self, agent):
        return self.table[agent][1]

    def deal(self):
        self.bit = int(self.rng.integers(2))

    def see(self, agent):
        if agent == "dials_0":
            return {"a": self.bit, "b": (np.zeros((5, 5, 1), np.float32),)}
        return self.bit if agent == "switches_0" else np.array([self.bit], np.int8)

    def pay(self, actions):
        dials, switches, slider = actions
        right = list(dials) == [self.bit, 2], list(switches) == [1, self.bit]
        return [*map(float, right), 1 - abs(float(slider[0]) - self.bit)]


class Shares(Tiny):
    """Each step the giver pays itself 3 or the other 1. The fairest split of four steps is 3, 3."""

    names, length, seen = ("giver_0", "taker_0"), 4, spaces.Discrete(5)

    def see(self, agent):
        return self.time

    def pay(self, actions):
        return [3.0, 0.0] if actions[0] == 0 else [0.0, 1.0]


class Crowd(Tiny):
    """Many agents share one reward, the sum of what each one's action is worth."""

    names, acts = tuple(f"agent_{at}" for at in range(12)), spaces.Discrete(4)

    def pay(self, actions):
        worth = sum((action - at) % 4 for at, action in enumerate(actions))
        return [worth / 36] * len(self.names)


class Secrets(Tiny):
    """Each must name a bit that only the other sees. Apart, the best is 0.5."""

    names, seen = ("agent_0", "agent_1"), spaces.Discrete(2)

    def deal(self):
        self.bits = self.rng.integers(2, size=2)

    def see(self, agent):
        return self.bits[self.names.index(agent)]

    def pay(self, actions):
        return [np.mean(actions == self.bits[::-1])] * 2
