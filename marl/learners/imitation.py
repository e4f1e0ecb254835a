"""Behaviour cloning: make the recorded actions likely. It plays no games of its own."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from envs.arrays import Array, Floats, Ints
from envs.errors import UserError
from envs.game import Game
from envs.paths import user_path
from envs.spec import GameSpec
from marl.experience import Experience
from marl.learners.learner import Report, Setup
from marl.learners.starting import first_network
from marl.likelihood import replayed
from marl.minibatches import Minibatch, minibatches
from marl.networks.network import load_weights, weights_of
from marl.networks.optimiser import Optimiser
from marl.networks.policy import NetworkPolicy
from marl.policy import Storable
from marl.recordings import HUMAN, Recording, load_recordings
from marl.returns import ENDED, advantages
from marl.settings import NetworkSettings, filled, ranged
from marl.state import State, copy_into, nested, part

LAST_RATE = 0.01
VALUE_WEIGHT = 0.05
MAX_NORM = 1.0
MINIBATCHES = 32
"""In an iteration. As many decisions at most are held out."""
EPISODES_TO_SPARE = 100
OVERFITTED = 2
"""By how many standard errors the held-out loss may exceed its lowest, as if by chance."""


@dataclass(frozen=True)
class ImitationSettings:
    """Cloning recorded games. A step is one recorded decision, fitted once."""

    recording: tuple[str, ...] = ()
    """A file from `league match --record` or `league watch --record`. Repeatable."""
    player: tuple[str, ...] = ()
    """Whose decisions to clone; by default the human's, or the only player's. Repeatable."""
    held_out: float | None = ranged(None, 0.0, 0.5)
    """The share of episodes kept to detect overfitting: 0.1, or 0 if there are under 100."""
    minibatch: int | None = ranged(None, 2, 1 << 20)
    """Decisions in each gradient step."""
    learning_rate: float = ranged(1e-2, 0.0, 1.0)
    """The first rate; it falls to 1% of that as the budget is spent."""


class Imitation:
    Settings = ImitationSettings
    meets_opponents, warm_starts = False, True

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        return None

    @staticmethod
    def resolved(
        settings: ImitationSettings, game: Game, responding: bool, most_steps: int | None = None
    ) -> ImitationSettings:
        if not settings.recording:
            raise UserError(
                "imitation needs games to clone. Record some with `league match --record FILE`, "
                "and give --imitation.recording FILE."
            )
        files = tuple(str(user_path(file).resolve()) for file in settings.recording)
        minibatch = 512 if game.spec.observation_size <= 1024 else 64
        return filled(replace(settings, recording=files), minibatch=minibatch)

    def __init__(self, setup: Setup, given: ImitationSettings) -> None:
        settings = self.resolved(given, setup.game, setup.responding)
        assert settings.minibatch is not None
        self._rate, self._minibatch = settings.learning_rate, settings.minibatch
        self._games = games = load_recordings(settings.recording, setup.game.spec)
        self._digest = np.frombuffer(games.sha256().encode(), np.uint8)
        self._network = network = first_network(setup)
        self._actor, self._optimiser = NetworkPolicy(network), Optimiser(network, MAX_NORM)

        rng, most = np.random.default_rng(setup.seed), MINIBATCHES * self._minibatch
        rows = _demonstrated(games, settings.player)
        self._fitted, self._held = _split(games, rows, settings.held_out, most, rng)
        self._firsts = self._fitted[games.firsts[self._fitted]]
        self._held_firsts = self._held[games.firsts[self._held]]
        self._episode_steps = 1 + float(games.steps[rows[games.following[rows] < 0]].mean())
        # The value head learns the return that followed, which a later --init can build on.
        self._following = np.where(games.following < 0, ENDED, games.following).astype(np.int32)
        nothing = np.zeros(len(games.rewards), np.float32)
        self._returns = advantages(games.rewards, nothing, self._following, 1.0, 1.0)
        network.returns.follow(network.tensor(self._returns[self._fitted]), network.value_heads())
        if setup.init is None:
            network.track(games.decisions().rows(rng.permutation(self._fitted)[:most]))
        self._player = copy.deepcopy(network).requires_grad_(False)
        self._lowest = self._held_out_losses(rng)

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        rate, steps, losses = self._rate * (1 - (1 - LAST_RATE) * progress), 0, []
        experience = self._experience(*self._sample(rng))
        for batch in self._minibatches(experience, rng):
            surprise, value_loss, entropy = (one.mean() for one in self._losses(experience, batch))
            self._optimiser.step(surprise + VALUE_WEIGHT * value_loss, rate)
            losses.append([float(one.detach()) for one in (surprise, value_loss, entropy)])
            steps += len(batch.rows)
            if enough(steps):
                break
        means = np.mean(losses, axis=0).tolist()
        metrics = dict(zip(("loss", "value_loss", "entropy"), means, strict=True))
        overfitted = False
        if len(self._held):
            held_out = self._held_out_losses(rng)
            metrics["held_out_loss"], rise = float(held_out.mean()), held_out - self._lowest
            overfitted = bool(rise.mean() > OVERFITTED * rise.std() / np.sqrt(len(rise)))
            self._lowest = held_out if rise.mean() < 0 else self._lowest
        if not overfitted:
            self._player.load_state_dict(self._network.state_dict())
        return Report(steps, round(steps / self._episode_steps), metrics | {"learning_rate": rate})

    def _losses(self, experience: Experience, batch: Minibatch) -> tuple[Tensor, Tensor, Tensor]:
        """Return each decision's −log π(a | s), its value's squared error, and its entropy."""
        network, decisions = self._network, experience.decisions().rows(batch.rows)
        outputs = network.forward(decisions, batch.starts)
        policy = network.distribution(outputs, decisions)
        surprise = -policy.log_probability(network.tensor(experience.actions[batch.rows]))
        returns = network.tensor(experience.values[batch.rows])
        targets = (returns - network.returns.mean) / network.returns.spread
        return surprise, (outputs.values - targets).square(), policy.entropy()

    @torch.no_grad()
    def _held_out_losses(self, rng: np.random.Generator) -> Floats:
        losses = np.zeros(len(self._held))
        if len(losses):
            experience = self._experience(*self._remembered(self._held_firsts))
            for batch in self._minibatches(experience, rng):
                losses[batch.rows] = self._losses(experience, batch)[0].numpy(force=True)
        return losses

    def _minibatches(self, experience: Experience, rng: np.random.Generator) -> list[Minibatch]:
        recurrent = self._network.blueprint.settings.recurrent
        return minibatches(experience, self._minibatch, recurrent, rng)

    def _sample(self, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Draw rows and their memory. A network that has one needs agents' whole episodes."""
        share = min(1, MINIBATCHES * self._minibatch / len(self._fitted))
        pool = self._firsts if self._actor.memory_size else self._fitted
        drawn = rng.choice(pool, max(1, round(share * len(pool))), replace=False)
        if self._actor.memory_size:
            return self._remembered(drawn)
        return drawn, np.empty((len(drawn), 0), np.float32)

    def _remembered(self, firsts: Ints) -> tuple[Ints, Floats]:
        found = [(rows, one.memory) for rows, one in replayed(self._actor, self._games, firsts)]
        rows, memory = (np.concatenate(column) for column in zip(*found, strict=True))
        return rows, memory

    def _experience(self, rows: Ints, memory: Floats) -> Experience:
        """Lay rows out as a rollout would, with the return that followed as their value."""
        games, order = self._games, np.argsort(rows)
        rows, unused = rows[order], np.empty((len(rows), 0))
        following = self._following[rows]
        return Experience(
            observations=games.observations[rows],
            masks=games.masks[rows],
            agents=games.agents[rows],
            memory=memory[order],
            envs=games.episodes[rows],
            actions=games.actions[rows],
            log_probabilities=games.log_probabilities[rows],
            values=self._returns[rows],
            rewards=games.rewards[rows],
            following=np.where(following < 0, ENDED, np.searchsorted(rows, following)),
            all_observations=unused,
            all_actions=unused,
        )

    @property
    def policy(self) -> Storable:
        return self._actor

    def freeze(self) -> Storable:
        """The player is the last network that had not overfitted."""
        return NetworkPolicy(copy.deepcopy(self._player))

    def state(self) -> State:
        return nested(
            network=weights_of(self._network),
            player=weights_of(self._player),
            optimiser=self._optimiser.state(),
            fit={"lowest": self._lowest, "digest": self._digest},
        )

    def restore(self, state: Mapping[str, Array]) -> None:
        if not np.array_equal(state["fit/digest"], self._digest):
            raise UserError("This run's recordings have changed since it began to clone them.")
        load_weights(self._network, part(state, "network"))
        load_weights(self._player, part(state, "player"))
        self._optimiser.restore(part(state, "optimiser"))
        copy_into({"lowest": self._lowest}, part(state, "fit"))

    def close(self) -> None:
        """It holds no envs."""


def _demonstrated(games: Recording, players: tuple[str, ...]) -> Ints:
    """Return the rows to clone."""
    names = list(dict.fromkeys(games.players))
    if not players and HUMAN not in names and len(names) > 1:
        raise UserError(
            f"Say whose games to clone with --imitation.player: any of {', '.join(names)}."
        )
    chosen = players or (HUMAN if HUMAN in names else names[0],)
    rows = np.flatnonzero(games.seats_of(chosen)[games.episodes, games.agents])
    if not len(rows):
        raise UserError(f"The recordings hold no decision by {' or '.join(chosen)}.")
    return rows


def _split(
    games: Recording, rows: Ints, share: float | None, most: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return the rows to fit, and about `most` at most to hold out, as whole episodes."""
    episodes = np.unique(games.episodes[rows])
    if share is None:
        share = 0.1 * (len(episodes) >= EPISODES_TO_SPARE)
    count = min(int(share * len(episodes)), max(1, most * len(episodes) // len(rows)))
    held = np.isin(games.episodes[rows], rng.choice(episodes, count, replace=False))
    return rows[~held], rows[held]
