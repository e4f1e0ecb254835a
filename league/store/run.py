"""Reading a run folder, which works while it trains, after it moves, and if it is read-only."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from envs.errors import UserError, unknown
from envs.paths import user_path
from league.config import TrainConfig, read_config
from league.store.files import inside, read_arrays
from league.store.index import INDEX, Member, Result, transaction, typed_rows
from league.store.origin import Origin
from marl.policy import Stored
from marl.state import State, expect, well_formed

CONFIG, METRICS, WEIGHTS, CHECKPOINTS = "config.toml", "metrics.jsonl", "weights", "checkpoints"
UNFINISHED = "writer.starting"
"""An empty file that marks a folder from when it is claimed until its first commit."""


@dataclass(frozen=True)
class Run:
    """A run as it stood when it was opened."""

    folder: Path
    origin: Origin
    members: list[Member]
    champion: tuple[str, str]
    """Its name and SHA-256."""
    checkpoint_sha256: str | None

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / INDEX).is_file()

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        folder = user_path(folder)
        if not cls.exists(folder):
            if (folder / UNFINISHED).exists():
                raise UserError(
                    f"{folder} holds nothing yet. If the command that began it has stopped, give "
                    "that command again: it takes the folder over."
                )
            if folder.exists():
                raise UserError(f"{folder} is not a run folder: it has no {INDEX}.")
            raise unknown("run", str(folder), runs_beside(folder))
        with well_formed(str(folder / INDEX)), transaction(folder) as index:
            facts = {key: json.loads(text) for key, text in index.execute("SELECT * FROM facts")}
            members = typed_rows(Member, index.execute("SELECT * FROM players ORDER BY id"))
            ids = [member.id for member in members]
            expect(ids and ids == list(range(1, len(ids) + 1)), "players numbered from 1")
            name, sha256 = map(str, facts["champion"])
            origin = Origin.from_data(facts["game"])
        return cls(folder, origin, members, (name, sha256), facts.get("checkpoint"))

    def config(self) -> TrainConfig:
        return read_config(inside(self.folder, CONFIG))

    def results(self) -> list[Result]:
        query = "SELECT * FROM results WHERE max(player, opponent) <= ? ORDER BY 1, 2, 3"
        with well_formed(str(self.folder / INDEX)), transaction(self.folder) as index:
            results = typed_rows(Result, index.execute(query, [len(self.members)]))
            sides = len(self.origin.traits.sides)
            expect(all(_possible(one, sides) for one in results), "results that can occur")
            keys = {one[:3] for one in results}
            whole = {(b, a, side) for a, b, _ in keys for side in range(sides)}
            expect(keys == whole and len(keys) == len(results), "each pairing on every side")
        return results

    def sha256_of(self, name: str) -> str:
        known = dict([self.champion, *((member.name, member.sha256) for member in self.members)])
        if name not in known:
            raise unknown(f"player in {self.folder},", name, known)
        return known[name]

    def checkpoint(self) -> tuple[Any, State]:
        if self.checkpoint_sha256 is None:
            raise UserError(f"{self.folder} holds a saved player, not training to resume.")
        return read_arrays(self.folder, CHECKPOINTS, self.checkpoint_sha256)


def read_policy(folder: Path, sha256: str) -> Stored:
    header, arrays = read_arrays(folder, WEIGHTS, sha256)
    with well_formed(f"The player {sha256} in {folder}"):
        return Stored(header["policy"], arrays)


def _possible(result: Result, sides: int) -> bool:
    player, opponent, side, episodes, mean, variance, wins, draws = result
    counted = min(player, opponent, episodes) > 0 and 0 <= wins <= wins + draws <= episodes
    return counted and 0 <= side < sides and math.isfinite(mean + variance)


def runs_beside(folder: Path) -> list[str]:
    return sorted(str(index.parent) for index in folder.parent.glob(f"*/{INDEX}"))
