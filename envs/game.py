"""What any game offers, built in or adapted: batches to step, and perhaps a model to enumerate."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from envs.arrays import Array, Bools, Floats, Ints
from envs.batch import Batch
from envs.spec import GameSpec


class Nodes(NamedTuple):
    """M positions that follow from given ones, with chance already resolved."""

    states: Array
    """(M, ...) whatever the model needs to go on from each position."""
    parents: Ints
    """(M,) which of the given positions each follows from."""
    probabilities: Floats
    """(M,) the chance of this outcome, given the parent and its actions."""
    rewards: Floats
    """(M, A) what each agent received on the way from the parent."""
    actors: Ints
    """(M, S) as in a Step; all NOBODY where the episode is over."""
    observations: Array
    masks: Bools
    knowledge: Ints | None = None
    """(M, S) a number for what each actor knows, where that can exceed its observation."""


class Model(Protocol):
    """Lists every way that play can go on, in pieces of bounded size."""

    def roots(self) -> Iterator[Nodes]:
        """Yield every position in which an episode can begin; all have parent 0."""

    def children(self, states: Array, actions: Ints) -> Iterator[Nodes]:
        """Yield every outcome of playing `actions` (M, S) in `states`, which stay as they are."""


class Positions(NamedTuple):
    """M positions of a turn-based game, each reached by one step with chance drawn at random."""

    states: Array
    """(M, ...) as in Nodes."""
    actors: Ints
    """(M,) the agent to move, or NOBODY where the episode is over."""
    observations: Array
    """(M, D)"""
    masks: Bools
    """(M, K)"""
    rewards: Floats
    """(M, A) what each agent received in that step."""
    by_chance: Bools
    """(M,) whether chance had a say in it."""

    def rows(self, chosen: Ints) -> "Positions":
        return Positions._make(array.take(chosen, axis=0) for array in self)


@runtime_checkable
class Simulator(Protocol):
    """A model that can also play on from any position of a turn-based game, as search does."""

    def begin(self, count: int, rng: np.random.Generator) -> Positions:
        """Return the first positions of `count` episodes."""

    def sample(self, states: Array, actions: Ints, rng: np.random.Generator) -> Positions:
        """Return an outcome of playing `actions` (M,) in `states`, which stay as they are."""


@runtime_checkable
class PlaysOut(Simulator, Protocol):
    def playouts(self, states: Array, rng: np.random.Generator) -> Floats:
        """Return (M, A) what is still to be received in one episode of random play from each."""


@runtime_checkable
class Searchable(Protocol):
    """A batch that can hand its envs' positions to a search."""

    def positions(self, envs: Ints) -> tuple[Simulator, Array]:
        """Return a simulator, and these envs' states for it."""


class Game(Protocol):
    @property
    def spec(self) -> GameSpec: ...

    @property
    def compiled(self) -> bool:
        """Steps cost nanoseconds, so large batches and many episodes are cheap."""

    def batch(
        self,
        num_envs: int,
        seed: int = 0,
        *,
        restart: bool = True,
        workers: int | None = None,
        render: bool = False,
    ) -> Batch:
        """Return a batch, not yet reset.

        `workers` is the number of processes for envs written in Python: 0 keeps them in this
        one, and None takes as many as help. With `render`, `Batch.snapshot` works.
        """

    def model(self) -> Model:
        """Return the game's model, or raise UnsupportedError."""
