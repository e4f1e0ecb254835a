"""Games by their ids in PettingZoo's and Gymnasium's registries."""

import importlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import gymnasium
import pettingzoo
from pettingzoo.env_registry.exceptions import PettingZooRegistryError

from envs.adapters.containment import printing_to_stderr
from envs.adapters.factories import EnvMaker, adapted, made
from envs.adapters.failures import loading_failure
from envs.adapters.game import AdaptedGame
from envs.adapters.overrides import split_overrides
from envs.adapters.suggestions import unknown_game
from envs.names import GYMNASIUM, join_options


def pettingzoo_game(name: str, options: Mapping[str, Any]) -> AdaptedGame:
    if name.startswith("mpe/"):
        _register_from("mpe2", name)
    # Only a game whose agents really move together has a Parallel form.
    for form in "parallel", "aec":
        with suppress(PettingZooRegistryError):
            entry = pettingzoo.spec(form, name)
            break
    else:
        raise unknown_game(name)
    return _game(entry.id, entry.make, options)


def gymnasium_game(name: str, options: Mapping[str, Any]) -> AdaptedGame:
    module, _, env_id = name.removeprefix(GYMNASIUM).rpartition(":")
    if module:
        _register_from(module, name)
    if env_id not in gymnasium.registry:
        raise unknown_game(name)
    return _game(name, partial(gymnasium.make, gymnasium.registry[env_id]), options)


def _register_from(module: str, name: str) -> None:
    try:
        with printing_to_stderr():
            importlib.import_module(module)
    except Exception as error:
        raise loading_failure(name, error) from error


def _game(name: str, factory: Callable[..., Any], options: Mapping[str, Any]) -> AdaptedGame:
    own, overrides = split_overrides(options, ())
    name = join_options(name, options)
    return adapted(name, EnvMaker(factory, own), made(name, factory, own), overrides)
