"""Playing whole episodes between lineups of policies."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from envs.arrays import Floats, Ints
from envs.batch import Batch
from envs.errors import GameError
from envs.game import Game
from league.evaluation.estimates import Tally
from marl.opponents import Sides, side_members
from marl.policies.cached import cached
from marl.policy import Policy
from marl.seating import Seating
from marl.threads import leaving_cores_to

Lineup = Sequence[Policy]
"""Each agent's policy."""

MAX_EPISODE_STEPS = 200_000
PYTHON_ENVS = 128
DECISIONS_WORTH_WORKERS = 10_000
BATCH_BYTES = 1 << 21


def facing(focal: Policy, side: Sequence[int], others: Policy, agents: int) -> Lineup:
    return [focal if agent in side else others for agent in range(agents)]


def shares_of(sides: Sides) -> Floats:
    """Return (sides, A) weights that average each side's agents."""
    members = side_members(sides)
    return np.asarray(members / members.sum(axis=1, keepdims=True))


class Arena:
    """Every episode that starts is played to its end, so short ones are not over-counted."""

    def __init__(self, game: Game, workers: int | None = None) -> None:
        self.game, self._workers, spec = game, workers, game.spec
        self.shares = shares_of(list(spec.sides.values()))
        view_bytes = spec.slots * spec.observation_size * spec.observation_dtype.itemsize
        self.size = min(16384 if game.compiled else PYTHON_ENVS, max(16, BATCH_BYTES // view_bytes))
        self.steps = self.episodes = 0
        self._kept: Batch | None = None
        self._kept_workers: int | None = None

    def play(
        self, lineups: Sequence[Lineup], episodes: Sequence[int], rng: np.random.Generator
    ) -> list[Tally]:
        """Play each lineup for its number of episodes, which is at least 2."""
        return self._play(*self._numbered(lineups), episodes, rng)

    def play_until(
        self,
        lineups: Sequence[Lineup],
        clock: Callable[[], float],
        deadline: float,
        rng: np.random.Generator,
        most: int = 10_000_000,
    ) -> list[Tally]:
        """Play the lineups equally, in rounds that are sized to end by the deadline."""
        numbered, started = self._numbered(lineups), clock()
        played = more = max(2, min(most, 64 if self.game.compiled else 8 // len(lineups)))
        tallies = self._play(*numbered, [more] * len(lineups), rng)
        while True:
            affordable = 0.9 * played * (deadline - clock()) / (clock() - started)
            if (more := int(min(4 * played, affordable, most - played))) < max(2, played // 20):
                return tallies
            extra = self._play(*numbered, [more] * len(lineups), rng)
            tallies, played = [a + b for a, b in zip(tallies, extra, strict=True)], played + more

    def _numbered(self, lineups: Sequence[Lineup]) -> tuple[list[Policy], Ints]:
        """Return the distinct policies, and each lineup as their numbers."""
        distinct = {id(policy): policy for lineup in lineups for policy in lineup}
        numbers = {key: number for number, key in enumerate(distinct)}
        seats = np.array([[numbers[id(policy)] for policy in lineup] for lineup in lineups])
        return [cached(policy, self.game.spec) for policy in distinct.values()], seats

    def _play(
        self, policies: list[Policy], seats: Ints, episodes: Sequence[int], rng: np.random.Generator
    ) -> list[Tally]:
        ends, tallies, first = np.cumsum(episodes), dict[int, Tally](), 0
        while first < ends[-1]:
            batch = self._batch(int(ends[-1]), int(ends[-1] - first), rng)
            wanted = np.arange(first, first + batch.num_envs)
            owners = np.searchsorted(ends, wanted, side="right")  # Spare envs are past the last.
            controllers = seats.take(owners, axis=0, mode="clip")
            present = np.arange(owners[0], min(owners[-1] + 1, len(seats)))
            seated = {int(number): policies[number] for number in np.unique(seats[present])}
            returns = self._returns(Seating(batch, seated, controllers), rng)
            for owner in present.tolist():
                low, high = np.searchsorted(owners, [owner, owner + 1])
                tally = Tally.of(returns[low:high], self.shares)
                tallies[owner] = tallies[owner] + tally if owner in tallies else tally
            first += batch.num_envs
        return list(tallies.values())

    def _batch(self, total: int, left: int, rng: np.random.Generator) -> Batch:
        """A compiled batch is free to make; one of Python envs is kept while its size suits."""
        seed, kept = int(rng.integers(2**63)), self._kept
        if self.game.compiled:
            return self.game.batch(min(left, self.size), seed, restart=False)
        size = -(-total // -(-total // self.size))
        spec = self.game.spec
        brief = total * (spec.episode_steps or 10) * spec.slots < DECISIONS_WORTH_WORKERS
        workers = 0 if brief and self._workers is None else self._workers
        outgrown = self._kept_workers == 0 != workers
        if kept is None or outgrown or not size / 4 <= kept.num_envs <= size * 1.5:
            self.close()
            kept = self._kept = self.game.batch(size, seed, restart=False, workers=workers)
            self._kept_workers = workers
        return kept

    def _returns(self, seating: Seating, rng: np.random.Generator) -> Floats:
        step = seating.batch.reset()
        returns, playing = np.zeros(step.rewards.shape), seating.batch.num_envs
        self.episodes += playing
        with leaving_cores_to(self.game):
            for _ in range(MAX_EPISODE_STEPS):
                self.steps += playing
                step = seating.step(seating.act(step, rng))
                returns += step.rewards
                if not (playing := playing - int(np.count_nonzero(step.done))):
                    return returns
        raise GameError(
            f"An episode of {self.game.spec.name} went on for {MAX_EPISODE_STEPS:,} steps. "
            "Give the game a time limit."
        )

    def close(self) -> None:
        if self._kept is not None:
            self._kept.close()
            self._kept = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
