"""`league match`"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from league.cli.flags import Cluster, Loading, Output, Players, Seats, on_cluster, parse
from league.cli.output import console, print_json, print_table
from league.evaluation.wording import sampled


@dataclass(frozen=True)
class Flags(Output, Cluster, Loading, Seats):
    """Play players against each other. Seats rotate; one player takes them all."""

    players: Players = ()
    """Each is RUN, RUN@NAME, random, scripted, cfr, mcts, or FILE.py:FUNCTION."""
    episodes: int | None = None
    """In all; by default 10,000 in a compiled game and 500 in others."""
    seed: int = 0
    """The same seed plays the same episodes."""
    workers: int | None = None
    """Processes for envs written in Python; by default as many as help."""
    record: Path | None = None
    """Keep the games in this new file, for `league estimate` and the imitation learner."""


def main(arguments: Sequence[str]) -> None:
    flags = parse("match", Flags, arguments)
    from league.evaluation.matches import match

    with on_cluster(flags.ray), console(stderr=True).status("Playing", refresh_per_second=4):
        result = match(
            *flags.players,
            game=flags.game,
            episodes=flags.episodes,
            seats=flags.seats(),
            seed=flags.seed,
            workers=flags.workers,
            record=flags.record,
            trust=flags.trust,
        )
    if flags.json:
        print_json(asdict(result) | {"recorded": flags.record and str(flags.record)})
        return
    rows = []
    for at, name in enumerate(result.players):
        rows.append((name, "all", sampled(result.returns[at], result.intervals[at])))
        intervals = result.by_seat_intervals[at]
        rows += [
            ("", seat, sampled(mean, intervals[seat])) for seat, mean in result.by_seat[at].items()
        ]
    print(f"{result.episodes:,} episodes of {result.game}\n")
    print_table(("player", "seat", "return per agent (95%)"), rows, left=2)
    if result.records and len(result.players) > 1:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in result.records[0].items())
        print(f"\n{result.players[0]}: {counts}")
    if flags.record:
        print(f"\nRecorded the games in {flags.record}.")
