"""`league report`"""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import tyro

from league.cli.flags import Loading, Output, parse
from league.cli.output import console, print_json


@dataclass(frozen=True)
class Flags(Output, Loading):
    """Write one HTML page about a run, or comparing several. It needs no other file."""

    runs: Annotated[tuple[str, ...], tyro.conf.Positional, tyro.conf.arg(metavar="RUN ...")] = ()
    """Run folders, or folders of runs."""
    out: Annotated[Path, tyro.conf.arg(metavar="FILE.html")] = Path("report.html")
    """The page to write, or to replace."""
    play: bool = True
    """Load the game, for the strategy and matches. Without it, only stored results are shown."""


def main(arguments: Sequence[str]) -> None:
    flags = parse("report", Flags, arguments)
    from league.reporting.page import report

    with console(stderr=True).status("Writing", refresh_per_second=4):
        written = report(
            *flags.runs, out=flags.out, game=flags.game, trust=flags.trust, play=flags.play
        )
    for omission in written.omissions:
        print(f"Part of the report is left out. {omission}", file=sys.stderr)
    if flags.json:
        print_json(asdict(written) | {"path": str(written.path)})
    else:
        print(f"Wrote {written.path}. Open it in a browser: {written.path.resolve().as_uri()}")
