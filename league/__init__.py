"""Self-play leagues: who plays whom, what is kept, and what it is worth."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from league.evaluation.exploitability import exploitability
    from league.evaluation.matches import match
    from league.evaluation.off_policy import estimate
    from league.evaluation.standings import standings
    from league.exporting.models import export
    from league.players import Player, load_player
    from league.reporting.page import report
    from league.training.runs import resume, train
    from league.training.seeds import train_seeds
    from league.viewer.players import watch

__all__ = [
    "Player",
    "estimate",
    "exploitability",
    "export",
    "load_player",
    "match",
    "report",
    "resume",
    "standings",
    "train",
    "train_seeds",
    "watch",
]

# Imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "Player": "league.players",
    "estimate": "league.evaluation.off_policy",
    "export": "league.exporting.models",
    "exploitability": "league.evaluation.exploitability",
    "load_player": "league.players",
    "match": "league.evaluation.matches",
    "report": "league.reporting.page",
    "resume": "league.training.runs",
    "standings": "league.evaluation.standings",
    "train": "league.training.runs",
    "train_seeds": "league.training.seeds",
    "watch": "league.viewer.players",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'league' has no attribute '{name}'")
        return getattr(importlib.import_module(_HOMES[name]), name)
