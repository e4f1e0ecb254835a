"""Settling what a config leaves open, by the game's traits, and refusing what cannot work."""

from dataclasses import fields, replace
from typing import Any

from envs.adapters.user_code import absolute_name
from envs.errors import UnsupportedError, UserError
from envs.game import Game
from league.config import DEFAULT_SECONDS, TrainConfig
from league.players import Player
from league.schemes import scheme_named
from league.training.tensorboard import require_tensorboard
from marl.learners import learner_class
from marl.novelty import novelty
from marl.objectives import teams_of
from marl.settings import NetworkSettings

MAX_FIXED = 12
MAX_NOVELTY = 0.05
"""Regret sums what it learns by view. Where views seldom come up again, PPO does better."""


def resolved(config: TrainConfig, game: Game) -> TrainConfig:
    spec = game.spec
    check_tools(config)
    if config.seconds is None and config.steps is None:
        config = replace(config, seconds=DEFAULT_SECONDS)
    if config.scheme == "auto" and config.against:
        config = replace(config, scheme="best_response")
    meets_others = bool(config.opponents) or (
        config.scheme != "auto" and scheme_named(config.scheme).meets_others
    )
    tuned = [name for name, given in config.tuning.items() if given != type(given)()]

    if config.learner == "auto":
        suits = spec.bluffing and not (meets_others or config.init or config.curriculum)
        suits = suits and not (tuned or learner_class("regret").objection(spec, config.network))
        suits = suits and novelty(game) < MAX_NOVELTY
        config = replace(config, learner=tuned[0] if tuned else "regret" if suits else "ppo")
    name, learner = config.learner, learner_class(config.learner)
    if unused := [other for other in tuned if other != name]:
        raise UserError(f"Options for {unused[0]} were given, but the learner is {name}.")
    if objection := learner.objection(spec, config.network):
        raise UnsupportedError(f"{name} cannot learn {spec.name}: it needs {objection}.")
    if meets_others and not learner.meets_opponents:
        raise UnsupportedError(f"{name} plays only itself. For other opponents, use --learner ppo.")
    if config.init is not None and not learner.warm_starts:
        raise UnsupportedError(f"{name} cannot start from a player, so leave --init out.")
    if any(stage.options for stage in config.curriculum) and not learner.warm_starts:
        raise UnsupportedError(f"{name} cannot carry what it learned to a stage's other options.")

    if config.scheme == "auto":
        # In bluffing, learning to exploit past players leads away from the equilibrium.
        rivals = learner.meets_opponents and spec.setting != "cooperative" and not spec.bluffing
        rivals &= not plays_alone(config, game)
        config = replace(config, scheme="pfsp" if rivals else "self_play")
    if meets_others and plays_alone(config, game):
        raise UnsupportedError(
            f"One player holds every seat of {spec.name}, so the scheme must be self_play."
        )
    if config.scheme == "best_response" and not config.against:
        raise UserError("The best_response scheme needs an opponent: give --against PLAYER.")
    if len(config.against) > MAX_FIXED:
        raise UserError(f"A run can have at most {MAX_FIXED} fixed opponents.")

    main = scheme_named(config.scheme).entrants[0]
    # One that starts again at each freeze must learn all that it can within a period.
    iterations = config.freezes * (12 if main.reset_chance else 2)
    most_steps = config.steps and config.steps // iterations
    settings = learner.resolved(config.settings_of(name), game, main.responding, most_steps)
    return replace(config, network=_portable(config.network), tuning={name: _portable(settings)})


def starting_from(config: TrainConfig, init: Player | None) -> TrainConfig:
    """Name the player, and take its network's settings unless others were asked for."""
    blueprint = init and init.policy.stored().description.get("blueprint")
    if blueprint and config.network == NetworkSettings():
        config = replace(config, network=NetworkSettings(**blueprint["settings"]))
    return replace(config, init=init.name if init else None)


def plays_alone(config: TrainConfig, game: Game) -> bool:
    """Whether two players can never share an episode."""
    joint = getattr(config.settings_of(config.learner), "joint", False)
    return len(game.spec.sides) == 1 or (joint and len(teams_of(game.spec)) == 1)


def named_code(config: TrainConfig) -> list[str]:
    tables = config.network, *config.tuning.values()
    return [name for settings in tables for name in _code_in(settings).values()]


def named_opponents(config: TrainConfig) -> list[str]:
    """Return the opponents that are the user's code."""
    return [name for name in config.opponents if ":" in name]


def _code_in(settings: Any) -> dict[str, str]:
    options = (item.name for item in fields(settings) if item.metadata.get("code"))
    return {name: value for name in options if ":" in (value := getattr(settings, name) or "")}


def _portable(settings: Any) -> Any:
    """Name code in a way that works from any folder."""
    return replace(settings, **{key: absolute_name(one) for key, one in _code_in(settings).items()})


def check_tools(config: TrainConfig) -> None:
    _check_device(config.device)
    if config.tensorboard:
        require_tensorboard()


def _check_device(name: str) -> None:
    if name == "cpu":
        return
    import torch  # Tabular learners run without it.

    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(
            f"The device '{name}' cannot be used: {str(error).splitlines()[0]}"
        ) from None
