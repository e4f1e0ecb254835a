"""An environment written in Python as a Game."""

from dataclasses import replace

from envs.adapters.batch import AdaptedBatch
from envs.adapters.share import Plan
from envs.errors import UnsupportedError
from envs.game import Model


class AdaptedGame:
    compiled = False

    def __init__(self, plan: Plan, batch_class: type[AdaptedBatch] = AdaptedBatch) -> None:
        self.spec, self.plan, self._batch_class = plan.spec, plan, batch_class

    def batch(
        self,
        num_envs: int,
        seed: int = 0,
        *,
        restart: bool = True,
        workers: int | None = None,
        render: bool = False,
    ) -> AdaptedBatch:
        """A batch that renders keeps its envs in this process."""
        plan = replace(self.plan, seed=seed, restart=restart, render=render)
        return self._batch_class(plan, num_envs, workers)

    def model(self) -> Model:
        raise UnsupportedError(f"{self.spec.name} has no tree: its env cannot list its outcomes.")
