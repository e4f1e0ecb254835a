"""An OpenSpiel game as a model, for exact evaluation and for search."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyspiel

from envs.adapters.openspiel_driver import OpenSpielDriver, legal_choices, play
from envs.arrays import Array, Floats, Ints
from envs.batch import NOBODY
from envs.game import Nodes, Positions
from envs.spec import GameSpec

MAX_PIECE = 4096
MAX_PIECE_BYTES = 1 << 24


class _Outcome(NamedTuple):
    state: Any
    parent: int
    probability: float


class OpenSpielModel:
    def __init__(self, spec: GameSpec, driver: OpenSpielDriver) -> None:
        self._spec, self._driver = spec, driver
        self._has_strings: bool = driver.env.get_type().provides_information_state_string
        self._numbers: dict[str, int] = {}
        node_bytes = spec.slots * (4 * spec.observation_size + spec.mask_size)
        self._piece = max(1, min(MAX_PIECE, MAX_PIECE_BYTES // node_bytes))

    def roots(self) -> Iterator[Nodes]:
        outcomes = _resolved(self._driver.env.new_initial_state(), 0, 1.0)
        return self._pieces(outcomes, np.zeros((1, len(self._spec.agents))))

    def children(self, states: Array, actions: Ints) -> Iterator[Nodes]:
        paid = np.array([state.returns() for state in states])
        return self._pieces(self._played(states, actions), paid)

    def begin(self, count: int, rng: np.random.Generator) -> Positions:
        return self._settled([self._driver.env.new_initial_state() for _ in range(count)], 0.0, rng)

    def sample(self, states: Array, actions: Ints, rng: np.random.Generator) -> Positions:
        played = [state.child(move) for state, move in zip(states, actions.tolist(), strict=True)]
        return self._settled(played, _returns(states), rng)

    def playouts(self, states: Array, rng: np.random.Generator) -> Floats:
        seeds = rng.integers(2**31, size=len(self._spec.agents) + len(states)).tolist()
        players = range(len(self._spec.agents))
        bots = [pyspiel.make_uniform_random_bot(player, seeds.pop()) for player in players]
        ends = [pyspiel.evaluate_bots(state.clone(), bots, seeds.pop()) for state in states]
        return np.array(ends, np.float32) - _returns(states)

    def _settled(self, states: list[Any], paid: Any, rng: np.random.Generator) -> Positions:
        """Let chance move in each state until an agent must, or the episode is over."""
        spec, count = self._spec, len(states)
        actors, by_chance = np.full(count, NOBODY, np.int32), np.zeros(count, np.bool_)
        observations = np.zeros((count, spec.observation_size), spec.observation_dtype)
        masks = np.zeros((count, spec.mask_size), np.bool_)
        for row, state in enumerate(states):
            while state.is_chance_node():
                state.apply_action(pyspiel.sample_action(state.chance_outcomes(), rng.random())[0])
                by_chance[row] = True
            for player, legal in legal_choices(state).items():
                actors[row], masks[row, legal] = player, True
                observations[row] = self._driver.tensor(state, player)
        kept = np.fromiter(states, object, count)
        return Positions(kept, actors, observations, masks, _returns(kept) - paid, by_chance)

    def _played(self, states: Array, actions: Ints) -> Iterator[_Outcome]:
        for parent, (state, slots) in enumerate(zip(states, actions.tolist(), strict=True)):
            child = state.clone()
            if self._spec.turn_based:
                child.apply_action(slots[0])
            else:
                play(child, {player: slots[player] for player in legal_choices(state)})
            yield from _resolved(child, parent, 1.0)

    def _pieces(self, outcomes: Iterable[_Outcome], paid: Array) -> Iterator[Nodes]:
        spec, outcomes = self._spec, iter(outcomes)
        while piece := list(islice(outcomes, self._piece)):
            slots = len(piece), spec.slots
            states, actors = np.empty(len(piece), object), np.full(slots, NOBODY, np.int32)
            observations = np.zeros((*slots, spec.observation_size), spec.observation_dtype)
            masks, knowledge = np.zeros((*slots, spec.mask_size), np.bool_), np.zeros_like(actors)
            for row, (state, _, _) in enumerate(piece):
                states[row] = state
                for player, legal in legal_choices(state).items():
                    slot = 0 if spec.turn_based else player
                    actors[row, slot], knowledge[row, slot] = player, self._knowledge(state, player)
                    observations[row, slot] = self._driver.tensor(state, player)
                    masks[row, slot, legal] = True
            parents = np.array([outcome.parent for outcome in piece])
            chances = np.array([outcome.probability for outcome in piece])
            rewards = np.array([state.returns() for state in states]) - paid[parents]
            yield Nodes(states, parents, chances, rewards, actors, observations, masks, knowledge)

    def _knowledge(self, state: Any, player: int) -> int:
        """Without strings, the tree's own record of what an agent saw and did must do."""
        if self._has_strings:
            known = state.information_state_string(player)
        else:
            known = state.history_str() if self._spec.perfect_information else ""
        return self._numbers.setdefault(known, len(self._numbers))


def _returns(states: Array) -> Floats:
    return np.array([state.returns() for state in states], np.float32)


def _resolved(state: Any, parent: int, probability: float) -> Iterator[_Outcome]:
    """Yield every position that chance can lead to from this one."""
    if not state.is_chance_node():
        yield _Outcome(state, parent, probability)
        return
    for outcome, chance in state.chance_outcomes():
        if chance > 0:
            yield from _resolved(state.child(outcome), parent, probability * chance)
