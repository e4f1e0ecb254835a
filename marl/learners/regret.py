"""Sampled counterfactual regret minimisation with networks, in the family of DREAM and Deep CFR.

One network predicts each view's summed regrets, and regret matching on its output is the current
policy. A second is distilled from the average of those policies, and is the player.
"""

import copy
import os
from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from envs.arrays import Array, Ints
from envs.batch import NOBODY
from envs.game import Game
from envs.spec import GameSpec
from marl.learners.learner import Report, Setup
from marl.learners.regret_estimates import Baseline, Moves, accumulate, choose
from marl.networks.distributions import Categorical
from marl.networks.network import Network, load_weights, weights_of
from marl.networks.optimiser import Optimiser
from marl.networks.policy import NetworkPolicy
from marl.sampling import normalised
from marl.settings import NetworkSettings, RegretSettings, filled
from marl.state import State, copy_into, nested, part
from marl.threads import leaving_cores_to
from marl.view_memory import ViewMemory

E = lambda k, d: type(d)(os.environ.get(k, d))

MEMORY_BYTES = 1 << 29
FINISH = 0.93


class Regret:
    meets_opponents = False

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
    def resolved(settings: RegretSettings, game: Game, responding: bool) -> RegretSettings:
        return filled(settings, episodes=16384 if game.compiled else 512)

    def __init__(self, setup: Setup, settings: RegretSettings) -> None:
        spec, self._game = setup.game.spec, setup.game
        self._settings = self.resolved(settings, setup.game, setup.responding)
        assert self._settings.episodes
        self._networks = {
            name: Network.for_game(spec, setup.network, setup.seed, valued=False).on(setup.device)
            for name in ("regrets", "average")
        }
        self._optimisers = {
            name: Optimiser(net, max_norm=10) for name, net in self._networks.items()
        }
        row = (spec.mask_size,)
        self._memory = ViewMemory(spec, regrets=row, average=row, policy=row, visits=(), current=())
        row_bytes = spec.observation_size * spec.observation_dtype.itemsize + 13 * spec.mask_size
        self._capacity = min(settings.memory, MEMORY_BYTES // row_bytes)
        self._baseline = Baseline.empty(spec.mask_size)
        self._iteration = np.zeros(1, np.int64)
        self._batch = self._game.batch(
            self._settings.episodes, setup.seed, restart=False, workers=setup.workers
        )

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        settings, memory = self._settings, self._memory
        self._iteration += 1
        with leaving_cores_to(self._game):
            moves, steps = self._play(rng)

        seen = memory["agents"], memory["masks"], memory["policy"]
        sums = memory["regrets"], memory["average"], memory["visits"]
        weight = float(self._iteration[0]) ** E("POW", 2.0)
        accumulate(moves, self._batch.num_envs, *seen, self._baseline, *sums, weight)
        np.maximum(memory["regrets"], 0, out=memory["regrets"])  # The floor of CFR+.

        rate = settings.learning_rate * (1 - E("COOL", 2 / 3) * progress)
        regret_loss = self._fit("regrets", _squared_error, settings.fit_steps, rate, rng)
        # The average moves slowly, so its network keeps up cheaply, and catches up at the end.
        finishing = max(0, progress - FINISH) / (1 - FINISH)
        effort = 8 * settings.fit_steps if finishing else 1
        rate = settings.learning_rate * (1 - 0.99 * finishing)
        average_loss = self._fit("average", _divergence, effort, rate, rng)

        if len(memory) > self._capacity:
            memory.keep(np.argsort(-memory["visits"], kind="stable")[: self._capacity // 2])
        metrics = {"regret_loss": regret_loss, "average_loss": average_loss, "views": len(memory)}
        return Report(steps, self._batch.num_envs, metrics)

    def _play(self, rng: np.random.Generator) -> tuple[Moves, int]:
        """Play one episode in each env, and return its moves and the steps taken."""
        batch, memory, slots = self._batch, self._memory, self._batch.spec.slots
        reach, history = np.ones(batch.num_envs, np.float32), np.zeros(batch.num_envs, np.uint64)
        step, played, steps = batch.reset(), [], 0
        memory["current"][:] = False
        while len(acting := np.flatnonzero(step.actors != NOBODY)):
            agents = step.actors.take(acting)
            observations, masks = (
                array.reshape(step.actors.size, -1).take(acting, axis=0)
                for array in (step.observations, step.masks)
            )
            views = memory.rows_of(observations, masks, agents)
            self._update_policy(views)
            policy = memory["masks"], memory["policy"], self._settings.exploration
            fractions = rng.random(len(acting), np.float32)
            moves = choose(acting // slots, views, agents, *policy, fractions, reach, history)
            actions = np.zeros(step.actors.size, np.int32)
            actions[acting] = moves.actions
            step = batch.step(actions.reshape(step.actors.shape))
            # Of two simultaneous moves, the second is treated as the one that is paid.
            last = np.r_[moves.episodes[1:] != moves.episodes[:-1], True]
            moves.rewards[:] = step.rewards[:, 0].take(moves.episodes) * last
            played.append(moves)
            steps += np.count_nonzero(last)
        return Moves(*(np.concatenate(column) for column in zip(*played, strict=True))), int(steps)

    @torch.inference_mode()
    def _update_policy(self, views: Ints) -> None:
        """Match the predicted regrets, at those of the views not yet met in this iteration."""
        memory = self._memory
        small = len(memory) <= 2 * self._settings.minibatch
        rows = (
            np.flatnonzero(memory["current"] == 0)
            if small
            else np.unique(views[memory["current"].take(views) == 0])
        )
        if len(rows):
            decisions = memory.decisions(rows)
            predicted = self._networks["regrets"].forward(decisions).policy.numpy(force=True)
            if E("TAB", 0):
                predicted = memory["regrets"][rows]
            memory["policy"][rows] = normalised(
                predicted.clip(min=0) * decisions.masks, decisions.masks
            )
            memory["current"][rows] = True

    def _fit(
        self,
        name: str,
        error: Callable[[Tensor, Tensor, Tensor], Tensor],
        steps: int,
        rate: float,
        rng: np.random.Generator,
    ) -> float:
        """Move a network toward its column of sums, normalised per view. Return the last loss."""
        memory, network, size = self._memory, self._networks[name], self._settings.minibatch
        importance = memory["visits"] ** E("VP", 0.5)
        if len(memory) <= size:
            batches, weights = [np.arange(len(memory))] * steps, importance / importance.sum()
        else:
            ladder = np.cumsum(importance, dtype=np.float64)
            batches = list(np.searchsorted(ladder, rng.random((steps, size)) * ladder[-1]))
            weights = np.full(size, 1 / size, np.float32)
        for rows in batches:
            decisions = memory.decisions(rows)
            target = network.tensor(normalised(memory[name][rows], decisions.masks)).float()
            errors = error(
                network.forward(decisions).policy, target, network.tensor(decisions.masks)
            )
            loss = errors @ network.tensor(weights)
            self._optimisers[name].step(loss, rate)
        if self._iteration[0] == 1:
            network.track(decisions)
        return float(loss.detach())

    @property
    def policy(self) -> NetworkPolicy:
        return NetworkPolicy(self._networks["average"])

    def freeze(self) -> NetworkPolicy:
        return NetworkPolicy(copy.deepcopy(self._networks["average"]).requires_grad_(False))

    def _live_arrays(self) -> State:
        own = {"iteration": self._iteration, **self._baseline._asdict()}
        return nested(own=own, batch=self._batch.live_arrays())

    def state(self) -> State:
        state = self._live_arrays() | nested(memory=self._memory.state())
        for name, network in self._networks.items():
            optimiser = self._optimisers[name].state()
            state |= nested(**{name: nested(weights=weights_of(network), optimiser=optimiser)})
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        copy_into(self._live_arrays(), state)
        self._memory.restore(part(state, "memory"))
        for name, network in self._networks.items():
            load_weights(network, part(state, f"{name}/weights"))
            self._optimisers[name].restore(part(state, f"{name}/optimiser"))

    def close(self) -> None:
        self._batch.close()


def _squared_error(predicted: Tensor, target: Tensor, masks: Tensor) -> Tensor:
    if E("HINGE", 1):
        predicted = torch.where(target > 0, predicted, predicted.relu())
    return ((predicted - target).square() * masks).sum(dim=1)


def _divergence(logits: Tensor, target: Tensor, masks: Tensor) -> Tensor:
    """KL(target ‖ softmax(logits))."""
    return (torch.xlogy(target, target).T - target.T * Categorical(logits, masks).logs).sum(dim=0)
