"""Tic-tac-toe. Cells count down each column in turn, as in PettingZoo."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import TERMINATED, Rules, write_bits
from envs.spec import Agent, GameSpec

CELLS = 9
FULL = (1 << CELLS) - 1
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
HAS_LINE = np.array([any(marks & line == line for line in LINES) for marks in range(FULL + 1)])
# The state. MARKS + p has a bit for each cell that player p holds.
TURN, MARKS = range(2)


def start(state: Array, chance: Array) -> None:
    """The empty board is all zeros."""


def turn(state: Array) -> int:
    return int(state[TURN])


def legal(state: Array, _: int, mask: Array) -> None:
    write_bits(mask, 0, CELLS, ~(state[MARKS] | state[MARKS + 1]))


def apply(state: Array, actions: Array, rewards: Array, _: Array) -> None:
    player = state[TURN] & 1
    marks = (state[MARKS + player] | 1 << actions[0]) & FULL
    state[MARKS + player] = marks
    won = np.int32(HAS_LINE[marks])
    rewards[player], rewards[1 - player] = won, -won
    over = won | (marks | state[MARKS + 1 - player] == FULL)
    state[TURN] = TERMINATED if over else 1 - player


def observe(state: Array, agent: int, observation: Array) -> None:
    write_bits(observation, 0, CELLS, (state[MARKS + agent], state[MARKS + 1 - agent]))


def tic_tac_toe() -> Rules:
    seen = spaces.Box(0, 1, (3, 3, 2), np.int8)
    names = "player_1", "player_2"
    spec = GameSpec(
        agents=tuple(Agent(name, name, seen, spaces.Discrete(CELLS)) for name in names),
        setting="adversarial",
        turn_based=True,
        perfect_information=True,
        win_or_lose=True,
        twins=("classic/tictactoe-v3",),
        summary="Three in a row",
    )
    return Rules(
        spec=spec,
        state_size=3,
        state_dtype=np.int16,
        start=start,
        turn=turn,
        legal=legal,
        apply=apply,
        observe=observe,
        painter="envs.painters.tic_tac_toe:TicTacToePainter",
    )
