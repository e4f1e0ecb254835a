"""Connect four, on six rows of seven columns. Row 0 is the top, as in PettingZoo."""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import TERMINATED, Rules, rule, write_bits
from envs.spec import Agent, GameSpec

ROWS, COLUMNS = 6, 7
CELLS = ROWS * COLUMNS
FULL = (1 << CELLS) - 1
FIRST_COLUMN = sum(1 << row * COLUMNS for row in range(ROWS))
LEFT_FOUR, RIGHT_FOUR = FIRST_COLUMN * 0b0001111, FIRST_COLUMN * 0b1111000
# The state. DISCS + p has bit row * COLUMNS + column set for each disc of player p.
TURN, DISCS = range(2)


def start(state: Array, chance: Array) -> None:
    """The empty board is all zeros."""


def turn(state: Array) -> int:
    return int(state[TURN])


def legal(state: Array, _: int, mask: Array) -> None:
    write_bits(mask, 0, COLUMNS, ~(state[DISCS] | state[DISCS + 1]))


@rule
def _runs(discs: int, stride: int) -> int:
    """The cells that begin four discs, each `stride` cells after the last."""
    pairs = discs & discs >> stride
    return pairs & pairs >> 2 * stride


@rule
def _has_four(discs: int) -> bool:
    # A line begins only where it cannot run off the side of the board.
    rightward = (_runs(discs, 1) | _runs(discs, COLUMNS + 1)) & LEFT_FOUR
    return (rightward | _runs(discs, COLUMNS - 1) & RIGHT_FOUR | _runs(discs, COLUMNS)) != 0


def apply(state: Array, actions: Array, rewards: Array, _: Array) -> None:
    player, filled = state[TURN] & 1, state[DISCS] | state[DISCS + 1]
    floor = ~FULL
    landings = (filled | floor) >> COLUMNS & ~filled
    disc = landings & FIRST_COLUMN << actions[0]
    discs = state[DISCS + player] | disc
    state[DISCS + player] = discs
    won = np.int32(_has_four(discs))
    rewards[player], rewards[1 - player] = won, -won
    state[TURN] = TERMINATED if won | (filled | disc == FULL) else 1 - player


def observe(state: Array, agent: int, observation: Array) -> None:
    write_bits(observation, 0, CELLS, (state[DISCS + agent], state[DISCS + 1 - agent]))


def connect_four() -> Rules:
    seen = spaces.Box(0, 1, (ROWS, COLUMNS, 2), np.int8)
    names = "player_0", "player_1"
    spec = GameSpec(
        agents=tuple(Agent(name, name, seen, spaces.Discrete(COLUMNS)) for name in names),
        setting="adversarial",
        turn_based=True,
        perfect_information=True,
        win_or_lose=True,
        twins=("classic/connect_four-v3",),
        summary="Drop discs to make four in a row",
    )
    return Rules(
        spec=spec,
        state_size=DISCS + 2,
        state_dtype=np.int64,
        start=start,
        turn=turn,
        legal=legal,
        apply=apply,
        observe=observe,
        painter="envs.painters.connect_four:ConnectFourPainter",
    )
