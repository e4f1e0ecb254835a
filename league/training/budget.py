"""How far through its budget a run is. A budget in steps never reads the clock."""

from collections.abc import Callable

from league.config import TrainConfig


class Budget:
    def __init__(self, config: TrainConfig, clock: Callable[[], float], steps: int) -> None:
        self.clock, self.steps = clock, steps
        self.reserve = 0.0
        """Seconds kept back for the last freeze."""
        self._config = config

    @property
    def position(self) -> tuple[int, float]:
        return self.steps, self.clock()

    def share(self, steps: int, seconds: float) -> float:
        if self._config.steps is not None:
            return steps / self._config.steps
        assert self._config.seconds is not None
        return seconds / max(self._config.seconds - self.reserve, self._config.seconds / 2)

    def progress(self, more_steps: int = 0) -> float:
        return min(1.0, self.share(self.steps + more_steps, self.clock()))

    def periods_since(self, position: tuple[int, float]) -> float:
        """Count from the start of the period that holds `position`, so that freezes don't drift."""
        periods = self._config.freezes
        return self.share(*self.position) * periods - int(self.share(*position) * periods + 1e-9)
