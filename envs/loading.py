"""From a GAME, as users write it, to a Game."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from envs.compiled.game import CompiledGame
from envs.compiled.rules import Rules
from envs.errors import unknown
from envs.game import Game
from envs.games import GAMES
from envs.names import join_options, split_options
from envs.options import checked_options

GameSource = str | Game | Callable[..., Any]


def load_game(source: GameSource, **options: Any) -> Game:
    """Load a game by its name or its factory. A Game is returned as it is."""
    if not isinstance(source, str):
        if not callable(source):
            return source
        name = f"{source.__module__}:{source.__name__}"
        return _compiled(name, source, options)
    name, written = split_options(source)
    options = written | options
    if name in GAMES:
        return _built_in(join_options(name, options))
    raise unknown("game", name, GAMES)


def runs_user_code(source: str) -> bool:
    """Whether loading this GAME would import code that is not ours or a library's own."""
    name, _ = split_options(source)
    return ":" in name


@lru_cache(maxsize=64)
def _built_in(text: str) -> CompiledGame:
    name, options = split_options(text)
    return _compiled(name, pkgutil.resolve_name(GAMES[name]), options)


def _compiled(name: str, factory: Callable[..., Rules], given: Mapping[str, Any]) -> CompiledGame:
    options = checked_options(factory, given)
    rules = factory(**options)
    defaults = {key: item.default for key, item in inspect.signature(factory).parameters.items()}
    changed = {key: value for key, value in options.items() if repr(value) != repr(defaults[key])}
    spec = replace(rules.spec, name=join_options(name, changed), options=defaults | options)
    return CompiledGame(replace(rules, spec=spec))
