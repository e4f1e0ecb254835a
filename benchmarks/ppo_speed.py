"""PPO's steps per second on spread, beside JaxMARL's IPPO with its network, batch and epochs."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from tables import heading, row, short
from timing import PEER_PYTHON, machine, run_peer

import league

SHARED = {"envs": 16, "length": 128, "epochs": 4, "minibatches": 4}
NETWORK = {"width": 64, "depth": 2, "activation": "tanh", "separate_critic": True}
AGENTS = 3


def ours(seconds: float, optimiser: str) -> float:
    rollout = SHARED["envs"] * SHARED["length"] * AGENTS
    ppo = {"envs": SHARED["envs"], "epochs": SHARED["epochs"], "rollout": rollout}
    ppo |= {"minibatch": rollout // SHARED["minibatches"], "learning_rate": 2.5e-4}
    ppo |= {"discount": 0.99, "gae_lambda": 0.95, "entropy": 0.01, "barrier": 0}
    ppo |= {"optimiser": optimiser}
    with tempfile.TemporaryDirectory() as run:
        status = league.train("spread", run, seconds=seconds, freezes=1, network=NETWORK, ppo=ppo)
    return status.steps / status.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--script", type=Path, help="your copy of JaxMARL's ippo_ff_mpe.py")
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer-python", type=Path, default=PEER_PYTHON)
    given = parser.parse_args()
    print(f"Steps per second on {machine()}")
    settings, rounds = json.dumps(SHARED | {"seconds": given.seconds}), []
    for _ in range(given.rounds):
        rates = {f"Ours, {name}": ours(given.seconds, name) for name in ("adam", "soap")}
        if given.script:
            peer = run_peer(given.peer_python, "jaxmarl_train", given.script.absolute(), settings)
            rates[peer["peer"]] = peer["rate"]
        rounds.append(rates)
    medians = {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}
    last = list(medians)[-1]
    heading("Trainer", "Steps per second", f"Over {last}")
    for name, rate in medians.items():
        row(name, short(rate), f"{rate / medians[last]:.2f}×")


if __name__ == "__main__":
    main()
