"""How collection grows with Ray's workers, and what each kind of spread work costs the driver.

python benchmarks/scaling.py [SECONDS] [ADDRESS]
"""

import sys
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from tables import heading, row
from timing import machine, rate

import envs
from envs.cluster.executor import Executor, current_executor, spread_over
from league.evaluation.arena import Arena
from marl.learners.learner import Setup
from marl.learners.ppo import Ppo
from marl.policies.sending import sent
from marl.settings import PpoSettings

SLEEP_SECONDS = 0.005
NUM_ENVS = 64
WORKERS = 1, 2, 4, 8


class Sleeper(ParallelEnv):
    """Two agents see 32 numbers for 50 steps, each of which waits as a slow simulator would."""

    def __init__(self) -> None:
        self.metadata, self.possible_agents = {}, ["a", "b"]
        self.spaces = spaces.Box(0, 1, (32,), np.float32), spaces.Discrete(4)

    def observation_space(self, agent):
        return self.spaces[0]

    def action_space(self, agent):
        return self.spaces[1]

    def reset(self, seed=None, options=None):
        self.agents, self.time, self.rng = ["a", "b"], 0, np.random.default_rng(seed)
        return self._views(), {"a": {}, "b": {}}

    def step(self, actions):
        time.sleep(SLEEP_SECONDS)
        self.time += 1
        rewards = {agent: float(action == 0) for agent, action in actions.items()}
        ended = dict.fromkeys(actions, self.time == 50)
        self.agents = [] if self.time == 50 else self.agents
        return self._views(), rewards, ended, dict.fromkeys(actions, False), {"a": {}, "b": {}}

    def _views(self):
        return {agent: self.rng.random(32, np.float32) for agent in self.possible_agents}


def cpu_seconds(work: Callable[[], object], times: int) -> float:
    """Return this process's CPU time for each call, Ray's own threads included."""
    work()
    began = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - began) / times


def collection(game: envs.Game, seconds: float) -> float:
    """Print the speed-ups, and return the driver's seconds for one worker's step."""
    heading("Workers", "Steps/s", "Speed-up", "Driver's CPU for each worker's step")
    alone = cost = 0.0
    for workers in WORKERS:
        with game.batch(NUM_ENVS, workers=workers) as batch:
            batch.reset()

            def step(batch: envs.Batch = batch) -> int:
                return len(batch.step(batch.random_actions()).done)

            steps = rate(step, seconds)
            alone, cost = alone or steps, cpu_seconds(step, 10 * workers) / workers
        row(str(workers), f"{steps:,.0f}", f"{steps / alone:.2f}×", f"{cost * 1e3:.2f} ms")
    return cost


def learning() -> tuple[float, Ppo]:
    """Return the driver's seconds to act on and learn from one env step, envs aside."""
    game = envs.load_game("spread")  # Compiled, so that stepping it costs next to nothing.
    settings = PpoSettings(envs=NUM_ENVS, rollout=4096, epochs=2, minibatch=512)
    with closing(Ppo(Setup(game), settings)) as ppo:
        rng, steps = np.random.default_rng(0), []
        cost = cpu_seconds(lambda: steps.append(ppo.iterate(0, rng, lambda _: False).steps), 10)
    return cost / np.mean(steps), ppo


def matches(executor: Executor, ppo: Ppo) -> tuple[float, float, float]:
    """Return the driver's seconds to send a player and to hand out a job, and a job's seconds."""
    game, player, rng = envs.load_game("spread"), ppo.freeze(), np.random.default_rng(0)
    arena, lineup = Arena(game), [player] * len(game.spec.agents)
    arena.warm_up(player)
    sending = cpu_seconds(lambda: sent(player, game.spec, executor), 50)
    job = cpu_seconds(lambda: arena.play([lineup], [arena.size], rng), 2)
    arena.size, jobs = 2, 100  # Jobs with next to nothing in them leave the cost of handing out.
    handing = cpu_seconds(lambda: arena.play([lineup], [2 * (jobs + 1)], rng), 1) / jobs
    return sending, handing, job


def main(seconds: float, address: str) -> None:
    print(machine())
    game = envs.load_game(Sleeper)
    with spread_over(address):
        message = collection(game, seconds)
        learn, ppo = learning()
        sending, handing, job = matches(current_executor(), ppo)
    heading("The driver's work", "CPU time")
    row("m: one worker's step, there and back", f"{message * 1e3:.2f} ms")
    row("d: acting on and learning from one env step", f"{learn * 1e6:.0f} µs")
    row("Putting one player in the object store", f"{sending * 1e3:.2f} ms")
    row("h: handing out one job of a match", f"{handing * 1e3:.2f} ms")
    row("j: playing that job", f"{job * 1e3:.0f} ms")
    heading("Env step", "Envs for each worker", "Workers at which the driver takes half the time")
    for step in 0.001, 0.005, 0.05:
        for each in 8, 32:
            half = each * step / (message + each * learn)
            row(f"{step * 1e3:g} ms", str(each), f"{half:,.0f}")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 5.0, sys.argv[2] if sys.argv[2:] else "local")
