"""Starting and resuming runs."""

import re
import signal
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from envs.cluster.executor import current_executor, spread_over
from envs.errors import UserError
from envs.game import Game
from envs.loading import GameSource, load_game
from envs.paths import user_path
from league.clock import running_clock
from league.config import TrainConfig, config_text, given_config, overridden
from league.evaluation.arena import Arena
from league.players import Player, load_player, load_players
from league.schemes import scheme_named
from league.schemes.scheme import FIXED
from league.store.origin import Origin
from league.store.run import Run
from league.store.writer import RunWriter, require_free
from league.training.budget import Budget
from league.training.choices import (
    check_tools,
    named_code,
    named_opponents,
    resolved,
    starting_from,
)
from league.training.curriculum import Curriculum, curriculum_for, lineage_of
from league.training.remote_trainee import RemoteTrainee
from league.training.status import Status
from league.training.stopping import stop_requests
from league.training.tensorboard import Board
from league.training.trainee import Career, Trainee
from league.training.trainer import Trainer
from marl.learners import learner_class
from marl.learners.learner import Learner, Setup
from marl.opponents import Opponents
from marl.policy import Policy, Storable
from marl.user_code import require_trust

Callback = Callable[[Status], object]


class Stopped(KeyboardInterrupt):
    """A signal stopped training. The run is saved, and can be resumed."""

    def __init__(self, status: Status, signal_number: int) -> None:
        super().__init__(
            f"{signal.Signals(signal_number).name} stopped {status.run}; it can be resumed."
        )
        self.status, self.signal_number = status, signal_number


def train(
    game: GameSource,
    out: str | Path,
    *,
    config: TrainConfig | str | Path | None = None,
    callback: Callback | None = None,
    trust: Collection[str] = (),
    exist_ok: bool = False,
    ray: str | None = None,
    **options: Any,
) -> Status:
    """Train a league in the new folder `out`.

    `options` are the keys of a config file, such as `seconds=60` or `ppo={"epochs": 2}`, and take
    precedence over it. `callback(status)` is called after each iteration, and stops the run by
    returning False. With `exist_ok`, a run of the same game and settings in `out` is resumed.
    `ray` is the address of a Ray cluster to spread the work over, or "local".
    """
    folder = user_path(out)
    if not (going_on := exist_ok and Run.exists(folder)):
        require_free(folder)
    base = given_config(config)
    rivals: Any = options.pop("against", base.against)
    rivals = list(rivals) if isinstance(rivals, list | tuple) else [rivals]
    start = options.pop("init", base.init)
    settings, loaded = overridden(base, options), load_game(game)
    given = {FIXED: load_players(rivals, loaded, trust)} | {
        lineage_of(number): load_players(stage.against, loaded, trust)
        for number, stage in enumerate(settings.curriculum)
    }
    init = None if start is None else load_player(start, loaded, trust=trust)
    settings = replace(settings, against=tuple(one.name for one in given[FIXED]))
    settings = resolved(starting_from(settings, init), loaded)
    if going_on:
        if Run.open(folder).config() != settings:
            raise UserError(f"{folder} holds a run with other settings. Choose another --out.")
        own = [*trust, *named_code(settings), *named_opponents(settings)]
        return resume(folder, game=game, callback=callback, trust=own, ray=ray)
    curriculum = curriculum_for(settings.curriculum, loaded, game, None)
    with spread_over(ray), ExitStack() as stack:
        # The learners come first, so that settings they refuse leave no folder behind.
        trainees = _trainees(settings, curriculum, [], stack, init.policy if init else None)
        writer = stack.enter_context(RunWriter.create(folder, Origin.of(loaded.spec)))
        writer.write_config(config_text(settings, loaded.spec.name))
        trusted = named_code(settings)
        named = {lineage: _by_name(lineage, players) for lineage, players in given.items()}
        opening = partial(Trainer.open_league, given=named)
        return _run(settings, loaded, trainees, writer, trusted, {}, opening, callback)


def resume(
    run: str | Path,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    game: GameSource | None = None,
    workers: int | None = None,
    device: str | None = None,
    callback: Callback | None = None,
    trust: Collection[str] = (),
    ray: str | None = None,
) -> Status:
    """Go on from the last checkpoint. `seconds` or `steps` is the new total, not an addition."""
    found = Run.open(run)
    with RunWriter(found.folder, found.origin) as writer, ExitStack() as stack:
        found = Run.open(run)  # Another trainer may have committed before the lock was ours.
        saved, state = found.checkpoint()
        changes = {"seconds": seconds, "steps": steps, "workers": workers, "device": device}
        settings = overridden(found.config(), {k: v for k, v in changes.items() if v is not None})
        check_tools(settings)
        for name in named_code(settings):
            require_trust(name, trust)
        (done_steps, done_seconds), old = saved["position"], found.config()
        changed = (settings.steps, settings.seconds) != (old.steps, old.seconds)
        if changed and ((steps or np.inf) < done_steps or (seconds or np.inf) < done_seconds):
            raise UserError(
                f"{found.folder} has already trained {done_steps:,} steps in {done_seconds:.1f} s. "
                "The budget is the new total, so give a larger one."
            )
        if len(scheme_named(settings.scheme).entrants) != len(saved["careers"]):
            raise UserError(f"The scheme of {found.folder} cannot change to {settings.scheme}.")
        loaded = found.origin.load() if game is None else load_game(game)
        found.origin.check_same(loaded.spec, str(run), chosen=game is not None)
        curriculum = curriculum_for(settings.curriculum, loaded, game, trust)
        stack.enter_context(spread_over(ray))
        trainees = _trainees(settings, curriculum, saved["careers"], stack)
        writer.write_config(config_text(settings, found.origin.name))
        opening = partial(Trainer.reopen_league, run=found, state=state)
        return _run(settings, loaded, trainees, writer, trust, saved, opening, callback)


def _trainees(
    config: TrainConfig,
    curriculum: Curriculum,
    careers: list[dict[str, Any]],
    stack: ExitStack,
    init: Policy | None = None,
) -> list[Trainee]:
    scheme, trainees = scheme_named(config.scheme), []

    def make_learner(
        number: int, game: Game, opponents: Opponents, career: Career, init: Policy | None
    ) -> Learner:
        rng = np.random.default_rng([config.seed, number, career.generation, career.stage])
        seed, responding = int(rng.integers(2**63)), scheme.entrants[number].responding
        setup = Setup(game, opponents, config.network, seed, config.workers, config.device)
        setup = replace(setup, responding=responding, init=init)
        return learner_class(config.learner)(setup, config.settings_of(config.learner))

    executor = current_executor() if config.device == "cpu" else None  # The device is the driver's.
    for number, entrant in enumerate(scheme.entrants):
        career = Career(**careers[number]) if careers else Career()
        course = Curriculum((), curriculum.games[-1:]) if number else curriculum
        maker = partial(make_learner, number)
        kind = partial(RemoteTrainee, executor) if executor and number else Trainee
        trainee = kind(entrant, course, scheme.fixed_share, maker, career, init)
        stack.callback(trainee.close)
        trainees.append(trainee)
    return trainees


def _run(
    config: TrainConfig,
    game: Game,
    trainees: list[Trainee],
    writer: RunWriter,
    trusted: Collection[str],
    saved: Mapping[str, Any],
    opening: Callable[[Trainer], None],
    callback: Callback | None,
) -> Status:
    steps, seconds = saved.get("position", (0, 0.0))
    spent, declined = saved.get("spent_budget") == [config.steps, config.seconds], False

    def watcher(status: Status) -> None:
        nonlocal declined
        declined |= callback is not None and callback(status) is False

    if config.seconds and not spent and current_executor():
        Arena(game).warm_up(trainees[0].freeze())
    with (
        stop_requests() as signals,
        running_clock(seconds) as clock,
        Arena(game, config.workers) as arena,
        closing(Board(writer.folder, steps)) if config.tensorboard else nullcontext() as board,
    ):
        budget = Budget(config, clock, steps, spent)
        trainer = Trainer(config, trainees, arena, writer, budget, trusted, saved, board)
        opening(trainer)
        status = trainer.run(lambda: declined or bool(signals), watcher)
    if signals:
        raise Stopped(status, signals[0])
    return status


def _by_name(lineage: str, players: list[Player]) -> dict[str, Storable]:
    """Give fixed opponents short names that are safe after RUN@."""
    policies: dict[str, Storable] = {}
    for player in players:
        stem = re.sub(r"\W+", "_", Path(player.name.rpartition(":")[2]).name).strip("_")
        taken = sum(name.startswith(f"{lineage}-{stem}") for name in policies)
        policies[f"{lineage}-{stem}" + (f"-{taken + 1}" if taken else "")] = player.policy
    return policies
