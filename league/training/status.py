"""What a run tells of itself: lines of metrics, and its status for whoever is watching."""

import math
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import numpy as np

from envs.arrays import Floats
from league.evaluation.estimates import Estimate
from league.schemes.scheme import MAIN
from league.store.writer import RunWriter
from league.training.budget import Budget
from league.training.tensorboard import Board
from marl.learners.learner import Report

MAX_LINES = 400
"""For each entrant over a whole budget, so that a longer run does not take more disk."""
LIBRARIES = "marl-league", "torch", "numpy", "numba", "pettingzoo", "gymnasium"


@dataclass(frozen=True)
class Status:
    run: str
    steps: int
    seconds: float
    progress: float
    """From 0 to 1. A run that returns with less was stopped, and can be resumed."""
    champion: str
    players: int
    latest: dict[str, Any] | None
    """The last measurement of exploitability, as logged."""
    returns: dict[str, Any] | None
    """The main learner's latest mean `return` per agent in training, and its `interval`."""


class Journal:
    def __init__(
        self,
        writer: RunWriter,
        budget: Budget,
        saved: Mapping[str, Any] | None,
        board: Board | None,
    ) -> None:
        self._writer, self._budget, self._board = writer, budget, board
        saved = saved or {"size": 0, "latest": None}
        self._size, self._latest = saved["size"], saved["latest"]
        self._returns: dict[str, Any] | None = None
        self._logged: dict[str, float] = {}
        writer.rewind_log(self._size)

    def note(self, entrant: str, report: Report, shares: Floats) -> None:
        progress = self._budget.progress()
        if progress < min(1, self._logged.get(entrant, -1) + 1 / MAX_LINES):
            return
        self._logged[entrant] = progress
        line: dict[str, Any] = {k: v for k, v in report.metrics.items() if math.isfinite(v)}
        if report.finished:
            line["episode_steps"] = report.steps / report.finished
        if report.episodes and len(report.episodes.sides) > 1:
            own_returns = report.episodes.own_returns(shares)
            mean = Estimate.of(
                float(own_returns.mean()), float(np.var(own_returns, ddof=1)), len(own_returns)
            )
            returns = {"return": mean.mean, "interval": mean.interval}
            line |= returns
            self._returns = returns if entrant == MAIN else self._returns
        self._log({"entrant": entrant} | line)

    def note_versions(self) -> None:
        versions = {name: metadata.version(name) for name in LIBRARIES}
        self._log({"versions": versions | {"python": platform.python_version()}})

    def note_exploitability(self, player: str, figure: dict[str, Any]) -> None:
        self._latest = self._log({"player": player} | figure)

    def checkpoint(self) -> dict[str, Any]:
        return {"size": self._size, "latest": self._latest}

    def status(self, champion: str, players: int) -> Status:
        budget, folder = self._budget, str(self._writer.folder)
        return Status(
            folder,
            *budget.position,
            budget.progress(),
            champion,
            players,
            self._latest,
            self._returns,
        )

    def _log(self, figures: dict[str, Any]) -> dict[str, Any]:
        line = {"steps": self._budget.steps, "seconds": round(self._budget.clock(), 3)} | figures
        self._size = self._writer.log(line)
        if self._board:
            self._board.write(line)
        return line
