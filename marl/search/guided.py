"""Search guided by a network's policy, which judges new positions by its values (PUCT)."""

import numpy as np
import torch

from envs.arrays import Array, Floats, Ints
from envs.batch import NOBODY
from envs.compiled.model import CompiledModel
from envs.game import Positions, Simulator
from envs.spec import GameSpec
from marl.networks.distributions import Categorical
from marl.networks.network import Network
from marl.policy import Decisions
from marl.search.lockstep import Lockstep
from marl.search.tree import Rule

EXPLORATION = 1.0
MAX_MOVES_TRIED = 32
_SIGNS = np.array([[1, -1], [-1, 1]], np.float32)


class GuidedSearch(Lockstep):
    def __init__(
        self, spec: GameSpec, simulator: Simulator, network: Network, simulations: int
    ) -> None:
        rule = Rule.for_game(spec, simulations, EXPLORATION, guided=True)
        cheap = isinstance(simulator, CompiledModel) and spec.mask_size <= MAX_MOVES_TRIED
        if cheap and spec.win_or_lose:
            simulator = _TakingWins(simulator)
        super().__init__(spec, simulator, rule, self.judge)
        self._network = network

    @torch.inference_mode()
    def judge(self, positions: Positions) -> tuple[Floats, Floats]:
        network, no_memory = self._network, np.empty((len(positions.actors), 0), np.float32)
        outputs = network.forward(
            Decisions(positions.observations, positions.masks, positions.actors, no_memory)
        )
        priors = Categorical(outputs.policy, network.tensor(positions.masks)).probabilities
        values = torch.addcmul(network.returns.mean, outputs.values, network.returns.spread)
        return (
            np.ascontiguousarray(priors.numpy(force=True)),
            values.numpy(force=True)[:, None] * _SIGNS.take(positions.actors, axis=0),
        )


class _TakingWins:
    """Ends an episode as soon as the mover can win at once.

    With compiled rules, trying every move costs far less than asking the network about one.
    """

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    def begin(self, count: int, rng: np.random.Generator) -> Positions:
        return self._simulator.begin(count, rng)

    def sample(self, states: Array, actions: Ints, rng: np.random.Generator) -> Positions:
        new = self._simulator.sample(states, actions, rng)
        rows, moves = np.divmod(np.flatnonzero(new.masks), new.masks.shape[1])
        tried = self._simulator.sample(new.states.take(rows, axis=0), moves, rng)
        ends = np.flatnonzero((tried.actors == NOBODY) & ~tried.by_chance)
        movers = new.actors[rows[ends]]
        wins = ends[tried.rewards[ends, movers] > tried.rewards[ends, 1 - movers]]
        new.actors[rows[wins]] = NOBODY
        new.rewards[rows[wins]] += tried.rewards[wins]
        return new
