"""Easier games or chosen opponents that the main learner meets before the run's own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from envs.arrays import Floats
from envs.errors import UserError
from envs.game import Game
from envs.loading import GameSource, load_game, runs_user_code
from envs.names import join_options, split_options
from league.config import Stage
from league.evaluation.estimates import Estimate
from league.store.origin import Origin
from marl.user_code import require_trust

TRIAL_EPISODES = 100


@dataclass(frozen=True)
class Curriculum:
    """Stages count from 0. The one after the last is the run's own game and scheme."""

    stages: Sequence[Stage]
    games: Sequence[Game]
    """One for each stage, and then the run's own."""

    def changes_game(self, stage: int) -> bool:
        return self.games[stage] is not self.games[stage - 1]

    def overdue(self, stage: int, progress: float) -> bool:
        shares = [one.at_most or 1 / (len(self.stages) + 1) for one in self.stages]
        return progress >= sum(shares[: stage + 1])

    def passed(self, stage: int, trial: list[float], returns: Floats) -> bool:
        """Add returns to the `trial`'s count, sum and sum of squares, and judge it once full."""
        trial[:] = (np.array([len(returns), returns.sum(), returns @ returns]) + trial).tolist()
        (count, total, squares), until = trial, self.stages[stage].until
        if count < TRIAL_EPISODES or until is None:
            return False
        trial[:] = 0.0, 0.0, 0.0
        variance = max(0, squares - total**2 / count) / (count - 1)
        return Estimate.of(total / count, variance, int(count)).interval[0] >= until


def lineage_of(stage: int) -> str:
    """Of the opponents that a stage names."""
    return f"stage{stage + 1}"


def curriculum_for(
    stages: Sequence[Stage], game: Game, source: GameSource | None, trust: Collection[str] | None
) -> Curriculum:
    """`trust` is None where the stages are the user's own, and not those that a run stored."""
    name, options = split_options(game.spec.name)
    games = []
    for number, stage in enumerate(stages, 1):
        merged = options | dict(stage.options)
        text = join_options(name, merged)
        if trust is not None and runs_user_code(text) and not runs_user_code(game.spec.name):
            require_trust(text, trust)
        if not stage.options:
            games.append(game)
        elif callable(source):
            games.append(load_game(source, **merged))
        else:
            games.append(load_game(text))
        if Origin.of(games[-1].spec).layout != Origin.of(game.spec).layout:
            raise UserError(
                f"Stage {number} of the curriculum plays {text}, whose agents or spaces differ "
                f"from those of {game.spec.name}. One network must fit every stage."
            )
    return Curriculum(stages, [*games, game])
