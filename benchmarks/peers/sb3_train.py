"""Stable-Baselines3's PPO with our network: `python -m peers.sb3_train GAME SECONDS SETTINGS`."""

import json
import sys
import time
import warnings
from functools import partial

import gymnasium
import mpe2  # noqa: F401 (registers the mpe/ ids)
import pettingzoo
import supersuit
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv
from torch import nn

WIDTH = 128


class Trunk(BaseFeaturesExtractor):
    """Shared by the policy and the value, with a convolution first on a board."""

    def __init__(self, space):
        super().__init__(space, WIDTH)
        self.board = nn.Sequential(nn.Conv2d(2, 16, 4, padding=1), nn.ReLU(), nn.Flatten())
        inputs = space.shape[0] if len(space.shape) == 1 else 16 * 5 * 6
        first = nn.Linear(inputs, WIDTH), nn.LayerNorm(WIDTH, elementwise_affine=False), nn.ReLU()
        self.layers = nn.Sequential(*first, nn.Linear(WIDTH, WIDTH), nn.ReLU())

    def forward(self, seen):
        return self.layers(seen if seen.ndim == 2 else self.board(seen.permute(0, 3, 1, 2)))


class WhoeverMoves(gymnasium.Env):
    """An AEC game as one agent that makes every move, which is how SB3 is given such games."""

    def __init__(self, name):
        self.game = pettingzoo.make("aec", name)
        first = self.game.possible_agents[0]
        self.observation_space = self.game.observation_space(first)["observation"]
        self.action_space = self.game.action_space(first)

    def reset(self, seed=None, options=None):
        self.game.reset(seed=seed)
        self.seen = self.game.last()[0]
        return self.seen["observation"], {}

    def step(self, action):
        mover = self.game.agent_selection
        self.game.step(int(action))
        self.seen, _, terminated, truncated, _ = self.game.last()
        return self.seen["observation"], self.game.rewards[mover], terminated, truncated, {}

    def action_masks(self):
        return self.seen["action_mask"]


def steps_per_second(name: str, seconds: float, settings: dict, spread_out: bool) -> float:
    if settings["turn_based"]:
        learner, agents = MaskablePPO, 1
        # SubprocVecEnv takes a process for each env, and is at its best with few.
        makers = [partial(WhoeverMoves, name)] * (8 if spread_out else settings["envs"])
        env = SubprocVecEnv(makers, "fork") if spread_out else DummyVecEnv(makers)
    else:
        game = pettingzoo.make("parallel", name)
        learner, agents = PPO, len(game.possible_agents)
        one = supersuit.pettingzoo_env_to_vec_env_v1(game)
        env = supersuit.concat_vec_envs_v1(
            one, settings["envs"], 2 * spread_out, "stable_baselines3"
        )
    model = learner(
        "MlpPolicy",
        env,
        n_steps=settings["rollout"] // env.num_envs,
        batch_size=settings["minibatch"],
        n_epochs=settings["epochs"],
        policy_kwargs={"features_extractor_class": Trunk, "net_arch": []},
        device="cpu",
    )
    model.learn(1)
    began, before = time.perf_counter(), model.num_timesteps
    while time.perf_counter() - began < seconds:
        model.learn(1, reset_num_timesteps=False)
    rate = (model.num_timesteps - before) / agents / (time.perf_counter() - began)
    env.close()
    return rate


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "You have specified a mini-batch size")
    arguments, rates = (sys.argv[1], float(sys.argv[2]), json.loads(sys.argv[3])), {}
    for label, threads, spread_out in ("in subprocesses", 1, True), ("in one process", 2, False):
        torch.set_num_threads(threads)
        rates[label] = steps_per_second(*arguments, spread_out)
    print(json.dumps(rates))
