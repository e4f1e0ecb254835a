"""Times your copy of JaxMARL's `ippo_ff_mpe.py`: `python -m peers.jaxmarl_train FILE SETTINGS`."""

import json
import os
import runpy
import sys
from importlib import metadata

from timing import rate

os.environ |= {"WANDB_MODE": "disabled", "WANDB_ERROR_REPORTING": "false"}


def main(script: str, given: dict[str, int]) -> None:
    import jax
    import wandb

    wandb.log = lambda _: None  # The script logs each update; we don't charge it for that.
    config = {
        "ENV_NAME": "MPE_simple_spread_v3",
        "ENV_KWARGS": {},
        "NUM_ENVS": given["envs"],
        "NUM_STEPS": given["length"],
        "UPDATE_EPOCHS": given["epochs"],
        "NUM_MINIBATCHES": given["minibatches"],
        "TOTAL_TIMESTEPS": 50 * given["envs"] * given["length"],
        "ACTIVATION": "tanh",
        "LR": 2.5e-4,
        "ANNEAL_LR": True,
        "GAMMA": 0.99,
        "GAE_LAMBDA": 0.95,
        "CLIP_EPS": 0.2,
        "ENT_COEF": 0.01,
        "VF_COEF": 0.5,
        "MAX_GRAD_NORM": 0.5,
    }
    train = jax.jit(runpy.run_path(script)["make_train"](config))

    def work() -> int:
        jax.block_until_ready(train(jax.random.PRNGKey(0)))
        return config["TOTAL_TIMESTEPS"]

    result = {"rate": rate(work, given["seconds"], windows=3)}
    print(json.dumps(result | {"peer": f"JaxMARL {metadata.version('jaxmarl')}"}))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
