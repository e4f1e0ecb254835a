"""A walled floor of square cells, on which one thing stands per cell and agents walk.

The int16 state begins with what stands on each cell. A cell's number is `y * WIDTH + x`, and the
floor runs from 1 to its size on both axes. The clock and each agent's cell follow, and from
GAME_STATE on the state is the game's own.
"""

import numpy as np

from envs.arrays import Array
from envs.compiled.chance import pick
from envs.compiled.moves import MOVE_X, MOVE_Y, STAY
from envs.jit import inline

WIDTH, MAX_AGENTS = 16, 8
CELLS, MAX_SIZE = WIDTH * WIDTH, WIDTH - 2
CLOCK, AGENTS, GAME_STATE = CELLS, CELLS + 1, CELLS + 1 + MAX_AGENTS
# What stands on a cell. A game numbers its own things from THING up.
EMPTY, AGENT, WALL, THING = range(4)
STRIDES = MOVE_Y * WIDTH + MOVE_X
UNREACHABLE = CELLS


@inline
def cell_at(x: int, y: int) -> int:
    return y * WIDTH + x


@inline
def coordinates(cell: int) -> tuple[int, int]:
    return cell % WIDTH, cell // WIDTH


@inline
def displacement(cell: int, other: int) -> tuple[int, int]:
    """Return where `other` is, seen from `cell`."""
    return other % WIDTH - cell % WIDTH, other // WIDTH - cell // WIDTH


@inline
def walking_distance(cell: int, other: int) -> int:
    """Return the moves between two cells, were nothing in the way."""
    dx, dy = displacement(cell, other)
    return abs(dx) + abs(dy)


@inline
def fence(state: Array, size: int) -> None:
    for at in range(size + 2):
        state[cell_at(at, 0)] = state[cell_at(at, size + 1)] = WALL
        state[cell_at(0, at)] = state[cell_at(size + 1, at)] = WALL


@inline
def place(state: Array, thing: int, first: int, last: int, chance: Array) -> int:
    """Put a thing on any empty cell of the rectangle with those corner cells; return the cell."""
    (left, bottom), (right, top) = coordinates(first), coordinates(last)
    empty = 0
    for y in range(bottom, top + 1):
        for x in range(left, right + 1):
            empty += state[cell_at(x, y)] == EMPTY
    rank = pick(chance, empty)
    for y in range(bottom, top + 1):
        for x in range(left, right + 1):
            rank -= state[cell_at(x, y)] == EMPTY
            if rank < 0:
                state[cell_at(x, y)] = thing
                return cell_at(x, y)
    raise ValueError("No cell is empty")


@inline
def draw_order(chance: Array, agents: int) -> int:
    """Draw the order in which agents move. Any two are equally likely to go before each other."""
    return pick(chance, 2 * agents)


@inline
def in_order(order: int, agents: int, position: int) -> int:
    """Return the agent at a position: the order goes round the seats one way or the other."""
    return (order + (position if order < agents else agents - position)) % agents


@inline
def walk(state: Array, agent: int, move: int) -> None:
    """Move an agent by one cell, if that cell is empty."""
    here = state[AGENTS + agent]
    ahead = here + STRIDES[move]
    there = ahead if state[ahead] == EMPTY else here
    state[here] = EMPTY
    state[there], state[AGENTS + agent] = AGENT, there


@inline
def in_sight(state: Array, cell: int, other: int) -> bool:
    """Whether the line between two cells' centres is clear of walls and things; agents are clear.

    A line through a corner is cut only if the cells on both sides of the corner are taken.
    """
    dx, dy = displacement(cell, other)
    across, along = (1 if dx > 0 else -1), (WIDTH if dy > 0 else -WIDTH)
    dx, dy = abs(dx), abs(dy)
    lead = dx - dy  # Positive while the line meets the next column before the next row.
    while cell != other:
        if lead == 0 and min(state[cell + across], state[cell + along]) >= WALL:
            return False
        sideways, onward = lead >= 0, lead <= 0
        cell += across * sideways + along * onward
        lead += 2 * (dx * onward - dy * sideways)
        if cell != other and state[cell] >= WALL:
            return False
    return True


@inline
def routes(state: Array, origin: int) -> tuple[Array, Array]:
    """Return the length and the first move of a shortest way over empty cells to every cell."""
    lengths, moves = np.empty(CELLS, np.int64), np.empty(CELLS, np.int64)
    for cell in range(CELLS):
        lengths[cell], moves[cell] = UNREACHABLE, STAY
    queue, done, queued = np.empty(CELLS, np.int64), 0, 1
    queue[0], lengths[origin] = origin, 0
    while done < queued:
        cell = queue[done]
        for move in range(1, len(STRIDES)):
            there = cell + STRIDES[move]
            if lengths[there] == UNREACHABLE:
                lengths[there], moves[there] = lengths[cell] + 1, moves[cell] if done else move
                queue[queued] = there
                queued += state[there] == EMPTY
        done += 1
    return lengths, moves
