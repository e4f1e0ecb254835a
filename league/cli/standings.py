"""`league standings`"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from league.cli.flags import Cluster, Loading, Output, Players, on_cluster, parse
from league.cli.output import print_json, print_table
from league.evaluation.wording import sampled

if TYPE_CHECKING:
    from league.evaluation.standings import Table

WIDEST_TABLE = 8


@dataclass(frozen=True)
class Flags(Output, Cluster, Loading):
    """Rank one run by its stored results, or several runs and players by a new round robin."""

    runs: Players = ()
    """Run folders, or any other players."""
    episodes: int | None = None
    """Play a round robin with this many episodes per lineup (2,000 if compiled, else 20)."""
    top: int = 40
    """How many players to list; the JSON has them all."""
    seed: int = 0
    """Seeds the round robin."""
    workers: int | None = None
    """Processes for envs written in Python; by default as many as help."""


def main(arguments: Sequence[str]) -> None:
    flags = parse("standings", Flags, arguments)
    from league.evaluation.standings import standings

    options = {key: getattr(flags, key) for key in ("game", "episodes", "seed", "workers", "trust")}
    plays = len(flags.runs) > 1 or flags.episodes is not None
    with on_cluster(flags.ray if plays else None):
        result = standings(*flags.runs, **options)
    if flags.json:
        print_json(asdict(result))
        return
    rows = [
        (
            str(place),
            one.name + " (champion)" * one.champion,
            sampled(one.rating, one.interval)
            if one.rating is not None and one.interval
            else "unrated",
            "" if one.steps is None else f"{one.steps:,}",
        )
        for place, one in enumerate(result.players, 1)
        if place <= flags.top or one.champion
    ]
    print(f"{len(result.players):,} players of {result.game}, rated by {result.scale}\n")
    print_table(("", "player", "rating (95%)", "steps"), rows, left=2)
    if result.table and len(result.table.players) > 1:
        _show(result.table, result.setting == "cooperative")


def _show(table: "Table", cooperative: bool) -> None:
    count = len(table.players)
    relation = "Cross-play: the row's return beside" if cooperative else "The row's return against"
    print(f"\n{relation} the column, among {count} players who have all met (95% intervals)\n")
    shown = range(max(0, count - WIDEST_TABLE), count)
    rows = []
    for at, name in enumerate(table.players):
        cells = (sampled(table.returns[at][other], table.intervals[at][other]) for other in shown)
        rows.append(
            (
                f"{at + 1}. {name}",
                f"{table.nash[at]:.0%}",
                *(cell.replace(" ± ", "\n±") for cell in cells),
            )
        )
    print_table(("player", "Nash", *(str(other + 1) for other in shown)), rows)
    if not cooperative:
        print(f"\nCyclicity: {table.cyclicity:.2f} (0 is a ladder, 1 is rock-paper-scissors)")
