"""AlphaZero: a network guides a search in self-play, and learns what the search finds.

Searches are short, so visit counts would be coarse targets. As in Gumbel AlphaZero, the policy's
target is its own prior, tilted toward the moves that the search valued most. The value's target
is a λ-return over the searches' values.
"""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from envs.arrays import Array, Bools, Floats
from envs.batch import NOBODY
from envs.game import Game
from envs.spec import GameSpec
from marl.learners.alphazero_replay import Moves, Replay
from marl.learners.learner import Report, Setup
from marl.learners.starting import first_network
from marl.networks.distributions import Categorical
from marl.networks.network import load_weights, weights_of
from marl.networks.optimiser import Optimiser
from marl.networks.policy import NetworkPolicy
from marl.sampling import normalised, sample
from marl.search.fitness import search_objection, simulator_of
from marl.search.guided import GuidedSearch
from marl.search.lockstep import check_simulations
from marl.search.tree import Findings
from marl.settings import NetworkSettings, filled, ranged
from marl.state import State, copy_into, nested, part

NOISE_SHARE, NOISE_CONCENTRATION = 0.25, 10.0
TILT = 7.0
"""How far a unit of value moves a move's logit."""
PRIOR_POWER = 0.7
"""Below 1, so that tilting again and again does not leave one move with all the weight."""
PLAYING_POWER = 4
"""Play is sharper than the target: careless games end early, and teach nothing of the ending."""
VALUE_WEIGHT = 2.0


@dataclass(frozen=True)
class AlphaZeroSettings:
    """Self-play with a search that a network guides."""

    simulations: int = ranged(16, 2, 100_000)
    """For each move of self-play. In a match, the player RUN(simulations=N) searches."""
    games: int | None = ranged(None, 1, 1 << 16)
    """Games played side by side; an iteration is one move in each."""
    opening: int = ranged(8, 0, 10_000)
    """Each game begins with up to this many random moves, so that unusual play is met."""
    trace: float = ranged(0.9, 0.0, 1.0)
    """The λ of value targets: 0 trusts the search, and 1 looks to the end of the game."""
    memory: int = ranged(1 << 18, 2, 1 << 24)
    """The most positions kept for learning, within 128 MB."""
    reuse: float = ranged(4.0, 0.01, 1000.0)
    """How many times a position is learned from, on average."""
    minibatch: int | None = ranged(None, 2, 1 << 16)
    """Positions in each gradient step."""
    learning_rate: float = ranged(5e-3, 0.0, 1.0)
    """The first rate; it falls to 3% of that as the budget is spent."""


class AlphaZero:
    Settings = AlphaZeroSettings
    meets_opponents, warm_starts = False, True

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        return search_objection(spec, network)

    @staticmethod
    def resolved(
        settings: AlphaZeroSettings, game: Game, responding: bool, most_steps: int | None = None
    ) -> AlphaZeroSettings:
        check_simulations(game.spec, settings.simulations)
        games = 1024 if game.compiled else 64
        if most_steps is not None:
            games = max(1, min(games, most_steps))
        return filled(settings, games=games, minibatch=512 if game.compiled else 128)

    def __init__(self, setup: Setup, settings: AlphaZeroSettings) -> None:
        self._spec, self._compiled = setup.game.spec, setup.game.compiled
        self._settings = settings = self.resolved(settings, setup.game, setup.responding)
        assert settings.games
        self._simulator = simulator_of(setup.game, setup.network)
        self._network = first_network(setup)
        self._optimiser = Optimiser(self._network, max_norm=10)
        self._guided = GuidedSearch(
            self._spec, self._simulator, self._network, settings.simulations
        )
        self._replay = Replay(self._spec, settings.games, settings.memory)
        rng = np.random.default_rng(setup.seed)
        self._positions = self._simulator.begin(settings.games, rng)
        self._random_moves = rng.integers(settings.opening + 1, size=settings.games)

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        settings = self._settings
        assert settings.games
        assert settings.minibatch
        finished = self._play(rng)
        rate = settings.learning_rate * (1 - 0.97 * progress)
        due = settings.reuse * settings.games / settings.minibatch
        metrics: dict[str, float] = {}
        for step in range(int(due + rng.random())):
            metrics = self._learn(settings.minibatch, rate, rng, rescale=not step)
        return Report(settings.games, finished, metrics)

    def _play(self, rng: np.random.Generator) -> int:
        """Search and make one move in each game. Return how many games that ended."""
        now, games = self._positions, np.arange(len(self._random_moves))
        priors, guesses = self._guided.judge(now)
        found = self._guided.search(now, (_with_noise(priors, now.masks, rng), guesses), rng)
        policies = _improved(priors, found)
        played = normalised(policies**PLAYING_POWER, found.candidates)
        values = (played * found.values).sum(axis=1)
        at_random = self._random_moves > 0
        actions = sample(np.where(at_random[:, None], now.masks, played), rng)
        after = self._simulator.sample(now.states, actions, rng)

        # A target moves by λ times the surprise: what the move led to, less what the search
        # expected of it. So a move made only to explore does not count against its position.
        over = after.actors == NOBODY
        traces = self._settings.trace * ~(at_random | found.solved)
        margins = (after.rewards[games, now.actors] - after.rewards[games, 1 - now.actors]) / 2
        offsets = values + traces * (margins - found.values[games, actions])
        links = traces * ~over * np.where(after.actors == now.actors, 1, -1)
        seen = now.observations, now.masks, now.actors
        self._replay.add(Moves(*seen, policies, values, offsets, links))

        self._positions = after
        self._random_moves -= at_random
        if ended := int(over.sum()):
            for array, fresh in zip(after, self._simulator.begin(ended, rng), strict=True):
                array[over] = fresh
            self._random_moves[over] = rng.integers(self._settings.opening + 1, size=ended)
        return ended

    def _learn(
        self, size: int, rate: float, rng: np.random.Generator, rescale: bool
    ) -> dict[str, float]:
        network = self._network
        decisions, *targets = self._replay.sample(size, rng)
        policies, values = (network.tensor(one) for one in targets)
        if rescale:
            network.track(decisions)
            if not self._spec.win_or_lose:
                network.returns.follow(values, network.value_heads())
        outputs = network.forward(decisions)
        logs = Categorical(outputs.policy, network.tensor(decisions.masks)).logs
        policy_loss = -(policies.T * logs).sum() / size
        values = (values - network.returns.mean) / network.returns.spread
        value_loss = (outputs.values - values).square().mean()
        self._optimiser.step(policy_loss + VALUE_WEIGHT * value_loss, rate)
        return {"policy_loss": policy_loss.item(), "value_loss": value_loss.item()}

    @property
    def policy(self) -> NetworkPolicy:
        return NetworkPolicy(self._network, greedy=True)

    def freeze(self) -> NetworkPolicy:
        return NetworkPolicy(copy.deepcopy(self._network).requires_grad_(False), greedy=True)

    def _games(self) -> State:
        """The games in play, where they can be saved."""
        games = {"random_moves": self._random_moves, **self._positions._asdict()}
        return games if self._compiled else {}

    def state(self) -> State:
        return nested(
            weights=weights_of(self._network),
            optimiser=self._optimiser.state(),
            replay=self._replay.state(),
            games=self._games(),
        )

    def restore(self, state: Mapping[str, Array]) -> None:
        load_weights(self._network, part(state, "weights"))
        self._optimiser.restore(part(state, "optimiser"))
        self._replay.restore(part(state, "replay"))
        copy_into(self._games(), part(state, "games"))
        if not self._compiled:
            self._replay.cut()

    def close(self) -> None:
        """It holds no envs."""


def _with_noise(priors: Floats, masks: Bools, rng: np.random.Generator) -> Floats:
    """Mix in a Dirichlet draw, so that the search also tries moves that the network dislikes."""
    noise = rng.gamma(NOISE_CONCENTRATION * normalised(masks, masks))
    return ((1 - NOISE_SHARE) * priors + NOISE_SHARE * normalised(noise, masks)).astype(np.float32)


def _improved(priors: Floats, found: Findings) -> Floats:
    """Return probabilities ∝ prior ** PRIOR_POWER × exp(TILT × value), among the candidates."""
    tilts = np.exp(TILT * (found.values / found.scales[:, None]).clip(-2, 2))
    return normalised((priors + 1e-12) ** PRIOR_POWER * tilts * found.candidates, found.candidates)
