"""Seating players: some where the user put them, and the rest in rotation."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

from envs.errors import UserError, unknown
from envs.spec import GameSpec

T = TypeVar("T")

MAX_LINEUPS = 5000


def agents_called(spec: GameSpec, name: str) -> list[int]:
    """Return the agents of a seat's name: an agent's, else a team's, else a role's."""
    for label in "name", "team", "role":
        if found := [at for at, agent in enumerate(spec.agents) if getattr(agent, label) == name]:
            return found
    teams = [agent.team for agent in spec.agents if agent.team]
    raise unknown("agent, role or team", name, [*spec.agent_names, *spec.roles, *teams])


def numbered(players: Sequence[T], seats: Mapping[str, T]) -> tuple[list[T], dict[str, int]]:
    """Return the rotating players and then the placed ones, and the number placed on each seat."""
    placed: list[T] = []
    for player in seats.values():
        placed += [] if player in placed else [player]
    if not players and not placed:
        raise UserError("Name at least one player.")
    return [*players, *placed], {
        seat: len(players) + placed.index(one) for seat, one in seats.items()
    }


def rotations(spec: GameSpec, rotating: int, placed: Mapping[str, int]) -> list[Sequence[int]]:
    """Return lineups of player numbers. Players 0 to `rotating` - 1 share the free sides fairly.

    Where placements overlap, the one that names fewer agents wins.
    """
    fixed: dict[int, int] = {}
    for name in sorted(placed, key=lambda name: -len(agents_called(spec, name))):
        fixed |= dict.fromkeys(agents_called(spec, name), placed[name])
    if unseated := [name for name, player in placed.items() if player not in fixed.values()]:
        raise UserError(f"The player given to {unseated[0]} is left with no seat.")
    free = [rest for side in spec.sides.values() if (rest := set(side) - set(fixed))]
    if bool(free) != bool(rotating):
        empty = ", ".join(spec.agent_names[agent] for side in free for agent in sorted(side))
        raise UserError(
            f"No player is given for {empty}."
            if free
            else "Every seat is taken by --seat, so the other players have none."
        )
    orders: Sequence[Sequence[int]]
    if rotating <= len(free):
        orders = [[(at + turn) % rotating for at in range(len(free))] for turn in range(rotating)]
    elif math.perm(rotating, len(free)) > MAX_LINEUPS:
        raise UserError(f"These players make over {MAX_LINEUPS:,} lineups. Give fewer.")
    else:
        orders = list(itertools.permutations(range(rotating), len(free)))
    lineups: list[Sequence[int]] = []
    for order in orders or [[]]:
        seats = fixed | {
            at: player for side, player in zip(free, order, strict=True) for at in side
        }
        lineups.append([seats[agent] for agent in range(len(spec.agents))])
    return lineups
