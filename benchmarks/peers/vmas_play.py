"""Random play in VMAS, on the CPU: `python -m peers.vmas_play SCENARIO SECONDS`."""

import json
import sys
from functools import partial

import torch
import vmas
from timing import Work, at_best

EPISODE_STEPS = 25
SETTINGS = [{"envs": envs} for envs in (16_384, 65_536, 262_144)]


def prepare(scenario: str, envs: int) -> Work:
    """One call is a whole episode, so that all envs can be reset together."""
    world = vmas.make_env(scenario, envs, continuous_actions=False, seed=0)

    @torch.no_grad()
    def work() -> int:
        world.reset()
        for _ in range(EPISODE_STEPS):
            world.step([torch.randint(int(space.n), (envs, 1)) for space in world.action_space])
        return envs * EPISODE_STEPS

    return work


if __name__ == "__main__":
    result = at_best(partial(prepare, sys.argv[1]), SETTINGS, float(sys.argv[2]))
    print(json.dumps(result | {"peer": f"VMAS {vmas.__version__}"}))
