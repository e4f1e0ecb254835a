"""A game with chance, whose values are known in closed form."""

import numpy as np
from gymnasium import spaces

import envs
from envs.compiled import TERMINATED, Rules, flip, pick

TURN, LUCKY, TOSSED = range(3)
SAFE, TOSS, WINNING = range(3)
SAFE_VALUE = 0.2
TOSS_VALUES = np.array([-0.4, 0.6])
"""By whether the coin is lucky."""


def start(state, chance):
    state[LUCKY] = pick(chance, 2)


def turn(state):
    return state[TURN]


def legal(state, agent, mask):
    mask[SAFE], mask[TOSS], mask[WINNING] = True, True, state[TOSSED]


def apply(state, actions, rewards, chance):
    mover = state[TURN]
    if state[TOSSED]:
        rewards[mover] = 1 if actions[0] == WINNING else -1
    elif actions[0] == SAFE:
        rewards[mover] = SAFE_VALUE
    else:
        state[TOSSED], state[TURN] = 1, 0 if flip(chance, 0.8 if state[LUCKY] else 0.3) else 1
        return
    rewards[1 - mover], state[TURN] = -rewards[mover], TERMINATED


def observe(state, agent, observation):
    observation[0], observation[1] = state[LUCKY], state[TOSSED]


def gamble():
    """The first agent takes a sure 0.2, or tosses a coin for who may make the winning move."""
    seen, acts = spaces.Box(0, 1, (2,), np.int8), spaces.Discrete(3)
    agents = tuple(envs.Agent(name, name, seen, acts) for name in ("first", "second"))
    spec = envs.GameSpec(agents, "adversarial", turn_based=True, perfect_information=True)
    parts = {"start": start, "turn": turn, "legal": legal, "apply": apply, "observe": observe}
    return Rules(spec=spec, state_size=3, **parts)
