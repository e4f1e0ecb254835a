"""Policies that search from the game's own state: by rollouts, or guided by a network."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from envs.arrays import Array, Floats
from envs.compiled.batch import CompiledBatch
from envs.compiled.model import CompiledModel
from envs.distinct import Numbering, view_keys
from envs.errors import UnsupportedError, check_range
from envs.game import Positions, Searchable, Simulator
from envs.spec import GameSpec
from marl.policies.restoring import restore
from marl.policy import Decisions, Storable, Stored
from marl.search.lockstep import check_simulations
from marl.search.rollouts import search_by_rollouts
from marl.search.tree import Findings, Rule
from marl.state import expect

if TYPE_CHECKING:
    from marl.networks.policy import NetworkPolicy


class RolloutSearchPolicy:
    memory_size = 0

    def __init__(self, spec: GameSpec, simulations: int, exploration: float) -> None:
        check_simulations(spec, simulations)
        check_range("exploration", exploration, 0, 1000)
        self._spec, self._rule = spec, Rule.for_game(spec, simulations, exploration, guided=False)

    def search(self, decisions: Decisions, rng: np.random.Generator) -> Findings:
        return search_by_rollouts(self._spec, *_roots(self._spec, decisions), self._rule, rng)

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        return self.search(decisions, rng).best(), decisions.memory

    def stored(self) -> Stored:
        options = {"simulations": self._rule.simulations, "exploration": self._rule.exploration}
        return Stored({"kind": "search", **options}, {})


class GuidedSearchPolicy:
    memory_size = 0

    def __init__(self, spec: GameSpec, guide: "NetworkPolicy", simulations: int) -> None:
        check_simulations(spec, simulations)
        self._spec, self._guide, self._simulations = spec, guide, simulations

    def act(self, decisions: Decisions, rng: np.random.Generator) -> tuple[Array, Floats]:
        from marl.search.guided import GuidedSearch  # Only networks need torch.

        simulator, roots = _roots(self._spec, decisions)
        guided = GuidedSearch(self._spec, simulator, self._guide.network, self._simulations)

        def best(some: Positions) -> Array:
            return guided.search(some, guided.judge(some), rng).best()

        # Where chance has no say, a position always gets the same answer, so it is searched once.
        copies, firsts = Numbering().add(view_keys(roots.observations, roots.masks, roots.actors))
        actions = best(roots.rows(firsts))[copies]
        if guided.met_chance and len(others := np.delete(np.arange(len(copies)), firsts)):
            actions[others] = best(roots.rows(others))
        return actions, decisions.memory

    def values(self, decisions: Decisions) -> Floats:
        return self._guide.values(decisions)

    def stored(self) -> Stored:
        guide, arrays = self._guide.stored()
        return Stored({"kind": "search", "simulations": self._simulations, "guide": guide}, arrays)


def restored(stored: Stored, spec: GameSpec, trusted: Collection[str]) -> Storable:
    description, arrays = stored
    expect(isinstance(description["simulations"], int), "a whole number of simulations")
    if "guide" not in description:
        return RolloutSearchPolicy(spec, description["simulations"], description["exploration"])
    from marl.networks.policy import NetworkPolicy

    guide = restore(Stored(description["guide"], arrays), spec, trusted)
    if not isinstance(guide, NetworkPolicy):
        raise UnsupportedError("Only one network can guide a search.")
    return GuidedSearchPolicy(spec, guide, description["simulations"])


def _roots(spec: GameSpec, decisions: Decisions) -> tuple[Simulator, Positions]:
    batch, envs, count = decisions.batch, decisions.slots, len(decisions)
    simulator: Simulator
    if envs is not None and isinstance(batch, CompiledBatch):
        simulator, states = CompiledModel.of(batch), batch.states[envs]
    elif envs is not None and isinstance(batch, Searchable):
        simulator, states = batch.positions(envs)
    else:
        raise UnsupportedError(f"A search needs the state of {spec.name}, and cannot get it here.")
    seen = decisions.agents.astype(np.int32), decisions.observations, decisions.masks
    unpaid = np.zeros((count, len(spec.agents)), np.float32)
    return simulator, Positions(states, *seen, unpaid, np.zeros(count, np.bool_))
