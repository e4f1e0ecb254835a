"""Reading a run folder, which works while it trains, after it moves, and if it is read-only."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from envs.errors import UserError, unknown
from envs.paths import user_path
from league.config import TrainConfig, read_config
from league.store.files import inside, read_arrays
from league.store.index import INDEX, Member, Result, transaction
from league.store.origin import Origin
from marl.policy import Stored
from marl.state import State

CONFIG, METRICS, WEIGHTS, CHECKPOINTS = "config.toml", "metrics.jsonl", "weights", "checkpoints"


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
            if folder.exists():
                raise UserError(f"{folder} is not a run folder: it has no {INDEX}.")
            raise unknown("run", str(folder), runs_beside(folder))
        with transaction(folder) as index:
            facts = {key: json.loads(text) for key, text in index.execute("SELECT * FROM facts")}
            members = [Member(*row) for row in index.execute("SELECT * FROM players ORDER BY id")]
        name, sha256 = facts["champion"]
        return cls(
            folder,
            Origin.from_data(facts["game"]),
            members,
            (name, sha256),
            facts.get("checkpoint"),
        )

    def config(self) -> TrainConfig:
        return read_config(inside(self.folder, CONFIG))

    def results(self) -> list[Result]:
        query = "SELECT * FROM results WHERE max(player, opponent) <= ? ORDER BY 1, 2, 3"
        with transaction(self.folder) as index:
            return list(map(Result._make, index.execute(query, [len(self.members)])))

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
    return Stored(header["policy"], arrays)


def runs_beside(folder: Path) -> list[str]:
    return sorted(str(index.parent) for index in folder.parent.glob(f"*/{INDEX}"))
