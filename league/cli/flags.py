"""Parsing a command's flags, and the flags that several commands share."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import tyro

from envs.adapters.containment import printing_to_stderr
from envs.cluster.executor import spread_over
from envs.errors import UserError

T = TypeVar("T")

Players = Annotated[tuple[str, ...], tyro.conf.Positional, tyro.conf.arg(metavar="PLAYER ...")]
Address = Annotated[
    str | None,
    tyro.conf.arg(
        metavar="ADDRESS",
        help="Spread the work over the Ray cluster at HOST:PORT; local starts and stops its own.",
    ),
]
Repeated = tyro.conf.UseAppendAction[tuple[str, ...]]

_rules = tyro.constructors.ConstructorRegistry()


@_rules.primitive_rule
def _counts(kind: tyro.constructors.PrimitiveTypeInfo) -> Any:
    """Let a count be written as 5e6."""
    if kind.type is not int:
        return None
    return tyro.constructors.PrimitiveConstructorSpec(
        nargs=1,
        metavar="INT",
        instance_from_str=lambda words: _whole_number(words[0]),
        is_instance=lambda value: isinstance(value, int),
        str_from_instance=lambda value: [str(value)],
    )


def _whole_number(text: str) -> int:
    if "e" in text.lower() and float(text).is_integer():
        return int(float(text))
    return int(text)


@dataclass(frozen=True, kw_only=True)
class Output:
    json: tyro.conf.FlagCreatePairsOff[bool] = False
    """Print one JSON object."""


@dataclass(frozen=True, kw_only=True)
class Loading:
    game: Annotated[str | None, tyro.conf.arg(metavar="GAME")] = None
    """Needed if no run names the game or it is your own code; moves a player to a twin."""
    trust: Annotated[Repeated, tyro.conf.arg(metavar="CODE")] = ()
    """Code that a run names and may import, such as its encoder. Repeatable."""

    def again(self) -> list[str]:
        """Return these flags, for a command that the user is told to run next."""
        pairs = [("--game", self.game), *(("--trust", name) for name in self.trust)]
        return [word for flag, value in pairs if value for word in (flag, value)]


@dataclass(frozen=True, kw_only=True)
class Cluster:
    ray: Address = None


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Ray prints its notices, such as a node's death, where the results are to go."""
    with nullcontext() if address is None else printing_to_stderr(), spread_over(address):
        yield


@dataclass(frozen=True, kw_only=True)
class Seats:
    seat: Annotated[Repeated, tyro.conf.arg(metavar="SEAT=PLAYER")] = ()
    """Place a player on an agent, a role or a team. Repeatable."""

    def seats(self) -> dict[str, str]:
        placed: dict[str, str] = {}
        for name, equals, player in (text.partition("=") for text in self.seat):
            if not (name and equals and player) or name in placed:
                raise UserError(
                    f"Place each seat once, as SEAT=PLAYER; not '{name}{equals}{player}'."
                )
            placed[name] = player
        return placed


def parse(command: str, flags: Callable[..., T], arguments: Sequence[str], **options: Any) -> T:
    parsed: T = tyro.cli(
        flags, args=arguments, prog=f"league {command}", registry=_rules, **options
    )
    return parsed


def command_line(*words: object) -> str:
    return shlex.join(["league", *map(str, words)])
