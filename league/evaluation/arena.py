"""Playing whole episodes between lineups of policies."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from envs.arrays import Floats, Ints
from envs.batch import Batch
from envs.cluster.executor import current_executor
from envs.errors import GameError
from envs.game import Game
from league.evaluation.estimates import Tally
from marl.making_way import making_way_for
from marl.opponents import Sides, side_members
from marl.policies.cached import cached
from marl.policies.sending import Sent, sent
from marl.policy import Policy
from marl.seating import Seating

Lineup = Sequence[Policy]
"""Each agent's policy."""

MAX_EPISODE_STEPS = 200_000
PYTHON_ENVS = 128
DECISIONS_WORTH_WORKERS = 10_000
BATCH_BYTES = 1 << 21
BATCHES_PER_CACHE = 16


def facing(focal: Policy, side: Sequence[int], others: Policy, agents: int) -> Lineup:
    return [focal if agent in side else others for agent in range(agents)]


def shares_of(sides: Sides) -> Floats:
    """Return (sides, A) weights that average each side's agents."""
    members = side_members(sides)
    return np.asarray(members / members.sum(axis=1, keepdims=True))


class _Cast(NamedTuple):
    policies: list[Policy]
    """Each only once."""
    quick: list[Policy]
    """The same, with their answers cached."""
    seats: Ints
    """(lineups, A) each agent's place in those lists."""


class _Job(NamedTuple):
    """Some of a match's episodes, which are numbered through one lineup after another."""

    episodes: range
    seats: Ints
    ends: Ints
    """(lineups,) where each lineup's episodes end."""
    rng: np.random.Generator

    def players(self) -> list[int]:
        first, last = np.searchsorted(self.ends, [self.episodes[0], self.episodes[-1]], "right")
        return np.unique(self.seats[first : last + 1]).tolist()  # type: ignore[no-any-return]


class _Played(NamedTuple):
    tallies: dict[int, Tally]
    steps: int = 0
    episodes: int = 0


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
        return self._play(self._cast(lineups), episodes, rng)

    def play_until(
        self,
        lineups: Sequence[Lineup],
        clock: Callable[[], float],
        deadline: float,
        rng: np.random.Generator,
        most: int = 10_000_000,
    ) -> list[Tally]:
        """Play the lineups equally, in rounds that are sized to end by the deadline."""
        cast, started = self._cast(lineups), clock()
        played = more = max(2, min(most, 64 if self.game.compiled else 8 // len(lineups)))
        tallies = self._play(cast, [more] * len(lineups), rng)
        while True:
            affordable = 0.9 * played * (deadline - clock()) / (clock() - started)
            if (more := int(min(4 * played, affordable, most - played))) < max(2, played // 20):
                return tallies
            extra = self._play(cast, [more] * len(lineups), rng)
            tallies, played = [a + b for a, b in zip(tallies, extra, strict=True)], played + more

    def warm_up(self, policy: Policy) -> None:
        """Have a cluster's workers start and compile now, so that no deadline has to wait."""
        if (executor := current_executor()) and self.game.compiled:
            seats = np.zeros((1, len(self.game.spec.agents)), np.int64)
            job = _Job(range(2), seats, np.array([2]), np.random.default_rng(0))
            list(self._elsewhere([policy], [job] * executor.cpus))

    def _cast(self, lineups: Sequence[Lineup]) -> _Cast:
        distinct = {id(policy): policy for lineup in lineups for policy in lineup}
        numbers = {key: number for number, key in enumerate(distinct)}
        seats = np.array([[numbers[id(policy)] for policy in lineup] for lineup in lineups])
        policies = list(distinct.values())
        return _Cast(policies, [cached(policy, self.game.spec) for policy in policies], seats)

    def _play(self, cast: _Cast, episodes: Sequence[int], rng: np.random.Generator) -> list[Tally]:
        """Divide the episodes into jobs, in a way that does not depend on where they are played.

        Each job has its own random stream and its own caches: a network's last digits depend on
        which views it is asked about together. Python envs divide by their workers instead.
        """
        ends, total = np.cumsum(episodes), sum(episodes)
        caching = any(
            quick is not one for one, quick in zip(cast.policies, cast.quick, strict=True)
        )
        length = self.size * (BATCHES_PER_CACHE if caching else 1) if self.game.compiled else total
        spans = (range(at, min(at + length, total)) for at in range(length, total, length))
        jobs = (_Job(span, cast.seats, ends, rng.spawn(1)[0]) for span in spans)
        others = self._elsewhere(cast.policies, jobs) if total > length else iter(())
        own = _Job(range(min(length, total)), cast.seats, ends, rng)
        tallies = self._tallies(dict(enumerate(cast.quick)), own)
        for played in others:
            self.steps, self.episodes = self.steps + played.steps, self.episodes + played.episodes
            for owner, tally in played.tallies.items():
                tallies[owner] = tallies[owner] + tally if owner in tallies else tally
        return list(tallies.values())

    def _elsewhere(self, policies: list[Policy], jobs: Iterable[_Job]) -> Iterator[_Played]:
        """Begin jobs on the cluster. Without one, each is played here when its result is read."""
        executor, spec = current_executor(), self.game.spec
        if executor is None or type(self) is not Arena:  # A subclass may watch every step.
            return (_Played(self._afresh(dict(enumerate(policies)), job)) for job in jobs)
        game, parcels = executor.share(self.game), [sent(one, spec, executor) for one in policies]
        calls = ((game, {n: parcels[n] for n in job.players()}, job) for job in jobs)
        return executor.map(_play_in_worker, calls)

    def _afresh(self, policies: dict[int, Policy], job: _Job) -> dict[int, Tally]:
        quick = {number: cached(policies[number], self.game.spec) for number in job.players()}
        return self._tallies(quick, job)

    def _tallies(self, policies: dict[int, Policy], job: _Job) -> dict[int, Tally]:
        (span, seats, ends, rng), tallies = job, dict[int, Tally]()
        first = span.start
        while first < span.stop:
            batch = self._batch(int(ends[-1]), span.stop - first, rng)
            wanted = np.arange(first, first + batch.num_envs)
            owners = np.searchsorted(ends, wanted, side="right")  # Spare envs are past the last.
            controllers = seats.take(owners, axis=0, mode="clip")
            present = np.arange(owners[0], min(owners[-1] + 1, len(seats)))
            seated = {number: policies[number] for number in np.unique(seats[present]).tolist()}
            returns = self._returns(Seating(batch, seated, controllers), rng)
            for owner in present.tolist():
                low, high = np.searchsorted(owners, [owner, owner + 1])
                tally = Tally.of(returns[low:high], self.shares)
                tallies[owner] = tallies[owner] + tally if owner in tallies else tally
            first += batch.num_envs
        return tallies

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
        with making_way_for(self.game):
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


def _play_in_worker(game: Callable[[], Game], policies: dict[int, Sent], job: _Job) -> _Played:
    arena = Arena(game())
    tallies = arena._afresh({number: fetch() for number, fetch in policies.items()}, job)
    return _Played(tallies, arena.steps, arena.episodes)
