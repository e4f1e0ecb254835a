"""SB3's DQN or A2C with our network: `python -m peers.sb3_others LEARNER ENV SECONDS SETTINGS`."""

import json
import sys
from functools import partial

import gymnasium
import torch
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.vec_env import DummyVecEnv
from timing import Work, at_best

from peers.sb3_train import Trunk

STEPS_PER_CALL = 512


def prepare(learner: str, name: str, settings: dict, threads: int) -> Work:
    """The envs share one process, and SB3 keeps its own optimisers: Adam, and RMSprop for A2C."""
    env = DummyVecEnv([partial(gymnasium.make, name)] * settings["envs"])
    steps = settings["rollout"] // settings["envs"]
    common = {
        "learning_rate": settings["learning_rate"],
        "gamma": settings["discount"],
        "policy_kwargs": {"features_extractor_class": Trunk, "net_arch": []},
        "device": "cpu",
    }
    if learner == "a2c":
        model = A2C("MlpPolicy", env, n_steps=steps, ent_coef=settings["entropy"], **common)
    else:
        model = DQN(
            "MlpPolicy",
            env,
            buffer_size=settings["replay"],
            learning_starts=0,
            batch_size=settings["minibatch"],
            train_freq=steps,
            gradient_steps=settings["fit_steps"],
            target_update_interval=settings["target_period"] * settings["rollout"],
            exploration_initial_eps=settings["exploration"],
            exploration_final_eps=settings["exploration"],
            **common,
        )

    def work() -> int:
        torch.set_num_threads(threads)
        before = model.num_timesteps
        model.learn(STEPS_PER_CALL, reset_num_timesteps=False)
        return model.num_timesteps - before

    return work


if __name__ == "__main__":
    learner, name, seconds, settings = sys.argv[1:]
    preparing = partial(prepare, learner, name, json.loads(settings))
    print(json.dumps(at_best(preparing, [{"threads": 1}, {"threads": 2}], float(seconds))))
