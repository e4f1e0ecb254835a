"""The loops over envs, compiled once for each game with its rules and sizes folded in.

Calling the rules through function pointers would need only one copy of these loops, but the
compiler could then neither inline the rules nor unroll loops over their small arrays.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from envs.arrays import Array, Ints
from envs.batch import NOBODY, Step
from envs.compiled.chance import pick
from envs.compiled.rules import TERMINATED, TRUNCATED, Rules
from envs.jit import Constants, inline, kernel, prange, threaded_kernel
from envs.memory_views import row

RESET, STEP, STEP_AND_RESTART = range(3)
FINE, CRASHED = -1, -2


@inline
def _fill(array: Array, value: Any) -> None:
    for at in range(len(array)):
        array[at] = value


class Kernels:
    """Each kernel works on the envs from `first` up to `last`."""

    def __init__(self, rules: Rules) -> None:
        spec = rules.spec
        choices = np.array([agent.choices[0] for agent in spec.agents])

        def all_legal(_: Array, agent: int, mask: Array) -> None:
            for action in range(len(mask)):
                mask[action] = action < choices[agent]

        self._game: Any = Constants(
            start=inline(rules.start),
            turn=inline(rules.turn),
            legal=inline(rules.legal or all_legal),
            apply=inline(rules.apply),
            observe=inline(rules.observe),
            scripted=rules.scripted and inline(rules.scripted),
            state_size=rules.state_size,
            agents=len(spec.agents),
            slots=spec.slots,
            turn_based=spec.turn_based,
            observation_size=spec.observation_size,
            mask_size=spec.mask_size,
        )

    @cached_property
    def advance(self) -> Callable[[int, int, int, Array, Array, Ints, Step], int]:
        """Resets or steps envs. Returns FINE, or the first slot with an illegal action."""
        game: Any = Constants(**vars(self._game), first_illegal=self._first_illegal)

        def advance(
            first: int, last: int, mode: int, states: Array, chances: Array, moves: Ints, step: Step
        ) -> int:
            # A part of a threaded batch was checked before any part moved.
            if mode != RESET and last - first == len(states):
                illegal: int = game.first_illegal(first, last, mode, moves, step)
                if illegal != FINE:
                    return illegal
            agents, slots, size = game.agents, game.slots, game.observation_size
            for env in range(first, last):
                state, chance = (
                    row(states, env, game.state_size),
                    row(chances, env, chances.shape[1]),
                )
                rewards, actors = row(step.rewards, env, agents), row(step.actors, env, slots)
                _fill(rewards, 0)
                playing = mode != RESET and actors[0] != NOBODY
                turn = TERMINATED
                if playing:
                    game.apply(state, row(moves, env, slots), rewards, chance)
                    turn = game.turn(state)
                row(step.done, env, 1)[0] = playing & (turn < 0)
                _fill(row(step.terminated, env, agents), playing & (turn == TERMINATED))
                _fill(row(step.truncated, env, agents), turn == TRUNCATED)
                if turn == TRUNCATED:
                    for agent in range(agents):
                        final = row(step.final_observations, env * agents + agent, size)
                        _fill(final, 0)
                        game.observe(state, agent, final)
                if turn < 0 and mode != STEP:
                    _fill(state, 0)
                    game.start(state, chance)
                    turn = game.turn(state)
                if turn >= agents or turn < TRUNCATED:
                    raise ValueError("turn() returned a number that is no agent's")
                _fill(row(step.alive, env, agents), turn >= 0)
                for slot in range(slots):
                    agent = turn if game.turn_based else slot
                    observation = row(step.observations, env * slots + slot, size)
                    mask = row(step.masks, env * slots + slot, game.mask_size)
                    _fill(observation, 0)
                    _fill(mask, False)
                    actors[slot] = agent if turn >= 0 else NOBODY
                    if turn >= 0:
                        game.observe(state, agent, observation)
                        game.legal(state, agent, mask)
            return FINE

        return kernel(advance)

    @cached_property
    def advance_threaded(self) -> Callable[[int, int, Array, Array, Ints, Step], int]:
        """`advance` on every env, in `parts` threads. Returns CRASHED if the rules raised."""
        game: Any = Constants(advance=self.advance, first_illegal=self._first_illegal)

        def advance_threaded(
            parts: int, mode: int, states: Array, chances: Array, moves: Ints, step: Step
        ) -> int:
            envs, results = len(states), np.empty(parts, np.int64)
            if mode != RESET:
                for part in prange(parts):
                    first, last = envs * np.int64(part) // parts, envs * np.int64(part + 1) // parts
                    results[part] = game.first_illegal(first, last, mode, moves, step)
                for part in range(parts):
                    if results[part] != FINE:
                        return int(results[part])
            for part in range(parts):
                results[part] = CRASHED  # A thread that raises stops without a word.
            for part in prange(parts):
                first, last = envs * np.int64(part) // parts, envs * np.int64(part + 1) // parts
                results[part] = game.advance(first, last, mode, states, chances, moves, step)
            for part in range(parts):
                if results[part] != FINE:
                    return CRASHED
            return FINE

        return threaded_kernel(advance_threaded)

    @cached_property
    def _first_illegal(self) -> Callable[[int, int, int, Ints, Step], int]:
        game = self._game

        def first_illegal(first: int, last: int, mode: int, moves: Ints, step: Step) -> int:
            for at in range(first * game.slots, last * game.slots):
                move, mask = row(moves, at, 1)[0], row(step.masks, at, game.mask_size)
                if not (0 <= move < game.mask_size and mask[move]):  # noqa: SIM102
                    if mode != STEP or row(step.actors, at, 1)[0] != NOBODY:
                        return at
            return FINE

        return inline(first_illegal)

    @cached_property
    def sample(self) -> Callable[[int, int, Array, Array, Ints], None]:
        """Draws a uniformly random legal action for each slot."""
        game: Any = Constants(slots=self._game.slots, mask_size=self._game.mask_size)

        def sample(first: int, last: int, masks: Array, chances: Array, moves: Ints) -> None:
            for at in range(first * game.slots, last * game.slots):
                mask = row(masks, at, game.mask_size)
                count = 0
                for action in range(game.mask_size):
                    count += mask[action]
                rank = pick(row(chances, at, 1), count)
                move = passed = 0
                for action in range(game.mask_size - 1):
                    passed += mask[action]
                    move += passed <= rank
                row(moves, at, 1)[0] = move

        return kernel(sample)

    @cached_property
    def sample_threaded(self) -> Callable[[int, Array, Array, Ints], None]:
        game: Any = Constants(sample=self.sample)

        def sample_threaded(parts: int, masks: Array, chances: Array, moves: Ints) -> None:
            envs = len(masks)
            for part in prange(parts):
                first, last = envs * np.int64(part) // parts, envs * np.int64(part + 1) // parts
                game.sample(first, last, masks, chances, moves)

        return threaded_kernel(sample_threaded)

    @cached_property
    def scripted(self) -> Callable[[Array, Ints, Array, Ints], None]:
        """Asks the scripted player for each slot's action."""
        game = self._game

        def scripted(states: Array, actors: Ints, chances: Array, moves: Ints) -> None:
            for env in range(len(states)):
                state = row(states, env, game.state_size)
                for slot in range(game.slots):
                    if actors[env, slot] != NOBODY:
                        chance = row(chances, env * game.slots + slot, 1)
                        moves[env, slot] = game.scripted(state, actors[env, slot], chance)

        return kernel(scripted)

    @cached_property
    def observe(self) -> Callable[[Array, int, Array], None]:
        """Writes any agent's view of one state into zeros."""
        game = self._game

        def observe(state: Array, agent: int, observation: Array) -> None:
            game.observe(state, agent, observation)

        return kernel(observe)
