"""Tiny envs that follow a script, so that a test can state exactly what a batch must report."""

import os
import re
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

CLOCK = spaces.Box(0, 100, (1,), np.float32)
TWO = spaces.Discrete(2)


class Scripted(ParallelEnv):
    """Agents see the step number. `ends` gives the step at which each one ends, and how."""

    metadata = {}  # noqa: RUF012

    def __init__(self, ends=None, joins=None, pay=None, info=None, on_step=None):
        self.ends = ends or {"a": (3, "terminated"), "b": (3, "terminated")}
        self.possible_agents, self.joins = list(self.ends), joins or {}
        self.pay = pay or (lambda env, agent, actions: 1.0)
        self.info = info or (lambda env, agent: {})
        self.on_step = on_step or (lambda env: None)

    def observation_space(self, agent):
        return CLOCK

    def action_space(self, agent):
        return TWO

    def observe(self, agent):
        return np.array([self.time], np.float32)

    def reset(self, seed=None, options=None):
        self.seed, self.time, self.rng = seed, 0, np.random.default_rng(seed)
        self.agents = [agent for agent in self.ends if agent not in self.joins]
        return self._each(self.observe), self._each(lambda agent: self.info(self, agent))

    def step(self, actions):
        assert list(actions) == self.agents
        self.time, self.actions = self.time + 1, actions
        self.on_step(self)
        self.agents += [agent for agent, time in self.joins.items() if time == self.time]
        how = self._each(lambda a: self.ends[a][1] if self.ends[a][0] == self.time else None)
        result = (
            self._each(self.observe),
            self._each(lambda agent: self.pay(self, agent, actions)),
            self._each(lambda agent: how[agent] in ("terminated", "both")),
            self._each(lambda agent: how[agent] in ("truncated", "both")),
        )
        self.agents = [agent for agent in self.agents if not how[agent]]
        return *result, self._each(lambda agent: self.info(self, agent))

    def _each(self, value):
        return {agent: value(agent) for agent in self.agents}


class Turns(AECEnv):
    """Each line of the script is a mover, the rewards that follow, and who then ends, and how."""

    metadata = {}  # noqa: RUF012

    def __init__(self, script):
        self.script, self.possible_agents = script, ["a", "b"]

    def observation_space(self, agent):
        return CLOCK

    def action_space(self, agent):
        return TWO

    def observe(self, agent):
        return np.array([self.time], np.float32)

    def reset(self, seed=None, options=None):
        self.agents, self.time = ["a", "b"], 0
        self.rewards, self._cumulative_rewards = {"a": 0, "b": 0}, {"a": 0, "b": 0}
        self.terminations, self.truncations = {"a": False, "b": False}, {"a": False, "b": False}
        self.infos, self.agent_selection = {"a": {}, "b": {}}, self.script[0][0]

    def step(self, action):
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        assert action is not None
        _, rewards, ends = self.script[self.time]
        self.rewards = dict.fromkeys(self.agents, 0) | rewards
        for agent, how in ends.items():
            self.terminations[agent] = how in ("terminated", "both")
            self.truncations[agent] = how in ("truncated", "both")
        self.time += 1
        self.agent_selection = self.script[self.time % len(self.script)][0]
        self._deads_step_first()


class Echo(gymnasium.Env):
    """Shows one observation for ever, and appends each action to `received`."""

    def __init__(self, observations=CLOCK, actions=TWO, shown=None, mask=None, received=None):
        self.observation_space, self.action_space = observations, actions
        self.shown = np.zeros(1, np.float32) if shown is None else shown
        self.info = {} if mask is None else {"action_mask": mask}
        self.received = [] if received is None else received

    def reset(self, seed=None, options=None):
        return self.shown, self.info

    def step(self, action):
        self.received.append(action)
        return self.shown, 0.0, True, False, self.info


def fragile(orders):
    """Return an env that, in a worker, does at step 2 what the file `orders` says."""
    parent = os.getpid()

    def obey(env):
        if env.time == 2 and os.getpid() != parent and Path(orders).exists():
            order = Path(orders).read_text()
            if order != "always die":
                Path(orders).unlink()
            if order == "hang":
                re.fullmatch(r"(a+)+b", "a" * 99)  # Never returns, and never lets go of the GIL.
            if order == "raise":
                raise KeyError("lost")
            os._exit(7)

    return lambda: Scripted(on_step=obey)
