"""Options after a run's name, which choose how its player acts: RUN(simulations=200)."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from envs.errors import UnsupportedError, UserError
from envs.game import Game
from envs.options import checked_options
from marl.policy import Stored
from marl.search.fitness import simulator_of
from marl.settings import NetworkSettings
from marl.state import well_formed

Description = dict[str, Any]


def acting_by(stored: Stored, options: Mapping[str, Any], game: Game) -> Stored:
    """Return the player that acts as the options say, and otherwise as it was recorded."""
    description = stored.description
    with well_formed("The stored player"):
        if options:
            change = partial(_changed, description, game)
            change.__annotations__ = _changed.__annotations__
            description = change(**checked_options(change, options))
        if description["kind"] == "search":
            guide = description.get("guide")
            simulator_of(game, guide and NetworkSettings(**guide["blueprint"]["settings"]))
    return Stored(description, stored.arrays)


def _changed(
    description: Description, game: Game, greedy: bool | None = None, simulations: int | None = None
) -> Description:
    """`simulations=0`, or any choice of `greedy`, gives the network alone."""
    if simulations and greedy is not None:
        raise UserError("A player that searches takes its best move, so leave greedy out.")
    if simulations is None and greedy is None:
        return description
    network: Description = description.get("guide", description)
    if greedy is not None:
        if greedy and not game.spec.discrete:
            raise UnsupportedError(f"greedy needs Discrete actions, which {game.spec.name} lacks.")
        return _with_greed(network, greedy)
    if network["kind"] == "search":
        return network | {"simulations": simulations}
    if network["kind"] != "network":
        raise UnsupportedError(
            f"Only one network can guide a search, and this is a {network['kind']} player."
        )
    searching = {"kind": "search", "simulations": simulations, "guide": network}
    return searching if simulations else network


def _with_greed(description: Description, greedy: bool) -> Description:
    if "greedy" in description:
        return description | {"greedy": greedy}
    match description["kind"]:
        case "mixture":
            members = [_with_greed(member, greedy) for member in description["members"]]
            return description | {"members": members}
        case "joint":
            return description | {"controller": _with_greed(description["controller"], greedy)}
    raise UnsupportedError(f"greedy is for networks, and this is a {description['kind']} player.")
