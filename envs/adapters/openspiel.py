"""OpenSpiel's games, with the traits that their types declare."""

import random
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyspiel

from envs.adapters.coding import checked_agent
from envs.adapters.containment import printing_to_stderr
from envs.adapters.failures import loading_failure
from envs.adapters.game import AdaptedGame
from envs.adapters.openspiel_batch import SearchableBatch
from envs.adapters.openspiel_driver import OpenSpielDriver, samples_chance
from envs.adapters.openspiel_model import OpenSpielModel
from envs.adapters.overrides import RESERVED, overridden, split_overrides
from envs.adapters.share import Plan
from envs.adapters.suggestions import unknown_game
from envs.errors import UnsupportedError, UserError, unknown
from envs.game import Model
from envs.names import OPENSPIEL, join_options, split_options
from envs.options import converted
from envs.spec import GameSpec, Setting

MIN_EPISODES, MAX_EPISODES = 10, 1000
MAX_DECISIONS = 5000
MAX_OBSERVED = 4_000_000

_Type = pyspiel.GameType
_SETTINGS: dict[Any, Setting] = {
    _Type.Utility.ZERO_SUM: "adversarial",
    _Type.Utility.CONSTANT_SUM: "adversarial",
    _Type.Utility.IDENTICAL: "cooperative",
    _Type.Utility.GENERAL_SUM: "competitive",
}


class OpenSpielGame(AdaptedGame):
    def model(self) -> Model:
        driver = self.plan.make()
        assert isinstance(driver, OpenSpielDriver)
        if samples_chance(driver.env):
            raise UnsupportedError(f"{self.spec.name} has no tree: it does not list its chances.")
        return OpenSpielModel(self.spec, driver)


def openspiel_game(name: str, options: Mapping[str, Any]) -> OpenSpielGame:
    short, full = name.removeprefix(OPENSPIEL), join_options(name, options)
    own, overrides = split_overrides(options, _type_of(short).parameter_specification)
    make = partial(OpenSpielDriver, short, _parameters(short, own))
    try:
        with printing_to_stderr():
            driver = make()
            _refuse_unplayable(full, driver.env.get_type())
            players = range(driver.env.num_players())
            agents = tuple(checked_agent(f"player_{p}", *driver.spaces(p)) for p in players)
            sample = _sample(driver)
    except pyspiel.SpielError as error:
        raise UserError(f"OpenSpiel cannot play {full}: {error}") from None
    except Exception as error:
        raise loading_failure(full, error) from error
    kind = driver.env.get_type()
    setting = _SETTINGS[kind.utility] if len(agents) > 1 else "cooperative"
    at_the_end = kind.reward_model == _Type.RewardModel.TERMINAL
    open_to_all = kind.information == _Type.Information.PERFECT_INFORMATION
    spec = GameSpec(
        agents=agents,
        setting=setting,
        turn_based=driver.turn_based,
        perfect_information=open_to_all and driver.turn_based,
        perfect_recall=driver.sees_information_states and not sample.forgets,
        win_or_lose=setting == "adversarial" and at_the_end and sample.only_results(driver.env),
        summary=kind.long_name,
        name=full,
    )
    seconds = sample.seconds / max(sample.decisions, 1)
    plan = Plan(overridden(spec, overrides), make, tuple(players), seconds, seconds)
    return OpenSpielGame(plan, SearchableBatch) if spec.perfect_information else OpenSpielGame(plan)


def _type_of(short: str) -> Any:
    for kind in pyspiel.registered_games():
        if kind.short_name == short:
            return kind
    raise unknown_game(OPENSPIEL + short)


def _parameters(short: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Give each option the type of its default, since OpenSpiel converts nothing."""
    defaults, parameters = _type_of(short).parameter_specification, {}
    for key, value in options.items():
        if key not in defaults:
            raise unknown("option", key, [*defaults, *RESERVED])
        if isinstance(defaults[key], dict):  # A game within the game.
            inner, written = split_options(converted(key, value, str))
            value = {"name": inner, **_parameters(inner, written)}
        elif isinstance(defaults[key], str) and type(value) in (int, float):
            value = str(value)
        parameters[key] = converted(key, value, type(defaults[key]))
    return parameters


def _refuse_unplayable(name: str, kind: Any) -> None:
    if kind.dynamics == _Type.Dynamics.MEAN_FIELD:
        raise UnsupportedError(f"{name} is a mean-field game, which has no separate agents.")
    if not (kind.provides_information_state_tensor or kind.provides_observation_tensor):
        raise UnsupportedError(f"{name} gives player_0 no tensor to observe, only text.")


@dataclass
class _Sample:
    """What seeded random play shows of the traits for which OpenSpiel has no flag."""

    forgets: bool = False
    """One tensor was seen after two different pasts, or in two information states."""
    returns: set[float] = field(default_factory=set)
    decisions: int = 0
    seconds: float = 0.0

    def only_results(self, game: Any) -> bool:
        low, high = game.min_utility(), game.max_utility()
        return high - low <= 2 and self.returns <= {low, (low + high) / 2, high}


def _sample(driver: OpenSpielDriver) -> _Sample:
    sample, rng, observed = _Sample(), random.Random(0), 0
    has_strings = driver.env.get_type().provides_information_state_string
    pasts: dict[int, Any] = {}
    started = time.perf_counter()
    for seed in range(MAX_EPISODES):
        turn, last = driver.reset(seed), dict[Any, tuple[int, int]]()
        while turn.views and sample.decisions < MAX_DECISIONS and observed < MAX_OBSERVED:
            actions = {}
            for player, (tensor, info) in turn.views.items():
                view = hash((player, tensor.tobytes()))
                if driver.sees_information_states:
                    known = has_strings and driver.state.information_state_string(player)
                    past = last.get(player), known
                    sample.forgets |= pasts.setdefault(view, past) != past
                (mask,) = info.values()
                actions[player] = rng.choice(np.flatnonzero(mask).tolist())
                last[player] = view, actions[player]
                sample.decisions, observed = sample.decisions + 1, observed + len(tensor)
            turn = driver.step(actions)
        if turn.alive:
            break
        sample.returns.update(driver.state.returns())
        # Where no view ever comes twice, more play would compare nothing.
        if seed >= MIN_EPISODES and len(pasts) in (0, sample.decisions):
            break
    sample.seconds = time.perf_counter() - started
    return sample
