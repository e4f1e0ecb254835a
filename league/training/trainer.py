"""The training loop: iterate, freeze, play matches, commit."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from envs.arrays import Ints
from league.config import TrainConfig
from league.evaluation.arena import Arena
from league.schemes import scheme_named
from league.schemes.scheme import CURRENT_MAIN, FIXED, MAIN, MIXTURE
from league.store.index import Result
from league.store.run import Run
from league.store.writer import RunWriter
from league.training.budget import Budget
from league.training.choices import plays_alone
from league.training.pool import Pool
from league.training.referee import Ledger, Referee
from league.training.status import Journal, Status
from league.training.tensorboard import Board
from league.training.tracking import Tracker
from league.training.trainee import Trainee
from marl.policy import Policy, Storable
from marl.state import State, nested, part

CHECKPOINT_SECONDS = 60.0
RIVALS_TRACKED = 4
TRAINING, MATCHES, RESETS, TRACKING = range(4)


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
        for trainee in self._trainees:
            trainee.restore(part(state, trainee.entrant.name))

    def run(self, stopped: Callable[[], bool], watcher: Callable[[Status], None]) -> Status:
        budget, main, first_steps = self._budget, self._trainees[0], self._budget.steps
        if budget.progress() < 1:
            self._journal.note_versions()
        while (budget.progress() < 1 or not budget.steps) and not stopped():
            trainee = min(self._trainees, key=lambda one: one.career.steps / one.entrant.share)
            self._train(trainee, stopped)
            due = trainee.age >= trainee.entrant.lifetime or trainee.entrant.ready(trainee)
            if due and budget.progress() < 1:
                self._freeze(trainee, last=False)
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

    def _train(self, trainee: Trainee, stopped: Callable[[], bool]) -> None:
        budget, repeatable = self._budget, self._arena.game.compiled
        began = budget.clock()

        def enough(steps: int) -> bool:
            # A repeatable run finishes its rollout, so that stopping leaves no trace in it.
            halted = not repeatable and stopped()
            return halted or budget.progress(steps) >= 1 or budget.outlasts_period(steps, began)

        self._iteration += 1
        trainee.age = budget.periods_since(trainee.career.frozen_at)
        report = trainee.train(budget.progress(), self._rng(TRAINING), enough)
        budget.steps += report.steps
        trainee.age = budget.periods_since(trainee.career.frozen_at)
        self._referee.note_training(report.steps, report.finished)
        self._journal.note(trainee.entrant.name, report, self._arena.shares)

    def _freeze(self, trainee: Trainee, last: bool) -> None:
        budget, began = self._budget, self._budget.clock()
        trainee.career.frozen_at = budget.position
        member = self._pool.add(trainee.entrant.name, trainee.learner.freeze(), *budget.position)
        self._new_results += self._referee.receive(member.id, self._rng(MATCHES), last)
        tracking = self._tracker.spent
        if trainee.entrant.name == MAIN:
            self.champion = member.name, member.sha256
            if self._scheme.mixture:
                mixture = self._referee.mixture().stored()
                self.champion = "mixture", self._writer.write_policy(mixture)
            self._track(last)
        tracking = self._tracker.spent - tracking
        if self._rng(RESETS).random() < trainee.entrant.reset_chance:
            trainee.start_again()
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
