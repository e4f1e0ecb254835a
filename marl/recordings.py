"""Recorded games as plain data, and the safetensors file that holds them."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from envs.arrays import Array, Bools, Floats, Ints
from envs.errors import UserError, unknown
from envs.loading import runs_user_code
from envs.names import split_options
from envs.paths import user_path
from envs.spec import GameSpec
from marl.policy import Decisions
from marl.returns import OPEN

FORMAT = 1
HUMAN = "human"
_HEADER = "marl-league recording"


@dataclass(frozen=True)
class Recording:
    """E episodes of A agents, as M decisions in order of episode, step and agent."""

    game: dict[str, Any]
    """Its `name`, `version`, `twins`, and the `layout` of each agent's spaces."""
    players: list[str]

    lineups: Ints
    """(E, A) which of the players held each seat."""
    returns: Floats
    """(E, A) all that each agent received, even if it never acted."""
    finished: Bools
    """(E,) false for an episode that was left before its end."""

    episodes: Ints
    """(M,)"""
    steps: Ints
    """(M,) counted from the start of the episode."""
    agents: Ints
    """(M,)"""
    observations: Array
    """(M, D) laid out as in a batch, like the masks and the actions."""
    masks: Bools
    """(M, K)"""
    actions: Array
    """(M,) in a discrete game, else (M, action size)."""
    log_probabilities: Floats
    """(M,) of the action, under the player that chose it; NaN where that is unknown."""
    support: Bools
    """(M, K) the actions that the player might have chosen; the mask where that is unknown."""
    rewards: Floats
    """(M,) all that the agent received until its next decision or its end."""
    following: Ints
    """(M,) the agent's next decision; else ENDED if it terminated, or OPEN if it was cut short."""

    truncated: Ints
    """(T,) the decisions after which the game truncated an agent's episode."""
    final_observations: Array
    """(T, D) what the agent then saw."""

    @property
    def played_by(self) -> Ints:
        """(M,) which of the players made each decision."""
        return np.asarray(self.lineups[self.episodes, self.agents])

    @property
    def firsts(self) -> Bools:
        """(M,) the decisions with which an agent begins an episode."""
        firsts = np.ones(len(self.agents), np.bool_)
        firsts[self.following[self.following >= 0]] = False
        return firsts

    def seats_of(self, players: Collection[str]) -> Bools:
        """Return (E, A), true where one of these players held the seat."""
        if missing := [name for name in players if name not in self.players]:
            raise unknown("recorded player", missing[0], self.players)
        return np.array([name in players for name in self.players])[self.lineups]

    def decisions(self) -> Decisions:
        """Return every decision, with no memory."""
        memory = np.empty((len(self.agents), 0), np.float32)
        return Decisions(self.observations, self.masks, self.agents, memory)

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in _ARRAYS}

    def sha256(self) -> str:
        digest = hashlib.sha256(json.dumps([self.game, self.players], sort_keys=True).encode())
        for array in self.arrays().values():
            digest.update(f"{array.dtype}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).reshape(-1).data)
        return digest.hexdigest()

    def to_bytes(self) -> bytes:
        """Return the content of a file that `load_recording` reads."""
        header = {"format": FORMAT, "game": self.game, "players": self.players}
        text = json.dumps(header | {"sha256": self.sha256()})
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays().items()}
        return safetensors.numpy.save(arrays, {_HEADER: text})


_ARRAYS = [item.name for item in fields(Recording) if item.name not in ("game", "players")]


def identity_of(spec: GameSpec) -> dict[str, Any]:
    layout = [[one.observation_size, one.action_size, *one.choices] for one in spec.agents]
    return {"name": spec.name, "version": spec.version, "twins": [*spec.twins], "layout": layout}


def load_recording(file: str | Path, spec: GameSpec | None = None) -> Recording:
    """Read a file. With a `spec`, refuse one of any game but that one or its twin."""
    path = user_path(file)
    if not path.is_file():
        raise UserError(
            f"There is no recording at '{path}'. Make one with `league match --record`."
        )
    try:
        with safetensors.safe_open(path, "np") as opened:
            if _HEADER not in (opened.metadata() or {}):
                raise UserError(f"{path} is a safetensors file, but not a recording of games.")
            header = json.loads(opened.metadata()[_HEADER])
            if header["format"] != FORMAT:
                raise UserError(f"{path} was recorded by a newer marl-league.")
            arrays = {name: opened.get_tensor(name) for name in _ARRAYS}
        recording = Recording(header["game"], header["players"], **arrays)
        intact = recording.sha256() == header["sha256"]
        flaw = _flaw(recording) if intact else "its content does not match its checksum"
    except UserError:
        raise
    except (safetensors.SafetensorError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"{path} is damaged, or is not a recording of games: {error}") from None
    if flaw:
        raise UserError(f"{path} is damaged: {flaw}.")
    if spec is not None:
        _check_game(recording.game, identity_of(spec), path)
    return recording


def load_recordings(files: Sequence[str | Path], spec: GameSpec) -> Recording:
    """Read several files of one game as one recording. Players of one name become one."""
    parts = [load_recording(file, spec) for file in files]
    if not parts:
        raise UserError("Name at least one recording. Make one with `league match --record`.")
    if len(parts) > 1 and len(parts) > len({part.sha256() for part in parts}):
        raise UserError("Two of the recordings are the same, so their games would count twice.")
    players = list(dict.fromkeys(name for part in parts for name in part.players))
    shifted, episodes, rows = [], 0, 0
    for part in parts:
        numbers = np.array([players.index(name) for name in part.players], np.int32)
        changes = {
            "lineups": numbers[part.lineups],
            "episodes": part.episodes + episodes,
            "following": np.where(part.following < 0, part.following, part.following + rows),
            "truncated": part.truncated + rows,
        }
        for name in "observations", "final_observations":  # A twin may hold another type.
            changes[name] = getattr(part, name).astype(spec.observation_dtype, copy=False)
        shifted.append(part.arrays() | changes)
        episodes, rows = episodes + len(part.lineups), rows + len(part.agents)
    arrays = {name: np.concatenate([part[name] for part in shifted]) for name in _ARRAYS}
    return Recording(identity_of(spec), players, **arrays)


def _check_game(recorded: Mapping[str, Any], wanted: Mapping[str, Any], path: Path) -> None:
    name, other = recorded["name"], wanted["name"]
    moved = runs_user_code(name) and runs_user_code(other)
    same = name == other or (moved and split_options(name)[1] == split_options(other)[1])
    if not same and not {name, *recorded["twins"]} & {other, *wanted["twins"]}:
        raise UserError(f"{path} holds games of {name}, which is not {other} or its twin.")
    if recorded["layout"] != wanted["layout"] or (
        same and recorded["version"] != wanted["version"]
    ):
        raise UserError(f"{path} was recorded under other rules or spaces than {other} has now.")


def _flaw(recording: Recording) -> str | None:
    """Return how the arrays contradict each other, as those that another program wrote may."""
    game, rows = recording.game, len(recording.agents)
    names, layout = [game["name"], *game["twins"], *recording.players], game["layout"]
    if not all(isinstance(name, str) for name in names) or not isinstance(game["version"], int):
        return "its game or its players are not named"
    seats, cuts = (len(recording.finished), len(layout)), len(recording.truncated)
    seen, choices = max(one[0] for one in layout), max(sum(one[2:]) for one in layout)
    single = recording.actions.ndim == 1 and all(len(one) == 3 for one in layout)
    action = () if single else (max(one[1] for one in layout),)
    # Each array's shape, its kinds of type, and for an index its lowest value and its limit.
    expected: dict[str, tuple[tuple[int, ...], str, tuple[int, int] | None]] = {
        "lineups": (seats, "i", (0, len(recording.players))),
        "returns": (seats, "f", None),
        "finished": (seats[:1], "b", None),
        "episodes": ((rows,), "i", (0, seats[0])),
        "steps": ((rows,), "i", None),
        "agents": ((rows,), "i", (0, seats[1])),
        "observations": ((rows, seen), "iuf", None),
        "masks": ((rows, choices), "b", None),
        "actions": ((rows, *action), "i" if single else "f", (0, choices) if single else None),
        "log_probabilities": ((rows,), "f", None),
        "support": ((rows, choices), "b", None),
        "rewards": ((rows,), "f", None),
        "following": ((rows,), "i", (OPEN, rows)),
        "truncated": ((cuts,), "i", (0, rows)),
        "final_observations": ((cuts, seen), "iuf", None),
    }
    for name, array in recording.arrays().items():
        shape, kinds, limits = expected[name]
        if array.shape != shape or array.dtype.kind not in kinds:
            return f"its {name} are {array.dtype} of shape {array.shape}, which does not fit"
        if limits and array.size and not limits[0] <= array.min() <= array.max() < limits[1]:
            return f"its {name} are out of range"
        if array.dtype.kind == "f" and name != "log_probabilities" and not np.isfinite(array).all():
            return f"its {name} are not all finite"
    if np.any((recording.following >= 0) & (recording.following <= np.arange(rows))):
        return "its decisions are out of order"
    if single and not recording.masks[np.arange(rows), recording.actions].all():
        return "it holds an illegal action"
    return None
