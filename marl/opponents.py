"""Who a learner meets: blocks of envs, each playing one opponent at a time."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from envs.arrays import Bools, Floats, Ints
from marl.policy import Policy
from marl.seating import Seating

LEARNER = 0

Sides = Sequence[tuple[int, ...]]
"""Groups of agents, each played by one policy; together they hold every agent once."""


class Opponents(Protocol):
    """A source of opponents, each known by a number other than LEARNER.

    A negative one stands for a policy that may be replaced, so each rollout asks for it again.
    """

    def draw(self, rng: np.random.Generator) -> int:
        """Return the next opponent, or LEARNER for self-play."""

    def policy(self, opponent: int) -> Policy: ...


class SelfPlay:
    def draw(self, rng: np.random.Generator) -> int:
        return LEARNER

    def policy(self, opponent: int) -> Policy:
        raise KeyError(opponent)


class OneOpponent(NamedTuple):
    opponent: Policy

    def draw(self, rng: np.random.Generator) -> int:
        return 1

    def policy(self, opponent: int) -> Policy:
        return self.opponent


class Episodes(NamedTuple):
    """E finished episodes."""

    opponents: Ints
    sides: Ints
    """The learner's side, by its place in the spec; in self-play it had the others too."""
    returns: Floats
    """(E, A) raw and undiscounted."""

    def own_returns(self, shares: Floats) -> Floats:
        """Return the learner's return per agent, given (sides, A) weights that average a side."""
        weights = np.where(
            (self.opponents == LEARNER)[:, None], 1 / shares.shape[1], shares[self.sides]
        )
        return np.asarray((self.returns * weights).sum(axis=1))


class Blocks:
    """The learner takes the sides in turn, env by env; a block's opponent takes the other seats.

    An episode always finishes against the opponent that it began with. A block draws anew only
    once all its envs have met the current opponent, which bounds the opponents in memory.
    """

    def __init__(self, seating: Seating, source: Opponents, sides: Sides, count: int) -> None:
        envs = np.arange(seating.batch.num_envs)
        self._seating, self._source = seating, source
        self.sides = envs % len(sides)
        self._own = side_members(sides)[self.sides]
        self._blocks = envs * count // len(envs)
        self.drawn = np.full(count, LEARNER, np.int32)
        self.playing = np.full(len(envs), LEARNER, np.int32)

    def redraw(self, rng: np.random.Generator, count: int) -> None:
        """Draw anew for at most `count` blocks."""
        free = np.ones(len(self.drawn), np.bool_)
        free[self._blocks[self.playing != self.drawn[self._blocks]]] = False
        for block in rng.permutation(np.flatnonzero(free))[:count]:
            self.drawn[block] = self._source.draw(rng)
        self.load()

    def load(self) -> None:
        """Seat exactly the opponents that are playing or about to."""
        known, self._seating.policies = self._seating.policies, {}
        for opponent in sorted({*self.drawn.tolist(), *self.playing.tolist()}):
            if opponent != LEARNER:
                kept = known.get(opponent) if opponent > 0 else None
                self._seating.seat(opponent, kept or self._source.policy(opponent))

    def begin(self, starting: Bools) -> None:
        """Give the envs that start an episode their block's opponent."""
        envs = np.flatnonzero(starting & (self.playing != self.drawn[self._blocks]))
        if len(envs):
            self.playing[envs] = self.drawn[self._blocks[envs]]
            others = self.playing[envs, None]
            self._seating.controllers[envs] = np.where(self._own[envs], LEARNER, others)


def side_members(sides: Sides) -> Bools:
    """Return (sides, A) flags for the agents of each side."""
    agents = range(sum(map(len, sides)))
    return np.array([[agent in side for agent in agents] for side in sides])
