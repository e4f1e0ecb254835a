"""A game's kernels, each compiled when it is first called."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from envs.arrays import Array, Ints
from envs.batch import NOBODY
from envs.compiled.rules import Rules
from envs.compiled.stepping import Advance, advance_kernel
from envs.jit import Constants, inline, kernel
from envs.memory_views import row


class Kernels:
    """The rules are inlined, so that the compiler can unroll loops over their small arrays."""

    def __init__(self, rules: Rules) -> None:
        spec = rules.spec
        choices = tuple(agent.choices[0] for agent in spec.agents)
        alike = len(set(choices)) == 1

        def all_legal(_: Array, agent: int, mask: Array) -> None:
            for action in range(len(mask)):
                mask[action] = alike or action < choices[agent]

        self.game: Any = Constants(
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
            observation_bytes=spec.observation_size * spec.observation_dtype.itemsize,
            mask_size=spec.mask_size,
        )

    @cached_property
    def advance(self) -> Advance:
        return advance_kernel(self.game)

    @cached_property
    def scripted(self) -> Callable[[Array, Ints, Array, Ints], None]:
        """Asks the scripted player for each slot's action."""
        game = self.game

        def scripted(states: Array, actors: Ints, chances: Array, moves: Ints) -> None:
            for env in range(len(states)):
                state = row(states, env, game.state_size)
                for slot in range(game.slots):
                    agent = np.int64(actors[env, slot])
                    if agent != NOBODY:
                        chance = row(chances, env * game.slots + slot, 1)
                        moves[env, slot] = game.scripted(state, agent, chance)

        return kernel(scripted)

    @cached_property
    def observe(self) -> Callable[[Array, int, Array], None]:
        """Writes any agent's view of one state into zeros."""
        game = self.game

        def observe(state: Array, agent: int, observation: Array) -> None:
            game.observe(state, agent, observation)

        return kernel(observe)
