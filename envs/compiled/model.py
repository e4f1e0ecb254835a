"""Compiled rules as a model: each step is replayed under every script that chance could follow."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from envs.arrays import Array, Ints
from envs.batch import NOBODY, Step
from envs.compiled.batch import CompiledBatch
from envs.compiled.chance import CERTAIN, COUNTS, DRAWS, MAX_DRAWS, OUTCOMES, SCRIPT_SIZE, WEIGHTS
from envs.compiled.failures import explained, fault, no_legal_action
from envs.compiled.kernels import Kernels
from envs.compiled.rules import Rules
from envs.compiled.stepping import FINE, RESET, STEP
from envs.errors import UnsupportedError
from envs.game import Nodes, Positions

PIECE = 8192
MAX_OUTCOMES = 1 << 22


class CompiledModel:
    def __init__(self, rules: Rules, kernels: Kernels) -> None:
        self._rules, self._kernels = rules, kernels

    @classmethod
    def of(cls, batch: CompiledBatch) -> Self:
        return cls(batch.rules, batch.kernels)

    @property
    def inlined_rules(self) -> Any:
        """The rules and their sizes, for a kernel to close over."""
        return self._kernels.game

    def begin(self, count: int, rng: np.random.Generator) -> Positions:
        states = np.zeros((count, self._rules.state_size), self._rules.state_dtype)
        return self._sampled(RESET, states, np.zeros(count, np.int32), rng)

    def sample(self, states: Array, actions: Ints, rng: np.random.Generator) -> Positions:
        return self._sampled(STEP, states.copy(), np.ascontiguousarray(actions, np.int32), rng)

    def _sampled(
        self, mode: int, states: Array, actions: Ints, rng: np.random.Generator
    ) -> Positions:
        seeds = rng.bit_generator.random_raw((len(states), 1))
        streams = seeds.copy()
        step = self._play(mode, states, streams, actions.reshape(-1, 1))
        seen = step.actors[:, 0], step.observations[:, 0], step.masks[:, 0]
        return Positions(states, *seen, step.rewards, (streams != seeds)[:, 0])

    def roots(self) -> Iterator[Nodes]:
        state = np.zeros((1, self._rules.state_size), self._rules.state_dtype)
        return self._outcomes(RESET, state, np.zeros((1, self._rules.spec.slots), np.int32))

    def children(self, states: Array, actions: Ints) -> Iterator[Nodes]:
        return self._outcomes(STEP, states, np.ascontiguousarray(actions, np.int32))

    def _outcomes(self, mode: int, states: Array, actions: Ints) -> Iterator[Nodes]:
        """A script dictates some first draws and takes outcome 0 in the rest.

        Playing it shows which other outcomes those later draws had, and each is a new script.
        """
        count = len(states)
        pending = [(np.arange(count), np.zeros((count, 0), np.uint32), np.zeros(count, np.int64))]
        while pending:
            parents, dictated, lengths = pending.pop()
            if len(parents) > PIECE:
                pending.append((parents[PIECE:], dictated[PIECE:], lengths[PIECE:]))
                parents, dictated, lengths = parents[:PIECE], dictated[:PIECE], lengths[:PIECE]
            scripts = np.zeros((len(parents), SCRIPT_SIZE), np.uint64)
            scripts[:, OUTCOMES : OUTCOMES + dictated.shape[1]] = dictated
            after = states[parents]
            step = self._play(mode, after, scripts, actions[parents])
            draws = int(scripts[:, DRAWS].max())
            if draws > MAX_DRAWS:
                raise self._no_tree(f"draws real numbers, or over {MAX_DRAWS} times, in one step")
            counts = scripts[:, COUNTS : COUNTS + draws].astype(np.int64)
            weights = np.where(counts > 0, scripts[:, WEIGHTS : WEIGHTS + draws] / CERTAIN, 1)
            seen = step.actors, step.observations, step.masks
            yield Nodes(after, parents, weights.prod(axis=1), step.rewards, *seen)

            others = np.maximum(counts - 1, 0) * (np.arange(draws) >= lengths[:, None])
            if others.sum() > MAX_OUTCOMES:
                raise self._no_tree(f"has over {MAX_OUTCOMES:,} chance outcomes in one step")
            if others.any():
                rows, depths, outcomes = _each_unit(others)
                dictated = scripts[:, OUTCOMES : OUTCOMES + draws].astype(np.uint32)[rows]
                dictated[np.arange(len(rows)), depths] = outcomes
                pending.append((parents[rows], dictated, depths + 1))

    def _play(self, mode: int, states: Array, scripts: Array, actions: Ints) -> Step:
        spec = self._rules.spec
        step = Step.allocate(spec, len(states))
        step.actors[:], step.masks[:] = 0, True  # The caller chose among legal actions.
        try:
            result = self._kernels.advance(0, len(states), mode, states, scripts, actions, step)
        except Exception as error:
            raise explained(spec, error) from error
        if result >= 0:
            raise ValueError(f"{spec.name} has no action {actions.flat[result]}.")
        if result != FINE:
            raise fault(spec, result)
        stuck = step.actors[(step.actors != NOBODY) & ~step.masks.any(axis=2)]
        if len(stuck):
            raise no_legal_action(spec, stuck[0])
        return step

    def _no_tree(self, reason: str) -> UnsupportedError:
        return UnsupportedError(f"{self._rules.spec.name} has no tree: it {reason}.")


def _each_unit(counts: Ints) -> tuple[Ints, Ints, Ints]:
    """For every cell holding n, list its row and column n times, with the numbers 1 to n."""
    rows, columns = np.nonzero(counts)
    repeats = counts[rows, columns]
    numbers = np.arange(1, repeats.sum() + 1) - np.repeat(np.cumsum(repeats) - repeats, repeats)
    return np.repeat(rows, repeats), np.repeat(columns, repeats), numbers
