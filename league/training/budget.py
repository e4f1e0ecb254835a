"""How far through its budget a run is. A budget in steps never reads the clock."""

from collections.abc import Callable

from league.config import TrainConfig


class Budget:
    def __init__(
        self, config: TrainConfig, clock: Callable[[], float], steps: int, spent: bool
    ) -> None:
        self.clock, self.steps, self.spent = clock, steps, spent
        self.reserve = 0.0
        """Seconds kept back for the last freeze."""
        self._config = config

    @property
    def position(self) -> tuple[int, float]:
        return self.steps, self.clock()

    def progress(self, more_steps: int = 0) -> float:
        """From 0 to 1, which comes early enough to leave the reserve."""
        if self.spent:
            return 1.0
        share = self._share(self.steps + more_steps, self.clock())
        return min(1.0, share / max(0.5, 1 - self._share(0, self.reserve)))

    def periods_since(self, position: tuple[int, float]) -> float:
        """Count from the start of the period that holds `position`, so that freezes don't drift."""
        periods = self._config.freezes
        return self._share(*self.position) * periods - int(self._share(*position) * periods + 1e-9)

    def outlasts_period(self, more_steps: int, since: float) -> bool:
        """Whether work that began at the time `since` has by itself filled a freezing period."""
        return self._share(more_steps, self.clock() - since) * self._config.freezes >= 1

    def _share(self, steps: int, seconds: float) -> float:
        if self._config.steps is not None:
            return steps / self._config.steps
        assert self._config.seconds is not None
        return seconds / self._config.seconds
