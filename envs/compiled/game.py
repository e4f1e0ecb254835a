"""Compiled rules as a Game."""

from envs.compiled.batch import CompiledBatch
from envs.compiled.kernels import Kernels
from envs.compiled.model import CompiledModel
from envs.compiled.rules import Rules


class CompiledGame:
    compiled = True

    def __init__(self, rules: Rules) -> None:
        self.rules, self.spec = rules, rules.spec
        self._kernels = Kernels(rules)

    def batch(
        self,
        num_envs: int,
        seed: int = 0,
        *,
        restart: bool = True,
        workers: int | None = None,
        render: bool = False,
    ) -> CompiledBatch:
        """Threads take the place of workers, and every batch can be drawn."""
        return CompiledBatch(self.rules, self._kernels, num_envs, seed, restart)

    def model(self) -> CompiledModel:
        return CompiledModel(self.rules, self._kernels)
