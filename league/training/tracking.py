"""Following exploitability while a run trains, by the best method that a tenth of its time buys."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from envs.errors import UnsupportedError
from envs.tree import MAX_NODES, Tree
from league.evaluation.arena import Arena
from league.evaluation.bounds import bound, deviators
from league.evaluation.exploitability import TRAINING_SHARE, exact_tree
from league.evaluation.exploiters import train_exploiters
from marl.policy import Policy
from marl.solvers.best_response import evaluate_plan
from marl.solvers.plans import plan_of

TIME_SHARE = {True: 0.08, False: 0.025}
"""By whether the game is compiled. A measurement can overrun, and Python envs repay it poorly."""
NODES_PER_SECOND = {True: 1_500_000, False: 30_000}
"""Roughly how fast a tree is built, by whether the game is compiled."""
LEARNED_SECONDS = 5.0
FEWEST_EPISODES = 16


class Tracker:
    """Nothing that it finds, or spends, has any effect on the players."""

    def __init__(self, arena: Arena, clock: Callable[[], float], workers: int | None) -> None:
        self._arena, self._clock, self._workers = arena, clock, workers
        self._start, self.spent, self._last_cost = clock(), 0.0, 0.0
        self._tree: Tree | None = None
        self._nodes_tried = 0

    @property
    def last_cost(self) -> float:
        """Seconds that the champion's measurement will take: only an exact one is always made."""
        return 0.0 if self._tree is None else self._last_cost

    def measure(
        self,
        policy: Policy,
        rivals: Callable[[], Mapping[str, Policy]],
        episode_seconds: float,
        last: bool,
        rng: np.random.Generator,
    ) -> dict[str, Any] | None:
        """Return a line of metrics, or None if no method is affordable yet."""
        began = self._clock()
        allowance = self._earned() - self.spent
        self._try_tree(policy)
        measuring, figure = self._clock(), None
        with suppress(UnsupportedError):  # Some players cannot share a team, or state a plan.
            if self._tree is not None and (last or allowance > self._last_cost):
                gains = evaluate_plan(self._tree, plan_of(self._tree, policy)).gains
                figure = {"exploitability": float(gains.mean()), "method": "exact", "exact": True}
            elif self._tree is None and not last:
                figure = self._bound(policy, rivals(), episode_seconds, began + allowance, rng)
        self.spent += self._clock() - began
        if figure:
            self._last_cost = self._clock() - measuring
        return figure

    def _earned(self) -> float:
        return TIME_SHARE[self._arena.game.compiled] * (self._clock() - self._start)

    def _try_tree(self, policy: Policy) -> None:
        """Build the tree if it fits the allowance, and try again when that has grown fourfold."""
        game = self._arena.game
        earned = self._earned()
        nodes = min(
            MAX_NODES,
            max(
                20_000 if game.compiled else 1000, int(earned * NODES_PER_SECOND[game.compiled] / 2)
            ),
        )
        if self._tree is None and nodes > 4 * self._nodes_tried:
            self._nodes_tried = nodes
            with suppress(UnsupportedError):
                self._tree = exact_tree(game, policy, nodes)

    def _bound(
        self,
        policy: Policy,
        rivals: Mapping[str, Policy],
        episode_seconds: float,
        deadline: float,
        rng: np.random.Generator,
    ) -> dict[str, Any] | None:
        game, clock, method = self._arena.game, self._clock, "league"
        seats, seconds = len(deviators(game.spec)), deadline - clock()
        fewest = FEWEST_EPISODES * (len(rivals) + 1) * seats * (8 if game.compiled else 1)
        if len(game.spec.agents) == 1 or seconds < max(
            self._last_cost / 2, fewest * episode_seconds
        ):
            return None
        if game.compiled and seconds > LEARNED_SECONDS:
            until, method = clock() + TRAINING_SHARE * seconds, "learned"
            rivals = {**rivals, **train_exploiters(game, policy, clock, until, rng, self._workers)}
        found = bound(self._arena, policy, rivals, clock, deadline, rng).nash_conv * (1 / seats)
        return {
            "exploitability": found.mean,
            "method": method,
            "exact": False,
            "interval": found.interval,
        }
