"""Random steps per second through a batch, beside the bare PettingZoo env in a plain loop.

python benchmarks/collection.py [SECONDS]
"""

import sys
import time
from collections.abc import Iterator

import mpe2  # noqa: F401 (registers the mpe/ ids)
import numpy as np
import pettingzoo

import envs

GAMES = "mpe/simple_spread-v4", "classic/connect_four-v3"
NUM_ENVS = 64
ROUNDS = 3


def bare_parallel(name: str) -> Iterator[int]:
    env, rng = pettingzoo.make("parallel", name), np.random.default_rng(0)
    choices = env.action_space(env.possible_agents[0]).n
    while True:
        env.reset(seed=int(rng.integers(2**31)))
        while env.agents:
            drawn = rng.integers(choices, size=len(env.agents)).tolist()
            env.step(dict(zip(env.agents, drawn, strict=True)))
            yield 1


def bare_aec(name: str) -> Iterator[int]:
    env, rng = pettingzoo.make("aec", name), np.random.default_rng(0)
    while True:
        env.reset(seed=int(rng.integers(2**31)))
        while True:
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                break
            legal = observation["action_mask"].nonzero()[0]
            env.step(int(legal[int(rng.random() * len(legal))]))
            yield 1


def batched(batch: envs.Batch) -> Iterator[int]:
    batch.reset()
    while True:
        batch.step(batch.random_actions())
        yield batch.num_envs


def rate(steps: Iterator[int], seconds: float) -> float:
    started, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds:
        count += next(steps)
    return count / elapsed


def main(seconds: float) -> None:
    print(f"{'game':26}{'workers':>9}{'processes':>11}{'steps/s':>10}{'of bare × processes':>21}")
    for name in GAMES:
        game = envs.load_game(name)
        batches = {
            str(w).replace("None", "auto"): game.batch(NUM_ENVS, workers=w) for w in (0, 2, None)
        }
        loops = {"bare": (bare_aec if game.spec.turn_based else bare_parallel)(name)}
        loops |= {label: batched(batch) for label, batch in batches.items()}
        # Taking turns spreads any drift in the machine's speed over all the loops.
        rates = [[rate(loop, seconds / ROUNDS) for loop in loops.values()] for _ in range(ROUNDS)]
        bare, *ours = np.median(rates, axis=0)
        print(f"{name:26}{'bare env':>9}{1:11}{bare:10,.0f}")
        for (label, batch), steps in zip(batches.items(), ours, strict=True):
            processes = len(batch.worker_pids) + (label != "2")
            print(f"{'':26}{label:>9}{processes:11}{steps:10,.0f}{steps / bare / processes:21.0%}")
            batch.close()


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 3.0)
