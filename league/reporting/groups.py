"""Runs that differ only in their seeds, and what sets each such group apart."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from league.reporting.records import Record


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    records: list[Record]
    differences: dict[str, str]
    """Its value of each option in which the groups differ."""

    @property
    def repeats_a_seed(self) -> bool:
        return len({record.config.get("seed") for record in self.records}) < len(self.records)


def grouped(records: Sequence[Record]) -> list[Group]:
    """Group the runs of one game. A saved player has no config, and stands alone."""
    members: dict[str, list[Record]] = {}
    for record in records:
        key = json.dumps(_options(record.config) or record.name, sort_keys=True)
        members.setdefault(key, []).append(record)
    configs = [runs[0].config for runs in members.values()]
    return [
        Group(_name(runs, records, number), runs, _differences(runs[0].config, configs))
        for number, runs in enumerate(members.values(), 1)
    ]


def _options(config: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    options: dict[str, str] = {}
    for key, value in config.items():
        if isinstance(value, dict):
            options |= _options(value, f"{prefix}{key}.")
        elif prefix or key != "seed":
            options[prefix + key] = (
                value if isinstance(value, str) else json.dumps(value, default=str)
            )
    return options


def _differences(config: Mapping[str, Any], configs: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """A learner's options are set only against those of groups with the same learner."""
    others = [(other, _options(other)) for other in configs if other]
    return {
        key: value
        for key, value in _options(config).items()
        if any(
            options.get(key) != value and ("." not in key or key.partition(".")[0] in other)
            for other, options in others
        )
    }


def _name(runs: Sequence[Record], everyone: Sequence[Record], number: int) -> str:
    """Return the one run's name, or that of a folder that holds just these runs."""
    if len(runs) == 1:
        return runs[0].name
    parent = runs[0].run.folder.parent
    if parent.name and [one for one in everyone if one.run.folder.parent == parent] == runs:
        return str(parent)
    return f"setting {number}"
