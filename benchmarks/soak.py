"""Kill training at random moments, and check that nothing committed is ever lost."""

import argparse
import itertools
import multiprocessing
import random
import signal
import tempfile
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from tables import heading, row

import marl.learners.ppo  # noqa: F401 (imported once, for all the trainers that are forked)
from league.store.run import Run, read_policy
from league.training.runs import resume, train

# Short iterations and many freezes, so that much of the time is spent in commits.
COMMON = {"steps": 40_000, "freezes": 20, "network": {"width": 32}}
SETTINGS = [
    {"scheme": "alphastar", "ppo": {"rollout": 512}},
    {"learner": "regret", "regret": {"episodes": 256}},
    {"scheme": "psro", "ppo": {"rollout": 512}},
    {"scheme": "pfsp", "against": "random", "ppo": {"rollout": 512}},
]
KILLS_PER_RUN = 5
EARLY_SHARE = 0.2
LONGEST_SECONDS = 900
FORK = multiprocessing.get_context("fork")


def contents(folder: Path) -> tuple[Any, ...]:
    run = Run.open(folder)
    return [member[:5] for member in run.members], run.results(), run.champion


def work(folder: Path, options: dict[str, Any], pipe: Connection) -> None:
    """Train or resume, and tell the parent what is committed after each iteration."""
    told = 0

    def tell(status) -> None:
        nonlocal told
        if status.players > told:
            told = status.players
            pipe.send((time.monotonic(), contents(folder)))

    if Run.exists(folder):
        resume(folder, callback=tell)
    else:
        train("kuhn", folder, callback=tell, **options)


class Trainer:
    def __init__(self, folder: Path, options: dict[str, Any]) -> None:
        self.pipe, theirs = FORK.Pipe(duplex=False)
        self.process = FORK.Process(target=work, args=(folder, options, theirs), daemon=True)
        self.began, self._told = time.monotonic(), []
        self.process.start()
        theirs.close()

    def listen(self, seconds: float) -> None:
        """Wait while reading, or a full pipe would hold the trainer at one place."""
        deadline = time.monotonic() + seconds
        with suppress(EOFError, OSError):  # A kill may cut a message short.
            while (left := deadline - time.monotonic()) > 0 and self.pipe.poll(left):
                self._told.append(self.pipe.recv())

    def reports(self) -> list[tuple[float, Any]]:
        """Wait for the process to end, and return all that it told."""
        self.listen(LONGEST_SECONDS)
        self.process.join(LONGEST_SECONDS)
        require(self.process.exitcode in (0, -signal.SIGKILL), "the trainer failed or hung")
        return self._told


def require(condition: bool, failure: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {failure}")


def soak(root: Path, options: dict[str, Any], most: int, rng: random.Random) -> int:
    """Take one run to its end through at most `most` kills, and return how many there were."""
    straight = Trainer(root / "straight", options)
    reports = straight.reports()
    history = {len(state[0]): state for _, state in reports}
    start_up, training = reports[0][0] - straight.began, reports[-1][0] - reports[0][0]

    folder, kills, committed = root / "killed", 0, 0
    while True:
        trainer = Trainer(folder, options)
        if kills < most:
            if not folder.exists():  # Aim at the few milliseconds before the first commit.
                while trainer.process.is_alive() and not folder.exists():
                    time.sleep(0.0005)
                time.sleep(rng.uniform(0, 0.02))
            elif rng.random() < EARLY_SHARE:
                trainer.listen(rng.uniform(0, start_up))
            else:
                trainer.pipe.poll(None)
                trainer.listen(rng.uniform(0, 2 * training / KILLS_PER_RUN))
            trainer.process.kill()
        committed = max([committed, *(len(state[0]) for _, state in trainer.reports())])
        if committed or Run.exists(folder):
            committed = check(folder, history, committed)
        if trainer.process.exitcode == 0:
            require(contents(folder) == contents(root / "straight"), "the run ended differently")
            require(learned(folder) == learned(root / "straight"), "the last checkpoint differs")
            return kills
        kills += 1


def check(folder: Path, history: dict[int, Any], committed: int) -> int:
    """Check a run against the one never stopped, and return how many players it has."""
    run, found = Run.open(folder), contents(folder)
    require(len(run.members) >= committed, "a committed player is missing")
    # The run never stopped may have frozen a player before it first told its state.
    first = history[min(history)][0][: len(run.members)]
    expected = history.get(len(run.members), (first, [], (first[-1][1], first[-1][3])))
    require(found == expected, "the players or results differ from those of a run never stopped")
    for sha256 in [run.champion[1], *(member.sha256 for member in run.members)]:
        read_policy(folder, sha256)
    run.checkpoint()
    return len(run.members)


def learned(folder: Path) -> dict[str, bytes]:
    return {name: array.tobytes() for name, array in Run.open(folder).checkpoint()[1].items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    rng, left = random.Random(flags.seed), flags.kills
    heading("Run", "Scheme or learner", "Kills", "Players")
    for seed, settings in enumerate(itertools.cycle(SETTINGS), flags.seed):
        with tempfile.TemporaryDirectory() as root:
            kills = soak(Path(root), COMMON | settings | {"seed": seed}, left, rng)
            players = len(Run.open(Path(root, "killed")).members)
        row(str(seed), settings.get("scheme") or settings["learner"], str(kills), str(players))
        if not (left := left - kills):
            break
    print(f"\n{flags.kills} kills: nothing was lost, and every run ended as one never stopped.")


if __name__ == "__main__":
    main()
