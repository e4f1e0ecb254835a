"""The training loop: iterate, freeze, play matches, commit."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from envs.arrays import Ints
from envs.cluster.executor import Executor
from league.config import TrainConfig
from league.evaluation.arena import Arena
from league.schemes import scheme_named
from league.schemes.scheme import CURRENT_MAIN, FIXED, MAIN, MIXTURE
from league.store.index import Result
from league.store.run import CONFIG, Run
from league.store.writer import RunWriter
from league.training.budget import Budget
from league.training.choices import plays_alone
from league.training.pool import Pool
from league.training.referee import Ledger, Referee
from league.training.status import Journal, Status
from league.training.tensorboard import Board
from league.training.tracking import Tracker
from league.training.trainee import Trainee
from league.training.workplace import News
from marl.policies.sending import sent
from marl.policy import Policy, Storable
from marl.state import State, nested, part, well_formed

CHECKPOINT_SECONDS = 60.0
RIVALS_TRACKED = 4
TRAINING, MATCHES, RESETS, TRACKING = PURPOSES = range(4)


class Trainer:
    """A checkpoint is committed together with the players and results that came before it."""

    def __init__(
        self,
        config: TrainConfig,
        trainees: list[Trainee],
        arena: Arena,
        writer: RunWriter,
        budget: Budget,
        trusted: Collection[str],
        saved: Mapping[str, Any],
        board: Board | None,
    ) -> None:
        self._config, self._trainees, self._writer, self._budget = config, trainees, writer, budget
        self._scheme, game = scheme_named(config.scheme), arena.game
        self._arena, self._pool = arena, Pool(writer, game.spec, trusted)
        ledger = Ledger(**saved.get("ledger", {}))
        self._referee = Referee(arena, self._pool, self._scheme, ledger, plays_alone(config, game))
        self._tracker = Tracker(arena, budget.clock, config.workers)
        self._journal = Journal(writer, budget, saved.get("journal"), board)
        self._iteration: int = saved.get("iteration", 0)
        self._new_results: list[Result] = []
        self._untracked = False
        self._committed_players = 0
        self._committed_steps, self._committed_at = budget.position
        for trainee in trainees:
            trainee.join(self)

    def open_league(self, given: Mapping[str, Mapping[str, Storable]]) -> None:
        """Begin a new run with the opponents given, by lineage, and the untrained main player."""
        joined = [
            self._pool.add(lineage, policy, 0, 0, name)
            for lineage, policies in given.items()
            for name, policy in policies.items()
        ]
        joined = [member for member in joined if member.lineage == FIXED]
        joined.append(self._pool.add(MAIN, self._trainees[0].learner.freeze(), 0, 0))
        self._referee.seat([member.id for member in joined])
        self.champion = joined[-1].name, joined[-1].sha256
        self._commit()

    def reopen_league(self, run: Run, state: State) -> None:
        self._pool.admit(run.members)
        self._committed_players, self.champion = len(run.members), run.champion
        with well_formed(f"{run.folder / CONFIG} does not fit the checkpoint, or that"):
            for trainee in self._trainees:
                trainee.restore(part(state, trainee.entrant.name))

    def run(self, stopped: Callable[[], bool], watcher: Callable[[Status], None]) -> Status:
        budget, main, first_steps = self._budget, self._trainees[0], self._budget.steps
        if budget.progress() < 1:
            self._journal.note_versions()
        while (budget.progress() < 1 or not budget.steps) and not stopped():
            due = [trainee for trainee in self._round(stopped, watcher) if trainee.is_due(budget)]
            if due and budget.progress() < 1:
                for trainee in due:  # One commit for all, so that a resumed run misses none.
                    self._freeze(trainee, last=False, commit=trainee is due[-1])
            elif budget.clock() - self._committed_at > CHECKPOINT_SECONDS:
                self._commit()
            if budget.progress() < 1:  # The end is shown once the champion is frozen.
                watcher(self._status())
        budget.spent = budget.progress() >= 1
        if budget.spent and budget.steps > main.career.frozen_at[0]:
            self._freeze(main, last=True)
        elif budget.spent and budget.steps > first_steps:  # The last freeze used up the time.
            if self._untracked:
                self._track(last=True)
            self._commit()
        elif budget.steps > self._committed_steps:
            self._commit()
        watcher(self._status())
        return self._status()

    def frozen(self, *lineages: str) -> Ints:
        return self._pool.frozen(*lineages)

    def policy(self, opponent: int) -> Policy:
        if opponent == CURRENT_MAIN:
            return self._trainees[0].learner.policy
        return self._referee.mixture() if opponent == MIXTURE else self._pool.policy(opponent)

    def news(self, executor: Executor) -> News:
        """Return the league as a learner on the cluster needs to see it."""
        changing = [CURRENT_MAIN, *[MIXTURE] * bool(self._scheme.mixture)]
        spec = self._arena.game.spec
        policies = {one: sent(self.policy(one), spec, executor) for one in changing}
        return News(self._pool.sent(executor), policies)

    def _round(
        self, stopped: Callable[[], bool], watcher: Callable[[Status], None]
    ) -> list[Trainee]:
        """Give the other entrants an iteration each, while the main one trains to draw level.

        None hears of another's work before the round ends, so it does not matter whether they
        work in turn or, on a cluster, at once. Return those who trained, with the main one last.
        """
        budget, repeatable = self._budget, self._arena.game.compiled
        main, *others = self._trainees

        def halted() -> bool:
            # A repeatable run finishes its round, so that stopping leaves no trace in it.
            return not repeatable and stopped()

        def start(trainee: Trainee) -> None:
            self._iteration += 1
            trainee.start(budget, self._rng(TRAINING), halted, pending)

        started, pending, goals = [], 0, []
        for other in others:
            stride = other.career.stride or main.career.stride
            ahead = (other.level - main.level) * other.entrant.share
            if ahead < stride / 2 and budget.progress(pending + stride) < 1:
                goals.append(other.level + stride / other.entrant.share)
                start(other)
                started.append(other)
                pending += stride
        while True:
            start(main)
            self._finish(main)
            level = main.level >= min(goals, default=0)
            if level or halted() or budget.progress(pending) >= 1 or main.is_due(budget):
                break
            watcher(self._status())
        for other in started:
            self._finish(other)
        return [*started, main]

    def _finish(self, trainee: Trainee) -> None:
        if report := trainee.finish():
            self._budget.steps += report.steps
            self._referee.note_training(report.steps, report.finished)
            self._journal.note(trainee.entrant.name, report, self._arena.shares)

    def _freeze(self, trainee: Trainee, last: bool, commit: bool = True) -> None:
        offset = len(PURPOSES) * self._trainees.index(trainee)
        budget, began = self._budget, self._budget.clock()
        trainee.career.frozen_at = budget.position
        member = self._pool.add(trainee.entrant.name, trainee.freeze(), *budget.position)
        self._new_results += self._referee.receive(member.id, self._rng(MATCHES + offset), last)
        tracking = self._tracker.spent
        if trainee.entrant.name == MAIN:
            self.champion = member.name, member.sha256
            if self._scheme.mixture:
                mixture = self._referee.mixture().stored()
                self.champion = "mixture", self._writer.write_policy(mixture)
            self._track(last)
        tracking = self._tracker.spent - tracking
        if self._rng(RESETS + offset).random() < trainee.entrant.reset_chance:
            trainee.start_again()
        if commit:
            self._commit()
        if trainee.entrant.name == MAIN:
            cost = budget.clock() - began - tracking + self._tracker.last_cost
            budget.reserve = max(cost, 0.7 * budget.reserve)

    def _track(self, last: bool) -> None:
        newest, ledger = int(self.frozen(MAIN)[-1]), self._referee.ledger

        def rivals() -> dict[str, Policy]:
            players = [player for player in ledger.panel if player != newest][-RIVALS_TRACKED:]
            return {self._pool.members[one - 1].name: self.policy(one) for one in players}

        champion = self.policy(MIXTURE if self._scheme.mixture else newest)
        steps, seconds = self._budget.position
        episode_seconds = (ledger.episode_steps or np.inf) * seconds / steps
        figure = self._tracker.measure(champion, rivals, episode_seconds, last, self._rng(TRACKING))
        self._untracked = figure is None
        if figure:
            self._journal.note_exploitability(self.champion[0], figure)

    def _commit(self) -> None:
        header = {
            "position": self._budget.position,
            "spent_budget": [self._config.steps, self._config.seconds] * self._budget.spent,
            "iteration": self._iteration,
            "careers": [asdict(trainee.career) for trainee in self._trainees],
            "ledger": asdict(self._referee.ledger),
            "journal": self._journal.checkpoint(),
        }
        state = nested(**{trainee.entrant.name: trainee.state() for trainee in self._trainees})
        players = self._pool.members[self._committed_players :]
        self._writer.commit(players, self._new_results, self.champion, (header, state))
        self._committed_players, self._new_results = len(self._pool.members), []
        self._committed_steps, self._committed_at = self._budget.position

    def _rng(self, purpose: int) -> np.random.Generator:
        """Each iteration has its own streams, so a checkpoint need not keep any."""
        return np.random.default_rng([self._config.seed, self._iteration, purpose])

    def _status(self) -> Status:
        return self._journal.status(self.champion[0], len(self._pool.members))
