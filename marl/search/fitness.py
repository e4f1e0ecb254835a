"""Which games can be searched."""

from envs.errors import UnsupportedError
from envs.game import Game, Simulator
from envs.spec import GameSpec
from marl.settings import NetworkSettings


def is_duel(spec: GameSpec) -> bool:
    """Whether one agent's value is the other's, negated."""
    return len(spec.agents) == 2 and spec.setting == "adversarial"


def search_objection(spec: GameSpec, network: NetworkSettings | None = None) -> str | None:
    """Return what a search, guided by such a network if one is given, needs and lacks here."""
    needs = {
        "agents that take turns": spec.turn_based,
        "perfect information, declared by a compiled or OpenSpiel game": spec.perfect_information,
        "Discrete actions": spec.discrete,
    }
    if network is not None:
        needs["a zero-sum game of two agents"] = is_duel(spec)
        needs["a network without memory"] = not (network.recurrent or network.stack)
    return " and ".join(need for need, met in needs.items() if not met) or None


def simulator_of(game: Game, network: NetworkSettings | None = None) -> Simulator:
    """Return what a search plays on, or say why the game cannot be searched."""
    objection = search_objection(game.spec, network)
    if not objection and isinstance(model := game.model(), Simulator):
        return model
    objection = objection or "a game that can be copied in mid-episode"
    raise UnsupportedError(f"{game.spec.name} cannot be searched: search needs {objection}.")
