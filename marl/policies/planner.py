"""A player that plans with a learned model at every decision, by the cross-entropy method."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from envs.arrays import Array, Floats
from envs.spec import GameSpec
from marl.experience import Choice
from marl.networks.dynamics import Dynamics
from marl.networks.network import load_weights, weights_of
from marl.policy import Decisions, Stored
from marl.sampling import sample
from marl.state import expect

ELITE_SHARE = 0.125
FIRST_SPREAD = 0.7
"""Of a Box action's code, which runs from −1 to 1."""
OPENNESS = 0.3
"""The weight with which uniform choice is mixed into a plan of Discrete actions."""
IMAGINED_ROWS = 1 << 12


class Effort(NamedTuple):
    horizon: int
    candidates: int
    refinements: int


LEAST_EFFORT, MOST_EFFORT = Effort(1, 4, 1), Effort(256, 4096, 100)


class Planner:
    """Draws plans, refits their distribution to the best, and takes the best plan's first action.

    It remembers the rest of that distribution's mean, from which the next decision starts.
    """

    def __init__(self, model: Dynamics, effort: Effort) -> None:
        self.model, self._effort = model, effort
        self.memory_size = effort.horizon * model.code_size

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        size = max(1, IMAGINED_ROWS // self._effort.candidates)
        pieces = (decisions.rows(slice(at, at + size)) for at in range(0, len(decisions), size))
        actions, memory = zip(*(self._plan(piece, rng) for piece in pieces), strict=True)
        return np.concatenate(actions), np.concatenate(memory)

    def choose(self, decisions: Decisions, rng: np.random.Generator) -> Choice:
        unused = np.zeros(len(decisions), np.float32)
        return Choice(*self.act(decisions, rng), unused, unused)

    def stored(self) -> Stored:
        description = {"kind": "planner", "model": self.model.shape}
        return Stored(description | {"effort": self._effort._asdict()}, weights_of(self.model))

    def _plan(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        horizon, candidates, refinements = self._effort
        count, elite_count = len(decisions), max(2, round(ELITE_SHARE * candidates))
        mean = decisions.memory.reshape(count, horizon, 1, -1).swapaxes(0, 1)
        spread = np.full_like(mean, FIRST_SPREAD)
        for _ in range(refinements):
            plans = self._draw(mean, spread, decisions, rng)
            returns = self.model.returns(decisions.observations, decisions.agents, plans)
            best = np.argsort(-returns, axis=1, kind="stable")[:, :elite_count]
            elites = plans[:, np.arange(count)[:, None], best]
            mean, spread = elites.mean(axis=2, keepdims=True), elites.std(axis=2, keepdims=True)
        rest = np.concatenate([mean[1:], np.zeros_like(mean[:1])])
        return self.model.actions_of(elites[0, :, 0]), rest.swapaxes(0, 1).reshape(count, -1)

    def _draw(
        self, mean: Floats, spread: Floats, decisions: Decisions, rng: np.random.Generator
    ) -> Floats:
        """Return (horizon, M, candidates, code) plans. Only the first action's mask is known."""
        horizon, count, _, size = mean.shape
        shape = horizon, count, self._effort.candidates, size
        if not self.model.discrete:
            return np.asarray((mean + spread * rng.standard_normal(shape, np.float32)).clip(-1, 1))
        weights = mean + OPENNESS / size
        weights[0, :, 0] *= decisions.masks
        rows = np.arange(horizon * count, dtype=np.int32).repeat(self._effort.candidates)
        return self.model.codes_of(sample(weights.reshape(-1, size), rng, rows)).reshape(shape)


def restored(stored: Stored, spec: GameSpec, trusted: Collection[str]) -> Planner:
    shape, effort = stored.description["model"], Effort(**stored.description["effort"])
    for value, least, most in zip(effort, LEAST_EFFORT, MOST_EFFORT, strict=True):
        expect(isinstance(value, int) and least <= value <= most, f"at most {MOST_EFFORT}")
    hidden = shape["width"] * (1 + shape["width"] * (shape["depth"] - 1))
    expect(0 < hidden <= sum(one.size for one in stored.arrays.values()), "all its weights")
    model = Dynamics(spec, **shape)
    load_weights(model, stored.arrays)
    return Planner(model.requires_grad_(False), effort)
