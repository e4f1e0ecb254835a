"""Steps per second of random play, beside the fastest other simulators: `make benchmark`."""

import argparse
import itertools
import random
from functools import partial
from pathlib import Path

import mpe2  # noqa: F401 (registers the originals of spread and tag)
import pettingzoo
from tables import heading, row, short
from timing import PEER_PYTHON, Work, at_best, machine, rate, run_peer

import envs

SIZES = 4096, 16_384, 65_536
PEERS = {
    "tic_tac_toe": ("pgx_play", "tic_tac_toe"),
    "connect_four": ("pgx_play", "connect_four"),
    "kuhn": ("pgx_play", "kuhn_poker"),
    "leduc": ("pgx_play", "leduc_holdem"),
    "spread": ("vmas_play", "simple_spread"),
}
GAMES = *PEERS, "tag", "soccer(team_size=2)", "hide_and_seek"
TWINS = "tic_tac_toe", "connect_four", "spread", "tag"


def batch_play(game: str, num_envs: int) -> Work:
    batch = envs.make_batch(game, num_envs)
    batch.reset()

    def work() -> int:
        for _ in range(10):
            batch.step(batch.random_actions())
        return 10 * num_envs

    return work


def aec_play(env: pettingzoo.AECEnv) -> Work:
    """One call is a seeded episode. A step is one move, or one move by everyone at once."""
    rng, seeds = random.Random(0), itertools.count()
    moves_a_step = env.max_num_agents if env.metadata["is_parallelizable"] else 1

    def work() -> int:
        env.reset(seed=next(seeds))
        moves = 0
        for agent in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            if isinstance(seen, dict):
                env.step(rng.choice(seen["action_mask"].nonzero()[0].tolist()))
            else:
                env.step(rng.randrange(env.action_space(agent).n))
            moves += 1
        return moves // moves_a_step

    return work


def parallel_play(env: pettingzoo.ParallelEnv) -> Work:
    rng, seeds = random.Random(0), itertools.count()

    def work() -> int:
        env.reset(seed=next(seeds))
        steps = 0
        while env.agents:
            env.step({agent: rng.randrange(env.action_space(agent).n) for agent in env.agents})
            steps += 1
        return steps

    return work


def beside_peers(games: list[str], seconds: float, python: Path) -> None:
    heading("Game", "Ours", "Envs", "Peer", "Its speed", "Its setting", "Ratio")
    for game in games:
        if game in PEERS:
            theirs = run_peer(python, *PEERS[game], seconds)
            ours = at_best(partial(batch_play, game), [{"num_envs": n} for n in SIZES], seconds)
            setting = ", ".join(f"{name} {value:,}" for name, value in theirs["setting"].items())
            row(
                game,
                short(ours["rate"]),
                f"{ours['setting']['num_envs']:,}",
                theirs["peer"],
                short(theirs["rate"]),
                setting,
                f"{ours['rate'] / theirs['rate']:.1f}×",
            )


def by_size(games: list[str], seconds: float) -> None:
    heading("Game", *(f"{size:,} envs" for size in SIZES))
    for game in games:
        row(game, *(short(rate(batch_play(game, size), seconds)) for size in SIZES))


def beside_originals(games: list[str], seconds: float) -> None:
    heading("Game", "Form", "Ours", "Original", "Ratio")
    for game in games:
        spec = envs.load_game(game).spec
        forms = {"aec": aec_play} | ({} if spec.turn_based else {"parallel": parallel_play})
        for form, play in forms.items():
            ours, theirs = (
                rate(play(pettingzoo.make(form, name)), seconds)
                for name in (f"league/{game}", spec.twins[0])
            )
            row(game, form, short(ours), short(theirs), f"{ours / theirs:.1f}×")


def main() -> None:
    tables = "peers", "sizes", "faces"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--games", nargs="+", default=GAMES)
    parser.add_argument("--seconds", type=float, default=1.0, help="to spend on each figure")
    parser.add_argument("--peer-python", type=Path, default=PEER_PYTHON, help="has Pgx and VMAS")
    given = parser.parse_args()
    if "peers" in given.tables and not given.peer_python.exists():
        parser.error(f"There is no {given.peer_python}. `make benchmark` installs the peers.")
    print(f"Steps per second on {machine()}")
    if "peers" in given.tables:
        beside_peers(given.games, given.seconds, given.peer_python)
    if "sizes" in given.tables:
        by_size(given.games, given.seconds)
    if "faces" in given.tables:
        beside_originals([game for game in given.games if game in TWINS], given.seconds)


if __name__ == "__main__":
    main()
