"""A network's shape as plain data: chosen from a game's spaces, and stored with its weights."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from envs.errors import UnsupportedError, unknown
from envs.spec import Agent, GameSpec
from marl.settings import NetworkSettings

ENCODERS = ("auto", "mlp", "cnn", "attention")
SMALLEST_BOARD = 25


@dataclass(frozen=True)
class Part:
    """A run of the flat observation, and the encoder that reads it."""

    encoder: str
    start: int
    shape: tuple[int, ...]

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + math.prod(self.shape))


@dataclass(frozen=True)
class Path:
    """The layers that some agents' observations pass through: their own ends, and a trunk."""

    parts: tuple[Part, ...]
    choices: tuple[int, ...]
    action_size: int
    trunk: int

    @property
    def outputs(self) -> int:
        """Logits, or a Gaussian's means and log standard deviations."""
        return sum(self.choices) or 2 * self.action_size


@dataclass(frozen=True)
class Blueprint:
    settings: NetworkSettings
    paths: tuple[Path, ...]
    agent_paths: tuple[int, ...]
    agent_roles: tuple[int, ...]
    observation_size: int
    observation_dtype: str
    discrete: bool

    @classmethod
    def for_game(cls, spec: GameSpec, settings: NetworkSettings) -> Self:
        if settings.encoder not in ENCODERS and ":" not in settings.encoder:
            raise unknown("encoder", settings.encoder, ENCODERS)
        roles = [spec.roles.index(agent.role) for agent in spec.agents]
        trunks = {"all": [0] * len(roles), "role": roles, "none": list(range(len(roles)))}
        owners = [
            (agent.observation_space, agent.action_space, trunk)
            for agent, trunk in zip(spec.agents, trunks[settings.sharing], strict=True)
        ]
        firsts = [owners.index(owner) for owner in owners]
        paths = {
            first: Path(
                _parts(spec.agents[first], settings.encoder, spec.entity_sets),
                spec.agents[first].choices,
                spec.agents[first].action_size,
                owners[first][2],
            )
            for first in dict.fromkeys(firsts)
        }
        return cls(
            settings,
            tuple(paths.values()),
            tuple(list(paths).index(first) for first in firsts),
            tuple(roles),
            spec.observation_size,
            spec.observation_dtype.name,
            spec.discrete,
        )

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        paths = tuple(
            Path(
                tuple(Part(p["encoder"], p["start"], tuple(p["shape"])) for p in path["parts"]),
                tuple(path["choices"]),
                path["action_size"],
                path["trunk"],
            )
            for path in data["paths"]
        )
        return replace(cls(**data), settings=NetworkSettings(**data["settings"]), paths=paths)

    @property
    def action_size(self) -> int:
        return max(path.action_size for path in self.paths)

    @property
    def dense_weights(self) -> int:
        """About how many weights the dense layers have, not counting any encoder's."""
        given, trunks = self.settings, len({path.trunk for path in self.paths})
        vectors = [part for path in self.paths for part in path.parts if part.encoder == "mlp"]
        inputs = (1 + given.stack) * sum(part.shape[0] for part in vectors)
        hidden = (given.depth - 1) * given.width
        shared = trunks * (hidden + 6 * self.hidden_size)
        critics = given.separate_critic * (inputs + len(self.paths) * hidden)
        return given.width * (inputs + shared + critics + sum(one.outputs for one in self.paths))

    @property
    def hidden_size(self) -> int:
        return self.settings.width * self.settings.recurrent

    @property
    def frame_words(self) -> int:
        """How many float32s of memory hold one observation's bytes."""
        return -(-self.observation_size * np.dtype(self.observation_dtype).itemsize // 4)

    @property
    def memory_size(self) -> int:
        return self.hidden_size + self.settings.stack * (self.frame_words + self.action_size + 1)


def _parts(agent: Agent, encoder: str, entity_sets: bool) -> tuple[Part, ...]:
    if ":" in encoder:
        return (Part(encoder, 0, agent.observation_shape),)
    parts: list[Part] = []
    for leaf in _leaves(agent.observation_space):
        start, size = parts[-1].span.stop if parts else 0, int(spaces.flatdim(leaf))
        laid_out = isinstance(leaf, spaces.Box | spaces.MultiBinary)
        shape = leaf.shape if laid_out and leaf.shape else (size,)
        chosen = _encoder(shape, leaf.dtype == np.uint8, encoder, entity_sets)
        if chosen == "mlp" and parts and parts[-1].encoder == "mlp":
            parts[-1] = Part("mlp", parts[-1].start, (parts[-1].shape[0] + size,))
        else:
            parts.append(Part(chosen, start, (size,) if chosen == "mlp" else shape))
    if encoder != "auto" and all(part.encoder != encoder for part in parts):
        needs = "an image or a board" if encoder == "cnn" else "a table of (entities, features)"
        raise UnsupportedError(
            f"The {encoder} encoder needs {needs}, but {agent.name} sees {agent.observation_space}."
        )
    return tuple(parts)


def _encoder(shape: tuple[int, ...], is_bytes: bool, asked: str, entity_sets: bool) -> str:
    if asked == "auto":
        if len(shape) == 2 and entity_sets:
            return "attention"
        # On a tiny board a convolution has nothing to share.
        grid = len(shape) == 3 or (len(shape) == 2 and is_bytes)
        return "cnn" if grid and math.prod(image_shape(shape)[1:]) >= SMALLEST_BOARD else "mlp"
    fits = {"cnn": (2, 3), "attention": (2,)}.get(asked, ())
    return asked if len(shape) in fits else "mlp"


def channels_first(shape: tuple[int, ...]) -> bool:
    """Spaces don't say which axis holds channels: it is the odd one out, or else the shortest."""
    if len(shape) == 2:
        return True
    first, middle, last = shape
    return first != middle and (middle == last or first < min(middle, last))


def image_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return (channels, height, width)."""
    return (1, *shape)[-3:] if channels_first(shape) else (shape[2], *shape[:2])


def _leaves(space: spaces.Space[Any]) -> Iterator[spaces.Space[Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for inner in space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces:
            yield from _leaves(inner)
    else:
        yield space
