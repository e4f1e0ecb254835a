"""One step of many envs, compiled once for each game with its rules and sizes folded in.

Envs go through each phase in blocks that fit the processor's first cache. Compared with taking
each env through all phases, arrays are cleared in bulk, and the end of an episode, which no
processor can predict, is not a branch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from envs.arrays import Array, Ints
from envs.batch import NOBODY, Step
from envs.compiled.rules import TERMINATED, TRUNCATED
from envs.jit import inline, kernel
from envs.memory_views import row

RESET, STEP, STEP_AND_RESTART = range(3)
# What a kernel returns, unless it is the number of a slot with an illegal action.
FINE, CRASHED, NO_SUCH_AGENT, OVER_AT_START = -1, -2, -3, -4
IDLE = -(2**31)  # The turn of an env that was not being played.
BLOCK_BYTES, MAX_BLOCK = 16_384, 256

Advance = Callable[[int, int, int, Array, Array, Ints, Step], int]


@inline
def _fill(array: Array, value: Any) -> None:
    for at in range(len(array)):
        array[at] = value


@inline
def _clear_rows(array: Array, first: int, count: int, size: int) -> None:
    _fill(row(row(array, first, size), 0, count * size), 0)


@kernel
def first_illegal(first: int, last: int, moves: Ints, step: Step) -> int:
    """Return the first slot of these envs whose actor's move is illegal, or FINE."""
    _, slots, size = step.masks.shape
    for at in range(first * slots, last * slots):
        move = np.uint32(row(moves, at, 1)[0])
        if not (move < size and row(step.masks, at, size)[move]):  # noqa: SIM102
            if row(step.actors, at, 1)[0] != NOBODY:
                return at
    return FINE


def advance_kernel(game: Any) -> Advance:
    """Return a kernel that resets or steps the envs from `first` up to `last`."""
    agents, slots, turn_based = game.agents, game.slots, game.turn_based
    state_size, size, mask_size = game.state_size, game.observation_size, game.mask_size
    block = min(max(BLOCK_BYTES // (game.observation_bytes * slots), 1), MAX_BLOCK)

    def advance(
        first: int, last: int, mode: int, states: Array, chances: Array, moves: Ints, step: Step
    ) -> int:
        # A part of a threaded batch was checked before any part moved.
        if mode != RESET and last - first == len(states):
            illegal = first_illegal(first, last, moves, step)
            if illegal != FINE:
                return illegal
        scratch, chance_size = np.empty(2 * block, np.int32), chances.shape[1]
        for base in range(first, last, block):
            # Within the loop, since Numba frees `scratch` after the last line that names it.
            turns, ended = row(scratch, 0, block), row(scratch, 1, block)
            count = min(block, last - base)

            # Play the moves.
            _clear_rows(step.rewards, base, count, agents)
            for at in range(count):
                env, turn = base + at, IDLE
                state = row(states, env, state_size)
                if mode != RESET and row(step.actors, env, slots)[0] != NOBODY:
                    rewards, chance = row(step.rewards, env, agents), row(chances, env, chance_size)
                    game.apply(state, row(moves, env, slots), rewards, chance)
                    turn = game.turn(state)
                    if not 0 <= turn - TRUNCATED < agents - TRUNCATED:
                        return NO_SUCH_AGENT
                    if turn == TRUNCATED:
                        _clear_rows(step.final_observations, env * agents, agents, size)
                        for agent in range(agents):
                            final = row(step.final_observations, env * agents + agent, size)
                            game.observe(state, agent, final)
                turns[at] = turn

            # Report the endings, and list the envs that are not in play.
            endings = 0
            for at in range(count):
                env, turn = base + at, turns[at]
                row(step.done, env, 1)[0] = (turn == TERMINATED) | (turn == TRUNCATED)
                _fill(row(step.terminated, env, agents), turn == TERMINATED)
                _fill(row(step.truncated, env, agents), turn == TRUNCATED)
                row(ended, endings, 1)[0] = at
                endings += turn < 0

            # Begin new episodes in them.
            for nth in range(0 if mode == STEP else endings):
                at = ended[nth]
                state = row(states, base + at, state_size)
                _fill(state, 0)
                game.start(state, row(chances, base + at, chance_size))
                turn = game.turn(state)
                if not 0 <= turn < agents:
                    return OVER_AT_START if TRUNCATED <= turn < 0 else NO_SUCH_AGENT
                row(turns, at, 1)[0] = turn

            # Show each actor its position.
            _clear_rows(step.observations, base * slots, count * slots, size)
            _clear_rows(step.masks, base * slots, count * slots, mask_size)
            for at in range(count):
                env, turn = base + at, turns[at]
                state = row(states, env, state_size)
                _fill(row(step.alive, env, agents), turn >= 0)
                for slot in range(slots):
                    agent = int(np.int64(turn)) if turn_based else slot
                    place = env * slots + slot
                    row(step.actors, place, 1)[0] = agent if turn >= 0 else NOBODY
                    if turn >= 0:
                        game.observe(state, agent, row(step.observations, place, size))
                        game.legal(state, agent, row(step.masks, place, mask_size))
        return FINE

    return kernel(advance)
