"""One setting on several seeds, as runs side by side in one folder."""

from pathlib import Path
from typing import Any

from envs.errors import UserError, check_range
from envs.loading import GameSource
from envs.paths import user_path
from league.config import TrainConfig, given_config
from league.store.run import Run
from league.training.runs import train
from league.training.status import Status

MAX_SEEDS = 1000


def train_seeds(
    game: GameSource,
    out: str | Path,
    seeds: int,
    *,
    config: TrainConfig | str | Path | None = None,
    **options: Any,
) -> list[Status]:
    """Train `out/seed-N` for `seeds` seeds in a row, each for the whole budget.

    Takes the arguments of `train`. Called again, it keeps the runs that are finished and goes on
    with the others. It ends early if a run is stopped.
    """
    check_range("seeds", seeds, 1, MAX_SEEDS)
    folder, base, statuses = user_path(out), given_config(config), []
    if Run.exists(folder):
        raise UserError(f"{folder} already holds a run. Choose another --out.")
    first = options.pop("seed", base.seed)
    for seed in range(first, first + seeds):
        run = folder / f"seed-{seed}"
        statuses.append(train(game, run, config=base, seed=seed, exist_ok=True, **options))
        if statuses[-1].progress < 1:
            break
    return statuses
