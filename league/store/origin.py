"""The game that a player was made for, and the games that it may therefore play."""

import shlex
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, get_args

from envs.errors import UserError
from envs.game import Game
from envs.loading import load_game, runs_user_code
from envs.names import split_options
from envs.spec import GameSpec, Setting
from marl.state import expect


class Traits(NamedTuple):
    """What is needed to read a run's results without loading its game."""

    setting: str
    win_or_lose: bool
    sides: list[str]

    @classmethod
    def of(cls, spec: GameSpec) -> Self:
        return cls(spec.setting, spec.win_or_lose, list(spec.sides))


@dataclass(frozen=True)
class Origin:
    name: str
    version: int
    twins: list[str]
    layout: list[list[int]]
    """For each agent: its observation's size, its action's size, and its choices."""
    traits: Traits

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        origin = replace(cls(**data), traits=Traits(*data["traits"]))
        setting, _, sides = origin.traits
        names = [origin.name, *origin.twins, *sides]
        expect(all(isinstance(name, str) for name in names), "names that are text")
        expect(setting in get_args(Setting) and sides, "a setting and sides")
        return origin

    @classmethod
    def of(cls, spec: GameSpec) -> Self:
        layout = [[one.observation_size, one.action_size, *one.choices] for one in spec.agents]
        return cls(spec.name, spec.version, list(spec.twins), layout, Traits.of(spec))

    def load(self) -> Game:
        if runs_user_code(self.name):
            raise UserError(
                f"This run's game is {self.name}, and code that a run names is run only if you "
                f"name it too. If you trust it, add: --game {shlex.quote(self.name)}"
            )
        return load_game(self.name)

    def check(self, spec: GameSpec, player: str, chosen: bool) -> None:
        """Refuse another game. One that the user has `chosen` may differ in options or place."""
        other = Origin.of(spec)
        same_rules = split_options(self.name)[0] == split_options(other.name)[0]
        moved = runs_user_code(self.name) and runs_user_code(other.name)
        twins = {self.name, *self.twins} & {other.name, *other.twins}
        if not twins and not (chosen and (same_rules or moved)):
            raise UserError(f"{player} plays {self.name}, which is not {other.name} or its twin.")
        if (same_rules or moved) and self.version != other.version:
            raise UserError(
                f"{player} plays version {self.version} of the rules of {self.name}, "
                f"and they have since changed to version {other.version}."
            )
        if self.layout != other.layout:
            raise UserError(
                f"{player} plays {self.name} with other agents or spaces than {other.name} has now."
            )

    def check_same(self, spec: GameSpec, run: str, chosen: bool) -> None:
        """Refuse to go on training in anything but the run's own game, wherever its code now is."""
        self.check(spec, run, chosen)
        (name, options), (other, other_options) = map(split_options, (self.name, spec.name))
        moved = runs_user_code(self.name) and runs_user_code(spec.name)
        if options != other_options or not (name == other or moved):
            raise UserError(f"{run} can go on training only in {self.name}, not in {spec.name}.")
