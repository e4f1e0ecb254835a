"""What any game offers, built in or adapted: batches to step, and perhaps a model to enumerate."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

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
