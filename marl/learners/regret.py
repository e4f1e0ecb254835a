"""Sampled counterfactual regret minimisation with networks, in the family of DREAM and Deep CFR.

The current policy is regret matching on each view's summed regrets, which one network predicts
until the view is well known. A second is distilled from the policies' average, and is the player.
"""

import copy
from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from envs.arrays import Array, Ints
from envs.batch import NOBODY, Batch
from envs.game import Game
from envs.spec import GameSpec
from marl.learners.learner import Report, Setup
from marl.learners.regret_estimates import Baseline, Moves, accumulate, choose, first_met
from marl.making_way import making_way_for
from marl.networks.distributions import Categorical
from marl.networks.network import Network, load_weights, weights_of
from marl.networks.optimiser import Optimiser
from marl.networks.policy import NetworkPolicy
from marl.sampling import normalised
from marl.settings import NetworkSettings, RegretSettings, filled
from marl.state import State, copy_into, nested, part
from marl.view_memory import ViewMemory

MEMORY_BYTES = 1 << 29
FINISH, FINISHING_STEPS = 0.95, 12
FIRST_EPISODES, GROWTH = 256, 10
SETTLING = 10
PHASES = 1 << 18
MARGIN = 0.05
VALUE_WEIGHT = 0.002
WELL_KNOWN = 300
"""Visits after which a view's own sums beat the network, whose errors keep play circling."""


class Regret:
    Settings = RegretSettings
    meets_opponents = warm_starts = False

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        needs = {
            "two agents": len(spec.agents) == 2,
            "a zero-sum game": spec.setting == "adversarial",
            "Discrete actions": spec.discrete,
            "perfect recall or information": spec.perfect_recall or spec.perfect_information,
            "a network without memory": not (network.recurrent or network.stack),
        }
        return " and ".join(need for need, met in needs.items() if not met) or None

    @staticmethod
    def resolved(
        settings: RegretSettings, game: Game, responding: bool, most_steps: int | None = None
    ) -> RegretSettings:
        return filled(settings, episodes=16384 if game.compiled else 512)

    def __init__(self, setup: Setup, settings: RegretSettings) -> None:
        spec, self._game = setup.game.spec, setup.game
        self._settings = self.resolved(settings, setup.game, setup.responding)
        assert self._settings.episodes
        self._networks = {
            name: Network.for_game(spec, setup.network, setup.seed).on(setup.device)
            for name in ("regrets", "average")
        }
        self._optimisers = {
            name: Optimiser(network, max_norm=10) for name, network in self._networks.items()
        }
        row, one = np.zeros(spec.mask_size, np.float32), np.zeros((), np.float32)
        # These grow without end, and in float32 would soon lose what is added to them.
        totals = {"average": row.astype(np.float64), "visits": one.astype(np.float64)}
        self._memory = ViewMemory(spec, regrets=row, policy=row, values=one, met=one, **totals)
        row_bytes = spec.observation_size * spec.observation_dtype.itemsize + 17 * spec.mask_size
        self._capacity = min(settings.memory, MEMORY_BYTES // row_bytes)
        self._baseline = Baseline.empty(spec.mask_size)
        self._phases = np.random.default_rng(setup.seed).integers(
            2**32, size=PHASES, dtype=np.uint32
        )
        self._iteration = np.zeros(1, np.int64)
        self._kept = None
        if not self._game.compiled:
            episodes, workers = self._settings.episodes, setup.workers
            self._kept = self._game.batch(episodes, setup.seed, restart=False, workers=workers)

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        settings, memory = self._settings, self._memory
        self._iteration += 1
        iteration = int(self._iteration[0])
        explorer = iteration % 2  # Taking turns converges much faster than updating together.
        # Early policies change fast, so early iterations are small.
        episodes = min(settings.episodes or 0, FIRST_EPISODES + GROWTH * iteration)
        batch = self._kept or self._game.batch(episodes, int(rng.integers(2**63)), restart=False)
        with making_way_for(self._game):
            moves, met, steps = self._play(batch, explorer)

        seen = memory["agents"], memory["masks"], memory["policy"]
        sums = memory["regrets"], memory["average"], memory["visits"], memory["values"]
        accumulate(
            moves, batch.num_envs, explorer, *seen, self._baseline, *sums, float(iteration) ** 2
        )
        memory["regrets"][met] = memory["regrets"].take(met, axis=0).clip(min=0)  # As in CFR+.
        memory["met"][met] = False

        rate, views = settings.learning_rate * (1 - 2 / 3 * progress), (met, moves.views)
        metrics: dict[str, float] = {}
        if memory["visits"].take(met).min() < WELL_KNOWN:
            metrics["regret_loss"] = self._fit("regrets", views, settings.fit_steps, rate, rng)
        # The average moves slowly, so its network keeps up cheaply, and catches up at the end.
        finishing = max(0, progress - FINISH) / (1 - FINISH)
        rate = settings.learning_rate / 2 * (1 - 0.99 * finishing)
        average_loss = self._fit("average", views, FINISHING_STEPS if finishing else 1, rate, rng)

        if len(memory) > self._capacity:
            memory.keep(np.argsort(-memory["visits"], kind="stable")[: self._capacity // 2])
        metrics |= {"average_loss": average_loss, "views": len(memory)}
        return Report(steps, batch.num_envs, metrics)

    def _play(self, batch: Batch, explorer: int) -> tuple[Moves, Ints, int]:
        """Play one episode in each env, for the moves, the distinct views and the step count."""
        memory, slots = self._memory, batch.spec.slots
        reach, history = np.ones(batch.num_envs, np.float32), np.zeros(batch.num_envs, np.uint64)
        step, played, met, steps = batch.reset(), [], [], 0
        while len(acting := np.flatnonzero(step.actors != NOBODY)):
            agents = step.actors.take(acting)
            observations, masks = (
                array.reshape(step.actors.size, -1).take(acting, axis=0)
                for array in (step.observations, step.masks)
            )
            views = memory.rows_of(observations, masks, agents)
            met.append(first_met(views, memory["met"]))
            self._match_regrets(met[-1])
            policy = memory["masks"], memory["policy"], explorer, self._settings.exploration
            moves = choose(acting // slots, views, agents, *policy, self._phases, reach, history)
            actions = np.zeros(step.actors.size, np.int32)
            actions[acting] = moves.actions
            step = batch.step(actions.reshape(step.actors.shape))
            # Of two simultaneous moves, the second is treated as the one that is paid.
            last = np.r_[moves.episodes[1:] != moves.episodes[:-1], True]
            moves.rewards[:] = step.rewards[:, 0].take(moves.episodes) * last
            played.append(moves)
            steps += int(np.count_nonzero(last))
        moves = Moves(*(np.concatenate(column) for column in zip(*played, strict=True)))
        return moves, np.concatenate(met), steps

    @torch.inference_mode()
    def _match_regrets(self, rows: Ints) -> None:
        """Play each action in proportion to its regret, where that is positive."""
        memory = self._memory
        regrets, masks = (memory[name].take(rows, axis=0) for name in ("regrets", "masks"))
        if len(new := np.flatnonzero(memory["visits"].take(rows) < WELL_KNOWN)):
            predicted = self._networks["regrets"].forward(memory.decisions(rows[new])).policy
            regrets[new] = predicted.numpy(force=True).clip(min=0) * masks[new]
        memory["policy"][rows] = normalised(regrets, masks)

    def _fit(
        self, name: str, views: tuple[Ints, Ints], steps: int, rate: float, rng: np.random.Generator
    ) -> float:
        """Move a network toward its column of sums, normalised per view. Return the last loss.

        `views` are those just met: each once, and each as often as it was met.
        """
        error = _squared_error if name == "regrets" else _divergence
        memory, network, size = self._memory, self._networks[name], self._settings.minibatch
        if len(memory) <= size:
            importance = np.sqrt(memory["visits"], dtype=np.float32)
            rows, weights = np.arange(len(memory)), importance / importance.sum()
        else:
            # Half by how often they are met, and half evenly, so that rare views are learned too.
            rows = np.stack([rng.choice(some, steps * size // 2 + 1) for some in views], axis=1)
            rows = rows.ravel()[: steps * size]
            weights = np.full(size, 1 / size, np.float32)
        chosen = memory.decisions(rows)
        sums = memory[name].take(rows, axis=0).astype(np.float32, copy=False)
        targets = network.tensor(normalised(sums, chosen.masks))
        values = network.tensor(memory["values"].take(rows))
        if self._iteration[0] <= SETTLING:  # After that, fixed scales are easier to fit.
            network.track(chosen)
            network.returns.follow(values, network.value_heads())
        values = (values - network.returns.mean) / network.returns.spread
        for step in range(steps):
            first = step * len(weights) % len(rows)
            some = slice(first, first + len(weights))
            decisions = chosen.rows(some)
            outputs = network.forward(decisions)
            errors = error(outputs.policy, targets[some], network.tensor(decisions.masks))
            if name == "average":  # Values are only for show, so they count for little.
                errors = errors + VALUE_WEIGHT * (outputs.values - values[some]).square()
            loss = errors @ network.tensor(weights)
            self._optimisers[name].step(loss, rate)
        return float(loss.detach())

    @property
    def policy(self) -> NetworkPolicy:
        return NetworkPolicy(self._networks["average"])

    def freeze(self) -> NetworkPolicy:
        return NetworkPolicy(copy.deepcopy(self._networks["average"]).requires_grad_(False))

    def _live_arrays(self) -> State:
        return {"iteration": self._iteration, "phases": self._phases, **self._baseline._asdict()}

    def state(self) -> State:
        state = nested(own=self._live_arrays(), memory=self._memory.state())
        for name, network in self._networks.items():
            optimiser = self._optimisers[name].state()
            state |= nested(**{name: nested(weights=weights_of(network), optimiser=optimiser)})
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        copy_into(self._live_arrays(), part(state, "own"))
        self._memory.restore(part(state, "memory"))
        for name, network in self._networks.items():
            load_weights(network, part(state, f"{name}/weights"))
            self._optimisers[name].restore(part(state, f"{name}/optimiser"))

    def close(self) -> None:
        if self._kept:
            self._kept.close()


def _squared_error(predicted: Tensor, target: Tensor, masks: Tensor) -> Tensor:
    """An action without regret is only pushed a little below zero, where it is never played."""
    predicted = torch.where(target > 0, predicted, (predicted + MARGIN).relu())
    return ((predicted - target).square() * masks).sum(dim=1)


def _divergence(logits: Tensor, target: Tensor, masks: Tensor) -> Tensor:
    """KL(target ‖ softmax(logits))."""
    return (torch.xlogy(target, target).T - target.T * Categorical(logits, masks).logs).sum(dim=0)
