"""A network from a stored blueprint, which anyone may have written."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from envs.arrays import Array
from envs.spec import GameSpec
from marl.networks.blueprint import Blueprint, Path
from marl.networks.network import Network, load_weights
from marl.state import expect

SCRATCH = 1 << 24
"""Numbers that building may ask for besides twice the weights."""
_FACTORIES = torch.empty, torch.zeros, torch.ones, torch.full, torch.rand, torch.randn
_RANKS = {"mlp": (1,), "attention": (2,), "cnn": (2, 3)}


def check_blueprint(blueprint: Blueprint, spec: GameSpec) -> None:
    """Compiled code trusts a blueprint's sizes, so each must be the game's."""
    for option in fields(blueprint.settings):
        value, limits = getattr(blueprint.settings, option.name), option.metadata.get("range")
        expect(type(value) is type(option.default), f"another type of {option.name}")
        expect(not limits or limits[0] <= value <= limits[1], f"a {option.name} within {limits}")
    paths, seats = blueprint.paths, range(len(spec.agents))
    expect(len(blueprint.agent_paths) == len(blueprint.agent_roles) == len(seats), "other agents")
    expect(set(blueprint.agent_paths) == set(range(len(paths))), "an agent for each path")
    numbers = [*blueprint.agent_roles, *(path.trunk for path in paths)]
    expect(all(number in seats for number in numbers), "no more roles or trunks than agents")
    expect(blueprint.observation_dtype in ("int8", "uint8", "float32"), "bytes or float32")
    ours = spec.observation_size, spec.discrete
    expect((blueprint.observation_size, blueprint.discrete) == ours, "the game's spaces")
    for agent, at in zip(spec.agents, blueprint.agent_paths, strict=True):
        theirs = _observed(paths[at]), paths[at].choices, paths[at].action_size
        expect(
            theirs == (agent.observation_size, agent.choices, agent.action_size),
            f"the spaces of {agent.name}",
        )


def rebuilt(blueprint: Blueprint, weights: Mapping[str, Array]) -> Network:
    """Building stops as soon as it asks for far more memory than the weights could fill."""
    with _Allowance(2 * sum(array.size for array in weights.values()) + SCRATCH):
        network = Network(blueprint)
    load_weights(network, weights)
    return network


def _observed(path: Path) -> int:
    size = 0
    for part in path.parts:
        shaped = len(part.shape) in _RANKS.get(part.encoder, (len(part.shape),))
        expect(shaped and min(part.shape) > 0 and part.start == size, "parts that tile a view")
        size += math.prod(part.shape)
    return size


class _Allowance(TorchFunctionMode):
    """Counts new tensors before they are made. A user's encoder may not build on `meta` alone."""

    def __init__(self, numbers: int) -> None:
        super().__init__()
        self._left = numbers

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in _FACTORIES:
            shape = kwargs.get("size", args[:1] if func is torch.full else args)
            shape = shape[0] if len(shape) == 1 and not isinstance(shape[0], int) else shape
            self._left -= math.prod(shape)
            expect(self._left >= 0, "a network no larger than its weights")
        return func(*args, **kwargs)
