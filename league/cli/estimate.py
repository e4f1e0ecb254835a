"""`league estimate`"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated

import tyro

from league.cli.flags import Loading, Output, Repeated, parse
from league.cli.output import print_json, print_table
from league.evaluation.wording import sampled


@dataclass(frozen=True)
class Flags(Output, Loading):
    """Estimate a player's return from games that others played, by importance sampling."""

    player: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="PLAYER")]
    """RUN, RUN@NAME, random, cfr, or FILE.py:FUNCTION."""
    recordings: Annotated[
        tuple[str, ...], tyro.conf.Positional, tyro.conf.arg(metavar="FILE ...")
    ] = ()
    """Files from `league match --record` or `league watch --record`."""
    seat: Annotated[Repeated, tyro.conf.arg(metavar="SEAT")] = ()
    """An agent, role or team to take; several are taken at once. By default, each side in turn."""
    replace: Annotated[str | None, tyro.conf.arg(metavar="NAME")] = None
    """Take seats only where this recorded player held them."""
    clip: float | None = None
    """The greatest weight of an episode; by default the square root of their number."""


def main(arguments: Sequence[str]) -> None:
    flags = parse("estimate", Flags, arguments)
    from league.evaluation.off_policy import estimate

    result = estimate(
        flags.player,
        *flags.recordings,
        game=flags.game,
        seats=flags.seat,
        replace=flags.replace,
        clip=flags.clip,
        trust=flags.trust,
    )
    if flags.json:
        print_json(asdict(result))
        return
    overall = [("mean", result)] * (len(result.by_seat) > 1)
    rows = [
        (
            seat,
            sampled(one.plain, one.plain_interval),
            "{:+.3f} ({:+.3f} to {:+.3f})".format(one.clipped, *one.clipped_interval),
            f"{one.effective_episodes:,.0f} of {one.episodes:,}",
        )
        for seat, one in [*result.by_seat.items(), *overall]
    ]
    print(f"The return per agent of {result.player} in {result.game}, with others as recorded\n")
    clipped = f"clipped at {result.clip:.3g} (95%)"
    print_table(("seat", "plain (95%)", clipped, "effective episodes"), rows)
