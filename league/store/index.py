"""The SQLite index of a run: its format, and its rows."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

from envs.errors import UserError
from league.store.files import inside
from marl.state import expect

FORMAT = 1
INDEX = "index.sqlite"
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")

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


Row = TypeVar("Row", Member, Result)


def typed_rows(kind: type[Row], rows: Iterable[Any]) -> list[Row]:
    """SQLite lets any column hold any type."""
    found, types = list(map(kind._make, rows)), tuple(get_type_hints(kind).values())
    expect(all(tuple(map(type, row)) == types for row in found), f"each {kind.__name__}'s types")
    return found


@contextmanager
def transaction(folder: Path) -> Iterator[sqlite3.Connection]:
    """Open an existing index. All that is read is from one moment; writes land together."""
    path = inside(folder, INDEX).resolve()
    _check_journal(inside(path.parent, f"{path.name}-journal"))
    # Even a reader may have to roll back a killed writer. SQLite reads a read-only file anyway.
    address = f"{path.as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, timeout=60, uri=True)) as index, index:
            index.execute("PRAGMA trusted_schema = OFF")
            index.execute("BEGIN")
            if (found := index.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise UserError(
                    f"{folder} has format {found}, and this marl-league reads up to {FORMAT}. "
                    "Upgrade it to open the run."
                )
            if index.execute("SELECT 1 FROM sqlite_master WHERE rootpage = 0").fetchone():
                raise UserError(f"{path} holds a view or a trigger, which no run has.")
            yield index
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_READONLY_ROLLBACK":
            raise UserError(
                f"{folder} was killed during a commit, and is now read-only. Open it once with "
                "leave to write, or open a copy, and it goes back to the commit before."
            ) from None
        kind = OSError if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")) else UserError
        raise kind(f"Cannot use {path}: {error}.") from None


def _check_journal(path: Path) -> None:
    """A journal that ends as it begins names another file, which SQLite would read and delete."""
    with suppress(FileNotFoundError), path.open("rb") as journal:
        journal.seek(max(0, journal.seek(0, os.SEEK_END) - len(_JOURNAL_MAGIC)))
        if journal.read() == _JOURNAL_MAGIC:
            raise UserError(f"{path} names a file outside the run, so the run is not opened.")
