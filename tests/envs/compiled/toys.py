"""A tiny game whose every part a test can replace."""

from dataclasses import replace

import numpy as np
from gymnasium import spaces

import envs
from envs.compiled import TERMINATED, TRUNCATED, Rules, pick

MOVES, SECRET, FIRST, LAST = range(4)
CUT_SHORT = 2
SEEN, ACTS = spaces.Box(0, 3, (3,), np.int8), spaces.Discrete(3)


def start(state, chance):
    state[SECRET] = pick(chance, 2)


def turn(state):
    if state[LAST] == CUT_SHORT:
        return TRUNCATED
    return TERMINATED if state[MOVES] == 3 else state[MOVES] % 2


def legal(state, agent, mask):
    mask[0], mask[1], mask[CUT_SHORT] = True, True, agent == 1


def apply(state, actions, rewards, chance):
    if state[MOVES] == 0:
        state[FIRST] = actions[0]
    state[MOVES] += 1
    state[LAST] = actions[0]
    rewards[0], rewards[1] = state[MOVES], -state[MOVES]


def observe(state, agent, observation):
    observation[0], observation[1] = state[MOVES], agent
    observation[2] = state[SECRET] if agent == 0 else 0


def agents(seen=SEEN, acts=ACTS):
    return tuple(envs.Agent(f"player_{seat}", "player", seen, acts) for seat in range(2))


def toy(traits=(), **parts):
    """Return a factory of a game of three moves, in which move n pays player 0 n from player 1.

    Only player 0 sees the secret, and only player 1 can cut the episode short.
    """
    spec = replace(envs.GameSpec(agents(), "adversarial", turn_based=True), **dict(traits))
    usual = {"start": start, "turn": turn, "legal": legal, "apply": apply, "observe": observe}

    def make():
        return Rules(**{"spec": spec, "state_size": 4, **usual, **parts})

    return make


def apply_out_of_bounds(state, actions, rewards, chance):
    state[MOVES] += 1
    state[LAST + actions[0]] = 0


def stuck_second_player(state, agent, mask):
    mask[0] = agent == 0
