"""Recording matches in a file that is new, so that no earlier games are lost."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from envs.arrays import Floats, Ints
from envs.errors import UserError
from envs.game import Game
from envs.paths import user_path
from league.evaluation.arena import Arena
from marl.recorder import MAX_BYTES, RecordedSeating, Recorder, too_large
from marl.seating import Seating


@contextmanager
def claimed(file: str | Path) -> Iterator[Path]:
    """Take a new file's name before play begins, and give it up if nothing is written there."""
    path = user_path(file)
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise UserError(
            f"'{path}' exists, and a recording never replaces a file. Choose another name: "
            "whatever reads recordings takes several."
        ) from None
    except OSError as error:
        raise UserError(f"Cannot record to '{path}': {error.strerror}.") from None
    try:
        yield path
    finally:
        if path.is_file() and not path.stat().st_size:
            path.unlink()


class RecordedArena(Arena):
    """Good for one `play`, of these lineups of player numbers for these counts of episodes."""

    def __init__(
        self,
        game: Game,
        workers: int | None,
        recorder: Recorder,
        lineups: Ints,
        counts: Sequence[int],
    ) -> None:
        super().__init__(game, workers)
        self._recorder, self._lineups, self._ends = recorder, lineups, np.cumsum(counts)

    def _returns(self, seating: Seating, rng: np.random.Generator) -> Floats:
        played, total = self.episodes, int(self._ends[-1])
        if self._recorder.nbytes * total > MAX_BYTES * played:
            raise too_large()
        wanted = np.arange(played, min(played + seating.batch.num_envs, total))
        self._recorder.begin(self._lineups[np.searchsorted(self._ends, wanted, side="right")])
        return super()._returns(RecordedSeating(seating, self._recorder), rng)
