"""The nearest game to a mistyped one, among the built-in games and every installed registry."""

import difflib
import importlib
import re
from contextlib import suppress

import gymnasium
import pettingzoo

from envs.adapters.containment import printing_to_stderr
from envs.errors import UserError, unknown
from envs.games import GAMES
from envs.names import GYMNASIUM, OPENSPIEL


def unknown_game(name: str) -> UserError:
    known = _known_games()
    # A name that shows its library is looked up there, and a bare one without any prefix.
    for prefix in OPENSPIEL, GYMNASIUM:
        if name.startswith(prefix):
            known = [game for game in known if game.startswith(prefix)]
    if "/" in name and ":" not in name:
        known.sort(key=lambda game: "/" not in game or ":" in game)
    by_core: dict[str, str] = {}
    for game in known:
        by_core.setdefault(_core(game), game)
    nearest = difflib.get_close_matches(_core(name), by_core, n=1, cutoff=0.7)
    if nearest:
        return UserError(f"Unknown game '{name}'. Did you mean '{by_core[nearest[0]]}'?")
    return unknown("game", name, known if ":" in name else GAMES)


def _known_games() -> list[str]:
    openspiel = []
    with printing_to_stderr():
        with suppress(ImportError):
            importlib.import_module("mpe2")
        with suppress(ImportError):
            openspiel = importlib.import_module("pyspiel").registered_names()
    registered = pettingzoo.aec_registry | pettingzoo.parallel_registry
    # Of ids with one name, the first is suggested: the newest version outside any namespace.
    singles = sorted(gymnasium.registry, key=lambda game: ("/" not in game, game), reverse=True)
    return [
        *GAMES,
        *(game for game in registered if not game.startswith("league/")),
        *(OPENSPIEL + game for game in openspiel),
        *(GYMNASIUM + game for game in singles),
    ]


def _core(name: str) -> str:
    return re.sub(r"^.*[:/]|[-_]v\d+$", "", name.lower())
