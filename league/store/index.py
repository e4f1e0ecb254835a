"""The SQLite index of a run: its format, and its rows."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from envs.errors import UserError
from league.store.files import inside

FORMAT = 1
INDEX = "index.sqlite"

SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE facts (key TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE players (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL, lineage TEXT NOT NULL,
    sha256 TEXT NOT NULL, steps INTEGER NOT NULL, seconds REAL NOT NULL
);
CREATE TABLE results (
    player INTEGER NOT NULL, opponent INTEGER NOT NULL, side INTEGER NOT NULL,
    episodes INTEGER NOT NULL, mean REAL NOT NULL, variance REAL NOT NULL,
    wins INTEGER NOT NULL, draws INTEGER NOT NULL,
    PRIMARY KEY (player, opponent, side)
);
"""


class Member(NamedTuple):
    """A frozen player. Ids count from 1."""

    id: int
    name: str
    lineage: str
    """The entrant that it was frozen from, or `fixed`."""
    sha256: str
    steps: int
    seconds: float


class Result(NamedTuple):
    """How a player did on one side, with the opponent on every other."""

    player: int
    opponent: int
    side: int
    episodes: int
    mean: float
    """Its return per agent and episode."""
    variance: float
    """Of one episode's return."""
    wins: int
    draws: int


@contextmanager
def transaction(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open an existing index. All that is read is from one moment; writes land together."""
    path = inside(folder, INDEX)
    # Even a reader may have to roll back a killed writer. SQLite reads a read-only file anyway.
    address = f"{path.resolve().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, timeout=60, uri=True)) as index, index:
            index.execute("PRAGMA trusted_schema = OFF")
            index.execute("BEGIN")
            if (found := index.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise UserError(
                    f"{folder} has format {found}, and this marl-league reads up to {FORMAT}. "
                    "Upgrade it to open the run."
                )
            yield index
    except sqlite3.Error as error:
        raise UserError(f"Cannot use {path}: {error}.") from None
