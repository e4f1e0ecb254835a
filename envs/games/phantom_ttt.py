"""Phantom tic-tac-toe: a player finds the other's marks only by trying their cells.

Cells count along each row in turn, as in OpenSpiel.
"""

import numpy as np
from gymnasium import spaces

from envs.arrays import Array
from envs.compiled import TERMINATED, Rules, write_bits
from envs.games.tic_tac_toe import CELLS, FULL, HAS_LINE
from envs.names import join_options
from envs.spec import Agent, GameSpec

# The state. MARKS + p has a bit for each cell that player p holds, and TRIED + p for each that it
# has tried. Its tries number TRIES + p, and are listed in order from HISTORY + p * CELLS.
TURN, MARKS, TRIED, TRIES, HISTORY = 0, 1, 3, 5, 7


def start(state: Array, chance: Array) -> None:
    """The empty board is all zeros."""


def turn(state: Array) -> int:
    return int(state[TURN])


def legal(state: Array, agent: int, mask: Array) -> None:
    write_bits(mask, 0, CELLS, ~state[TRIED + agent])


def observe(state: Array, agent: int, observation: Array) -> None:
    """Three planes (untried, player 1's marks, player 0's), then the agent's tries in order."""
    tried = state[TRIED + agent]
    write_bits(observation, 0, CELLS, ~tried)
    write_bits(observation, CELLS, CELLS, tried & state[MARKS + 1])
    write_bits(observation, 2 * CELLS, CELLS, tried & state[MARKS])
    for nth in range(state[TRIES + agent]):
        observation[(3 + nth) * CELLS + state[HISTORY + agent * CELLS + nth]] = 1


def phantom_ttt(abrupt: bool = False) -> Rules:
    """A player who hits a taken cell tries again, or with `abrupt` loses the turn."""

    def apply(state: Array, actions: Array, rewards: Array, _: Array) -> None:
        player, cell = state[TURN], actions[0]
        state[HISTORY + player * CELLS + state[TRIES + player]] = cell
        state[TRIES + player] += 1
        state[TRIED + player] |= 1 << cell
        others = state[MARKS + 1 - player]
        if others >> cell & 1:
            state[TURN] = 1 - player if abrupt else player
            return
        state[MARKS + player] |= 1 << cell
        marks = state[MARKS + player]
        won = np.int32(HAS_LINE[marks])
        rewards[player], rewards[1 - player] = won, -won
        state[TURN] = TERMINATED if won | (marks | others == FULL) else 1 - player

    seen = spaces.Box(0, 1, ((3 + CELLS) * CELLS,), np.int8)
    names = "player_0", "player_1"
    spec = GameSpec(
        agents=tuple(Agent(name, name, seen, spaces.Discrete(CELLS)) for name in names),
        setting="adversarial",
        turn_based=True,
        perfect_recall=True,
        win_or_lose=True,
        twins=(join_options("openspiel:phantom_ttt", {"gameversion": "abrupt"} if abrupt else {}),),
        summary="Three in a row, without seeing the other's marks",
    )
    return Rules(
        spec=spec,
        state_size=HISTORY + 2 * CELLS,
        state_dtype=np.int16,
        start=start,
        turn=turn,
        legal=legal,
        apply=apply,
        observe=observe,
        painter="envs.painters.phantom_ttt:PhantomTttPainter",
    )
