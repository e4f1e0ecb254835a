"""Plain Monte Carlo tree search (UCT), which judges a new position by one random playout.

With compiled rules, a whole search is one kernel.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.batch import NOBODY
from envs.compiled.chance import pick, uniform
from envs.compiled.failures import explained
from envs.compiled.model import CompiledModel
from envs.distinct import scramble
from envs.game import PlaysOut, Positions, Simulator
from envs.jit import Constants, inline, kernel
from envs.memory_views import row
from envs.spec import GameSpec
from marl.search import tree as trees
from marl.search.lockstep import Lockstep
from marl.search.tree import Findings, Rule, Tree

MAX_PLAYOUT = 10_000
SIMULATIONS_PER_TASK = 100_000


class _Room(NamedTuple):
    """The memory in which one thread searches."""

    forest: Tree
    states: Array
    """One for each node, and then a spare for playouts."""
    mask: Bools
    options: Ints
    order: Floats
    rewards: Floats
    paid: Floats
    values: Floats

    @classmethod
    def allocate(cls, spec: GameSpec, rule: Rule, roots: Array) -> "_Room":
        return cls(
            trees.forest(1, rule, spec),
            np.empty((rule.simulations + 2, roots.shape[1]), roots.dtype),
            np.empty(spec.mask_size, np.bool_),
            np.empty(spec.mask_size + 1, np.int32),
            np.empty(spec.mask_size, np.float32),
            *np.empty((3, len(spec.agents)), np.float32),
        )


def search_by_rollouts(
    spec: GameSpec, simulator: Simulator, roots: Positions, rule: Rule, rng: np.random.Generator
) -> Findings:
    if isinstance(simulator, CompiledModel):
        return _search_compiled(spec, _kernel_for(simulator.inlined_rules), roots.states, rule, rng)
    assert isinstance(simulator, PlaysOut)

    def judge(positions: Positions) -> tuple[Floats, Floats]:
        order = rng.random(positions.masks.shape, np.float32)
        return order, simulator.playouts(positions.states, rng)

    return Lockstep(spec, simulator, rule, judge).search(roots, judge(roots), rng)


def _search_compiled(
    spec: GameSpec, search: Callable[..., None], roots: Array, rule: Rule, rng: np.random.Generator
) -> Findings:
    """Each search has its own random stream, so results don't depend on the threads."""
    count, size = len(roots), max(1, SIMULATIONS_PER_TASK // rule.simulations)
    streams = rng.bit_generator.random_raw((count, 1))
    findings = Findings.allocate(count, spec.mask_size)

    def task(first: int) -> None:
        room = _Room.allocate(spec, rule, roots)
        try:
            search(first, min(first + size, count), roots, streams, rule, room, findings)
        except Exception as error:
            raise explained(spec, error) from error

    if count <= size:
        task(0)
    else:
        with ThreadPoolExecutor(numba.get_num_threads()) as threads:
            list(threads.map(task, range(0, count, size)))
    return findings


@inline
def _copy(target: Array, source: Array) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inline
def _mixed(key: Any, array: Array) -> Any:
    for byte in array.view(np.uint8):
        key = scramble(key ^ np.uint64(byte))
    return key


@cache
def _kernel_for(game: Any) -> Callable[..., None]:
    agents, size, choices = game.agents, game.state_size, game.mask_size

    def play_out(state: Array, room: _Room, chance: Array) -> None:
        """Play at random to the end, and leave the summed rewards in `room.values`."""
        mask, options = row(room.mask, 0, choices), row(room.options, 0, choices + 1)
        paid, values = row(room.paid, 0, agents), row(room.values, 0, agents)
        values[:] = 0
        for _ in range(MAX_PLAYOUT):
            turn, count = np.int64(game.turn(state)), 0
            if turn < 0:
                break
            mask[:], paid[:] = False, 0
            if turn < agents:
                game.legal(state, turn, mask)
            for action in range(choices):
                options[count] = action
                count += mask[action]
            if not count:
                raise ValueError("turn() named an agent that has no legal action.")
            game.apply(state, row(options, pick(chance, count), 1), paid, chance)
            for agent in range(agents):
                values[agent] += paid[agent]

    own: Any = Constants(play_out=inline(play_out))

    def search(
        first: int, last: int, roots: Array, streams: Array, rule: Rule, room: _Room, out: Findings
    ) -> None:
        tree, states = trees.tree_of(room.forest, 0), room.states
        head, spare = tree.head[0], row(states, len(states) - 1, size)
        mask, order = row(room.mask, 0, choices), row(room.order, 0, choices)
        rewards, values = row(room.rewards, 0, agents), row(room.values, 0, agents)
        move = row(room.options, 0, 1)
        for root in range(first, last):
            chance = row(streams, root, 1)
            trees.clear(tree, rule)
            while not head.nodes or trees.descend(tree, rule):
                state, rewards[:] = row(states, head.nodes, size), 0
                if head.nodes:
                    _copy(state, row(states, head.node, size))
                    move[0], before = tree.edges[head.edge].action, chance[0]
                    game.apply(state, move, rewards, chance)
                    if chance[0] != before:
                        key = _mixed(_mixed(np.uint64(1), state), rewards)
                        if trees.revisit(tree, key):
                            continue
                else:
                    _copy(state, row(roots, root, size))
                _copy(spare, state)
                own.play_out(spare, room, chance)
                actor, mask[:] = max(int(np.int64(game.turn(state))), NOBODY), False
                if actor != NOBODY:
                    game.legal(state, actor, mask)
                for action in range(choices):
                    order[action] = uniform(chance, 0, 1)
                trees.grow(tree, rule, actor, mask, order, rewards, values)
            trees.report(tree, out, root)

    return kernel(search)
