"""`league export`"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import tyro

from league.cli.flags import Loading, Output, parse
from league.cli.output import console, print_json, print_table


@dataclass(frozen=True)
class Flags(Output, Loading):
    """Write a player as an ONNX model, with its normaliser, role input, mask and memory."""

    player: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="PLAYER")]
    """RUN or RUN@NAME."""
    out: Path = Path("policy.onnx")
    """The file to write."""


def main(arguments: Sequence[str]) -> None:
    flags = parse("export", Flags, arguments)
    from league.exporting.models import export

    with console(stderr=True).status("Exporting", refresh_per_second=4):
        result = export(flags.player, flags.out, game=flags.game, trust=flags.trust)
    if flags.json:
        print_json(asdict(result))
        return
    agents = ", ".join(f"{number} is {name}" for number, name in enumerate(result.agents))
    print(f"Wrote {result.out}, which plays {result.game}. Agent {agents}.\n")
    ports = {"input": result.inputs, "output": result.outputs}
    rows = [(kind, *port) for kind, named in ports.items() for port in named.items()]
    print_table(("", "name", "type"), rows, left=3)
