"""What every learner offers, and what it is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from envs.arrays import Array
from envs.game import Game
from envs.spec import GameSpec
from marl.opponents import Episodes, Opponents, Sides
from marl.policy import Policy, Storable
from marl.settings import NetworkSettings
from marl.state import State


@dataclass(frozen=True)
class Setup:
    game: Game
    opponents: Opponents | None = None
    """None is pure self-play."""
    network: NetworkSettings = field(default_factory=NetworkSettings)
    seed: int = 0
    workers: int | None = None
    device: str = "cpu"
    sides: Sides | None = None
    """The seats to learn against an opponent, each as a task of its own; None is the game's."""
    responding: bool = False
    """The aim is a best response to the opponents, which need not mix its actions."""
    init: Policy | None = None
    """The player to start from, for a learner that has `warm_starts`."""


class Report(NamedTuple):
    """What one iteration did."""

    steps: int
    finished: int
    """How many episodes ended."""
    metrics: dict[str, float]
    episodes: Episodes | None = None


class Learner(Protocol):
    @property
    def policy(self) -> Policy:
        """The policy as it is now; it goes on changing."""

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        """Play and update once. `progress` runs from 0 to 1, and `enough(steps)` ends play early.

        All randomness comes from `rng`, and nothing reads the clock.
        """

    def freeze(self) -> Storable:
        """Return a copy of the policy that later learning leaves alone."""

    def state(self) -> State: ...

    def restore(self, state: Mapping[str, Array]) -> None: ...

    def close(self) -> None: ...


class LearnerClass(Protocol):
    Settings: type[Any]
    """A frozen dataclass of its options, from which their flags, keys and help are made."""
    warm_starts: bool
    """Whether it can start from a player's weights."""
    meets_opponents: bool
    """Whether it can learn against others, and not only against itself."""

    def __call__(self, setup: Setup, settings: Any) -> Learner: ...

    def objection(self, spec: GameSpec, network: NetworkSettings) -> str | None:
        """Return what it needs that this game or network lacks."""

    def resolved(
        self, settings: Any, game: Game, responding: bool, most_steps: int | None = None
    ) -> Any:
        """Return its settings, with those left open chosen by the game's traits.

        `most_steps` is the longest iteration that the budget has room for.
        """
