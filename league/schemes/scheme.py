"""What a scheme is: its entrants, each a few rules over what it knows of the league."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from envs.arrays import Floats, Ints
from league.evaluation.payoffs import Payoffs
from league.store.origin import Traits
from marl.opponents import LEARNER

# Opponents are the ids of frozen players, or one of these.
SELF = LEARNER
CURRENT_MAIN = -1
MIXTURE = -2

MAIN, FIXED = "main", "fixed"


class Field(Protocol):
    """The league as one entrant sees it."""

    def frozen(self, *lineages: str) -> Ints:
        """Return the players frozen from these entrants, or from any, oldest first."""

    def win_rates(self, opponents: Ints) -> Floats:
        """Return how the entrant has lately done against each: 0 is all losses, 1 all wins."""

    @property
    def age(self) -> float:
        """Freezing periods since the entrant was last frozen."""


@dataclass(frozen=True)
class Entrant:
    """A learner's part in a league."""

    name: str
    opponent: Callable[[Field, np.random.Generator], int]
    share: float = 1.0
    """Of the training steps, relative to the other entrants'."""
    lifetime: float = 1.0
    """It is frozen after this many periods at the latest."""
    ready: Callable[[Field], bool] = lambda _: False
    """Whether it is to be frozen sooner."""
    reset_chance: float = 0.0
    """Of starting again from new weights once frozen."""
    responding: bool = False
    """It seeks a best response to its opponents, and not a policy that is safe against all."""


@dataclass(frozen=True)
class Scheme:
    entrants: tuple[Entrant, ...]
    """The first is the main one."""
    meets_others: bool = True
    fixed_share: float = 0.25
    """How often an opponent is one of the run's fixed ones, if it has any."""
    match_share: float = 0.05
    """Steps of league matches for each step of training."""
    panel_size: int = 6
    """How many players each newly frozen one meets, besides the fixed ones."""
    mixture: Callable[[Payoffs, Sequence[int], Traits], Floats] | None = None
    """Returns (sides, players) weights over a fully played panel: MIXTURE, and the champion."""


def draw(opponents: Ints, weights: Floats, rng: np.random.Generator) -> int:
    """Draw in proportion to weight; evenly if all weights are 0."""
    ladder = np.cumsum(weights + 1e-9)
    return int(opponents[np.searchsorted(ladder, rng.random() * ladder[-1])])
