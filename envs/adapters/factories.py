"""From a function that makes an environment to a Game."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
from pettingzoo import AECEnv, ParallelEnv

from envs.adapters.containment import close_alone, printing_to_stderr
from envs.adapters.driver import Driver
from envs.adapters.failures import loading_failure
from envs.adapters.game import AdaptedGame
from envs.adapters.gymnasium_driver import GymnasiumDriver
from envs.adapters.inference import inferred_spec
from envs.adapters.overrides import RESERVED, overridden
from envs.adapters.pettingzoo_drivers import aec_driver, parallel_driver
from envs.adapters.probe import Probe
from envs.adapters.roster import listed_agents, open_seats, regular_agents
from envs.adapters.share import Plan
from envs.errors import GameError, UserError, unknown
from envs.options import converted
from envs.spec import GameSpec

# A game that is drawn more slowly than this is showing moves, not motion.
MIN_REAL_TIME_FPS = 5


@dataclass(frozen=True)
class EnvMaker:
    factory: Callable[..., Any]
    options: Mapping[str, Any]

    def __call__(self, render: bool = False) -> Driver:
        if not render:
            return driver_for(self.factory(**self.options))
        try:
            return driver_for(self.factory(**{**self.options, "render_mode": "rgb_array"}))
        except (TypeError, ValueError, AssertionError):  # It takes no such option, or no such mode.
            driver = self()
        core = getattr(driver.env, "unwrapped", driver.env)
        offered = getattr(core, "metadata", {}).get("render_modes") or ["rgb_array"]
        core.render_mode = (
            "ansi" if "ansi" in offered and "rgb_array" not in offered else "rgb_array"
        )
        return driver


def driver_for(env: Any) -> Driver:
    if isinstance(env, AECEnv):
        return aec_driver(env)
    if isinstance(env, ParallelEnv):
        return parallel_driver(env)
    if isinstance(env, gymnasium.Env):
        return GymnasiumDriver(env)
    raise UserError(
        "A game's factory must return a PettingZoo AECEnv or ParallelEnv, a Gymnasium Env or "
        f"Rules, not {type(env).__name__}."
    )


def made(name: str, factory: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """Call a factory, and word its failure for the user."""
    try:
        with printing_to_stderr():
            return factory(**options)
    except Exception as error:
        refused = re.search(r"unexpected keyword argument '(\w+)'", str(error))
        if isinstance(error, TypeError) and refused and refused[1] in options:
            raise unknown("option", refused[1], [*_options_of(factory), *RESERVED]) from error
        raise loading_failure(name, error) from error


def adapted(name: str, maker: EnvMaker, env: Any, overrides: Mapping[str, Any]) -> AdaptedGame:
    """Return the game of which `env` is a copy. That copy is studied, and then closed."""
    driver, overrides = driver_for(env), dict(overrides)
    with printing_to_stderr():
        try:
            if driver_for(twin := maker.factory(**maker.options)).env is driver.env:
                raise UserError(f"{name} returns the same env each time; it must make a new one.")
            close_alone(driver_for(twin))
            listed_agents(driver)  # Refuses what cannot be supported before anything is played.
            probe = Probe(driver, name)
            roster = listed_agents(driver)  # Some envs list their agents only once reset.
        except GameError:
            raise
        except Exception as error:
            raise loading_failure(name, error) from error
        finally:
            close_alone(driver)
    if not roster and "max_agents" not in overrides:
        roster = regular_agents(probe.episodes)
    if roster:
        spec = inferred_spec(roster, probe.episodes, driver.turn_based)
    else:
        count = converted("max_agents", overrides.pop("max_agents", None), int | None)
        seats = open_seats(probe.episodes, count)
        spec = GameSpec(seats, "competitive", driver.turn_based, inferred=True, teams_inferred=True)
    fps = getattr(env, "metadata", {}).get("render_fps") or 0
    pace = float(fps) if fps >= MIN_REAL_TIME_FPS and not driver.turn_based else None
    steps = sum(len(episode.rewards) for episode in probe.episodes)
    length = steps / max(1, sum(episode.finished for episode in probe.episodes))
    spec = overridden(
        replace(spec, name=name, steps_per_second=pace, episode_steps=length), overrides
    )
    return AdaptedGame(
        Plan(spec, maker, tuple(roster) or None, probe.step_seconds, probe.slowest_seconds)
    )


def _options_of(factory: Callable[..., Any]) -> list[str]:
    """A factory of `**kwargs` says nothing, so ask the classes of the env that it makes."""
    try:
        with printing_to_stderr():
            core = factory().unwrapped
    except Exception:  # Without options there is no env to ask.
        return []
    kinds = [type(core), *([type(core.env)] if hasattr(core, "env") else [])]
    return [
        name
        for kind in kinds
        for name, item in inspect.signature(kind).parameters.items()
        if item.kind not in (item.VAR_KEYWORD, item.VAR_POSITIONAL)
    ]
