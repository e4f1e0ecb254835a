"""From a GAME, as users write it, to a Game. Each kind imports only what it needs."""

import inspect
import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from envs.errors import UserError, check_range
from envs.game import Game
from envs.games import GAMES
from envs.names import GYMNASIUM, OPENSPIEL, join_options, split_options
from envs.options import checked_options

if TYPE_CHECKING:
    from envs.compiled.game import CompiledGame
    from envs.compiled.rules import Rules

GameSource = str | Game | Callable[..., Any]

# An option's name or value that may point a library at a file or a module.
_REACHES_OUT = re.compile(
    r"file|path|folder|director|dir(?![a-z])|root|[/\\]|[a-z_]\w*[.:]\w", re.I
)


def load_game(source: GameSource, **options: Any) -> Game:
    """Load a game by its name or its factory. A Game is returned as it is."""
    if callable(source):
        return _from_factory(source, options)
    if not isinstance(source, str):
        if not hasattr(source, "batch"):
            raise UserError(
                f"A game is a name or a function that makes an env, not {type(source).__name__}."
            )
        if options:
            raise UserError(f"{source.spec.name} is already loaded, so it takes no options.")
        return source
    name, written = split_options(source)
    options = written | options
    if built_in := _built_in_name(name):
        return _built_in(join_options(built_in, options))
    if name.startswith(OPENSPIEL):
        return _from_openspiel(name, options)
    if ":" in name and not name.startswith(GYMNASIUM):
        return _from_factory(name, options)
    if name.endswith(".py"):
        raise UserError(f"Name the function that makes the game too, as in {name}:make.")
    from envs.adapters.registries import gymnasium_game, pettingzoo_game

    return (gymnasium_game if name.startswith(GYMNASIUM) else pettingzoo_game)(name, options)


def runs_user_code(source: str) -> bool:
    """Whether loading this GAME could import code, or read a file, that the name itself chooses."""
    name, options = split_options(source)
    if _built_in_name(name):
        return False
    if ":" in name.removeprefix(OPENSPIEL if name.startswith(OPENSPIEL) else GYMNASIUM):
        return True
    passed_on = {key: value for key, value in options.items() if key not in ("roles", "teams")}
    text = join_options("", passed_on)
    # Python reads some other letters as ASCII ones, so they could disguise a nested option.
    return not text.isascii() or _REACHES_OUT.search(text) is not None


def _built_in_name(name: str) -> str | None:
    name = name.removeprefix("league/")  # Our namespace in PettingZoo's registry.
    return name if name in GAMES else None


@lru_cache(maxsize=64)
def _built_in(text: str) -> "CompiledGame":
    name, given = split_options(text)
    factory = pkgutil.resolve_name(GAMES[name])
    options = checked_options(factory, given)
    return _compiled(name, factory, options, factory(**options))


def _compiled(
    name: str, factory: Callable[..., Any], options: Mapping[str, Any], rules: "Rules"
) -> "CompiledGame":
    from envs.compiled.game import CompiledGame

    parameters = inspect.signature(factory).parameters.values()
    defaults = {item.name: item.default for item in parameters if item.default is not item.empty}
    changed = {
        key: value
        for key, value in options.items()
        if key not in defaults or repr(value) != repr(defaults[key])
    }
    spec = replace(rules.spec, name=join_options(name, changed), options=defaults | dict(options))
    return CompiledGame(replace(rules, spec=spec))


def _from_openspiel(name: str, options: Mapping[str, Any]) -> Game:
    from envs.adapters.failures import loading_failure

    try:
        from envs.adapters.openspiel import openspiel_game
    except ImportError as error:
        raise loading_failure(name, error) from error
    return openspiel_game(name, options)


def _from_factory(source: str | Callable[..., Any], given: Mapping[str, Any]) -> Game:
    from envs.adapters import user_code
    from envs.adapters.factories import EnvMaker, adapted, made
    from envs.adapters.overrides import split_overrides
    from envs.adapters.roster import MAX_AGENTS
    from envs.compiled.rules import Rules

    if isinstance(source, str):
        name = user_code.absolute_name(source)
        factory = user_code.imported_factory(name)
    else:
        name, factory = user_code.name_of(source), source
    own, overrides = split_overrides(given, inspect.signature(factory).parameters)
    own = checked_options(factory, own)
    product = made(name, factory, own)
    if isinstance(product, Rules):
        if overrides:
            raise UserError(f"{name} declares its own {', '.join(overrides)} in its GameSpec.")
        check_range("The number of agents", len(product.spec.agents), 1, MAX_AGENTS)
        return _compiled(name, factory, own, product)
    # A worker cannot unpickle a function from a file that is not on its path.
    portable = user_code.NamedFactory(name) if source is not factory or ".py:" in name else factory
    return adapted(
        join_options(name, {**given, **own}), EnvMaker(portable, own), product, overrides
    )
