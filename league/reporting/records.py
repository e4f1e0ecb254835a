"""All that a run has written about itself, read without loading its game, learner or players."""

import json
import math
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from envs.errors import UserError
from envs.paths import user_path
from league.evaluation.estimates import Interval
from league.evaluation.payoffs import Payoffs
from league.schemes.scheme import MAIN
from league.store.files import inside
from league.store.index import INDEX, Member
from league.store.run import CONFIG, METRICS, Run
from marl.state import expect, well_formed

Line = dict[str, Any]


class Measurement(NamedTuple):
    """A player's exploitability."""

    player: str
    steps: int
    seconds: float
    method: str
    value: float
    interval: Interval | None
    """None where the figure is exact."""

    @classmethod
    def logged(cls, line: Line) -> Self:
        interval = None if line["exact"] else tuple(line["interval"])
        at = line["steps"], line["seconds"]
        return cls(str(line["player"]), *at, line["method"], line["exploitability"], interval)

    @property
    def proven(self) -> float:
        """The figure if it is exact, and else the least that it can be."""
        return self.value if self.interval is None else max(0.0, self.interval[0])


@dataclass(frozen=True, eq=False)
class Record:
    name: str
    run: Run
    config_text: str
    """Empty for a saved player."""
    config: dict[str, Any]
    lines: list[Line]
    measurements: list[Measurement]

    @classmethod
    def read(cls, folder: Path) -> Self:
        run = Run.open(folder)
        text = _text(folder, CONFIG)
        try:  # As plain TOML, since checking it would import the learner.
            config = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"{folder / CONFIG}: {error}") from None
        lines = _lines(_text(folder, METRICS))
        with well_formed(str(folder / CONFIG)):
            expect(_numbers(config.get(key, 0) for key in ("steps", "seconds", "seed")), "numbers")
        with well_formed(str(folder / METRICS)):
            expect(all(map(_readable, lines)), "numbers where there are figures")
            measurements = [Measurement.logged(line) for line in lines if "player" in line]
        return cls(str(folder), run, text, config, lines, measurements)

    @property
    def title(self) -> str:
        return self.run.folder.resolve().name

    @property
    def shares_a_goal(self) -> bool:
        """Nobody is an opponent, so a player is judged by its return."""
        traits = self.run.origin.traits
        return traits.setting == "cooperative" or len(traits.sides) == 1

    @cached_property
    def newest(self) -> Member:
        """The champion, or the last player to have joined its mixture."""
        return [one for one in self.run.members if one.lineage == MAIN or not self.config][-1]

    @cached_property
    def position(self) -> tuple[int, float]:
        """The steps and seconds of training so far."""
        logged = [(line["steps"], line["seconds"]) for line in self.lines]
        return max([(self.newest.steps, self.newest.seconds), *logged])

    @cached_property
    def unfinished(self) -> bool:
        """It is still training, or was stopped before its budget was spent."""
        if "steps" in self.config:
            return bool(self.newest.steps < self.config["steps"])
        if self.newest.seconds < self.config.get("seconds", 0):  # A run may end a little early.
            with suppress(UserError, FileNotFoundError):
                return not self.run.checkpoint()[0].get("spent_budget", True)
        return False

    @cached_property
    def payoffs(self) -> Payoffs:
        return Payoffs(self.run.results(), len(self.run.origin.traits.sides))

    @property
    def champions_exact(self) -> float | None:
        """The champion's exact exploitability, if that is known."""
        exact = {
            (one.player, one.steps): one.value for one in self.measurements if not one.interval
        }
        return exact.get((self.run.champion[0], self.newest.steps))

    @cached_property
    def versions(self) -> list[tuple[int, dict[str, str]]]:
        """Each set of versions that trained the run, with the step from which it did."""
        changes: list[tuple[int, dict[str, str]]] = []
        for line in self.lines:
            if "versions" in line and (not changes or changes[-1][1] != line["versions"]):
                changes.append((line["steps"], line["versions"]))
        return changes


def read_records(sources: Iterable[str | Path]) -> list[Record]:
    """A folder that is no run stands for the runs in it, and in its folders."""
    folders: dict[Path, Path] = {}
    for source in map(user_path, sources):
        within = [] if Run.exists(source) else ["*", "*/*"]
        found = [index.parent for depth in within for index in source.glob(f"{depth}/{INDEX}")]
        for folder in sorted(found, key=_natural_order) or [source]:
            folders.setdefault(folder.resolve(), folder)
    if not folders:
        raise UserError("Name a run to report on.")
    return [Record.read(folder) for folder in folders.values()]


def _natural_order(folder: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(folder))


def _text(folder: Path, name: str) -> str:
    path = inside(folder, name)
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def _lines(text: str) -> list[Line]:
    lines = []
    for written in text.split("\n"):
        with suppress(json.JSONDecodeError):  # A trainer may be halfway through a line.
            lines.append(json.loads(written))
    return lines


def _readable(line: Line) -> bool:
    low, high = line.get("interval", (0, 0))
    figures = line["steps"], line["seconds"], line.get("exploitability", 0), low, high
    named = isinstance(line.get("entrant", ""), str) and isinstance(line.get("versions", {}), dict)
    return named and _numbers(figures)


def _numbers(values: Iterable[Any]) -> bool:
    return all(isinstance(value, int | float) and math.isfinite(value) for value in values)
