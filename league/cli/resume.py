"""`league resume`"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import tyro

from league.cli.flags import Cluster, Loading, Output, parse


@dataclass(frozen=True)
class Flags(Output, Cluster, Loading):
    """Go on training a run from its last checkpoint."""

    run: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="RUN")]
    """The run folder."""
    seconds: float | None = None
    """The new total; by default the run finishes the budget that it has."""
    steps: int | None = None
    """The new total in env steps instead."""
    workers: int | None = None
    """Processes for envs written in Python."""
    device: str | None = None
    """The torch device that learns from now on."""


def main(arguments: Sequence[str]) -> None:
    flags = parse("resume", Flags, arguments)
    from league.cli.training import follow
    from league.training.runs import resume

    options = {key: value for key, value in vars(flags).items() if key not in ("json", "ray")}
    go_on = partial(resume, **options)
    follow(lambda show: go_on(callback=show), flags.json, flags.ray)
