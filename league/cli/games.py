"""`league games`"""

from collections.abc import Sequence
from dataclasses import dataclass

from envs.games import GAMES
from envs.loading import load_game
from league.cli.flags import Output, parse
from league.cli.output import print_json, print_table


@dataclass(frozen=True)
class Flags(Output):
    """List the built-in games."""


def main(arguments: Sequence[str]) -> None:
    flags = parse("games", Flags, arguments)
    specs = [load_game(name).spec for name in GAMES]
    if flags.json:
        keys = "name", "setting", "summary", "turn_based", "agent_names", "options", "twins"
        print_json({"games": [{key: getattr(spec, key) for key in keys} for spec in specs]})
        return
    rows = [(spec.name, spec.setting, spec.summary, ", ".join(spec.options)) for spec in specs]
    print_table(("game", "setting", "about", "options"), rows, left=4)
    print(
        "\nOptions go in brackets: 'kuhn(players=3)'. A GAME can also be a PettingZoo id\n"
        "(classic/connect_four-v3), openspiel:NAME, gymnasium:ID, or your own FILE.py:FUNCTION."
    )
