"""Keeping a watched match's games on disk, since a human's cannot be played again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from envs.spec import GameSpec
from league.store.files import write_whole
from marl.policy import Policy
from marl.recorder import Recorder

SMALL_BYTES = 1 << 24
GROWTH = 1.1


class Keeper:
    """Writes as it closes, however the match ended, and with a human after each episode too."""

    def __init__(
        self, path: Path, spec: GameSpec, seats: Sequence[tuple[str, Policy | None]]
    ) -> None:
        players = list(dict.fromkeys(seats))
        self.recorder, self._path, self._written = Recorder(spec, players), path, 0
        self._lineup = np.array([[players.index(seat) for seat in seats]])
        self._human = any(policy is None for _, policy in seats)

    def begin_episode(self) -> None:
        self.recorder.begin(self._lineup)

    def end_episode(self) -> None:
        # Rewriting a large file stalls the window, so that waits until it has grown.
        size = self.recorder.nbytes
        if self._human and (size < SMALL_BYTES or size > GROWTH * self._written):
            self._write()

    def close(self) -> None:
        self._write()

    def _write(self) -> None:
        if (size := self.recorder.nbytes) > self._written:
            write_whole(self._path, self.recorder.recording().to_bytes())
            self._written = size
