"""Writing a run folder. Files are made whole first; one commit then makes them part of the run."""

import json
import shutil
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock, Timeout

from envs.errors import UserError
from league.store.files import DRAFTS, inside, write_arrays, write_whole, writing
from league.store.index import INDEX, SCHEMA, Member, Result, transaction
from league.store.origin import Origin
from league.store.run import CHECKPOINTS, CONFIG, METRICS, UNFINISHED, WEIGHTS, Run
from marl.errors import DivergedError
from marl.policy import Stored
from marl.state import State

LOCK = "writer.lock"


def require_free(folder: Path) -> None:
    """A folder is free if it is new, empty, or was left before its first commit."""
    if Run.exists(folder):
        raise UserError(
            f"{folder} already holds a run. Choose another --out, or go on with `league resume`."
        )
    if (folder / UNFINISHED).is_file():
        return
    if folder.exists() and (not folder.is_dir() or any(p.name != LOCK for p in folder.iterdir())):
        raise UserError(
            f"{folder} already exists and is not an empty folder. Choose another --out."
        )


class RunWriter:
    """The one process that may change a run."""

    def __init__(self, folder: Path, origin: Origin) -> None:
        self.folder, self._origin = folder, origin
        self._lock = FileLock(inside(folder, LOCK), timeout=0)
        try:
            self._lock.acquire()
        except Timeout:
            raise UserError(f"Another process is training {folder}.") from None
        for draft in inside(folder, WEIGHTS).glob(DRAFTS):  # Left by a writer that was killed.
            draft.unlink()

    @classmethod
    def create(cls, folder: Path, origin: Origin) -> Self:
        """Claim an empty folder. It becomes a run at the first commit."""
        require_free(folder)
        folder.mkdir(parents=True, exist_ok=True)
        writer = cls(folder, origin)
        with ExitStack() as failing:
            failing.enter_context(writer)
            require_free(folder)
            inside(folder, UNFINISHED).touch()
            for name in CONFIG, METRICS:
                (folder / name).unlink(missing_ok=True)
            for name in WEIGHTS, CHECKPOINTS:
                shutil.rmtree(folder / name, ignore_errors=True)
            failing.pop_all()
        return writer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def write_config(self, text: str) -> None:
        write_whole(inside(self.folder, CONFIG), text.encode())

    def write_policy(self, stored: Stored) -> str:
        for name, array in stored.arrays.items():
            if np.isnan(array).any():
                raise DivergedError(f"The update diverged: the player's {name} holds NaN.")
        header = {"game": asdict(self._origin), "policy": stored.description}
        return write_arrays(self.folder, WEIGHTS, header, stored.arrays)

    def log(self, metrics: Mapping[str, Any]) -> int:
        """Append a line of metrics, and return the file's new size."""
        path = inside(self.folder, METRICS)
        with writing(path), path.open("ab") as file:
            file.write(json.dumps(metrics).encode() + b"\n")
            return file.tell()

    def rewind_log(self, size: int) -> None:
        """Drop the lines of work that was lost with an unfinished checkpoint."""
        with inside(self.folder, METRICS).open("ab") as file:
            file.truncate(min(size, file.tell()))

    def commit(
        self,
        members: Iterable[Member],
        results: Iterable[Result],
        champion: tuple[str, str],
        checkpoint: tuple[Any, State] | None = None,
    ) -> None:
        facts: dict[str, Any] = {"game": asdict(self._origin), "champion": champion}
        if checkpoint:
            facts["checkpoint"] = write_arrays(self.folder, CHECKPOINTS, *checkpoint)
        if Run.exists(self.folder):
            with transaction(self.folder) as index:
                _insert(index, facts, members, results)
        else:
            with closing(sqlite3.connect(":memory:")) as index:
                index.executescript(SCHEMA)
                with index:
                    _insert(index, facts, members, results)
                write_whole(self.folder / INDEX, index.serialize())
        (self.folder / UNFINISHED).unlink(missing_ok=True)
        for path in inside(self.folder, CHECKPOINTS).glob("*.safetensors*"):
            if path.stem != facts.get("checkpoint"):
                path.unlink()


def _insert(
    index: sqlite3.Connection,
    facts: Mapping[str, Any],
    members: Iterable[Member],
    results: Iterable[Result],
) -> None:
    rows = [(key, json.dumps(value)) for key, value in facts.items()]
    index.executemany("REPLACE INTO facts VALUES (?, ?)", rows)
    index.executemany("INSERT INTO players VALUES (?, ?, ?, ?, ?, ?)", members)
    index.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?)", results)
