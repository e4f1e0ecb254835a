"""Encoders, from one part of the flat observation, (M, size), to (M, width) features."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from envs.errors import UserError
from marl.networks.blueprint import Part, channels_first, image_shape
from marl.networks.normaliser import Normaliser
from marl.user_code import load_function

LARGEST_BOARD = 24
LARGEST_IMAGE = 64
HEADS = 2


class Encoder(nn.Module):
    def prepare(self, bounds: Tensor, normalise: bool) -> None:
        """Take note of the largest magnitude that each feature can have."""

    def track(self, flat: Tensor) -> None:
        """Update running statistics."""


class Mlp(Encoder):
    def __init__(self, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.normaliser, self.linear = Normaliser(shape[0]), nn.Linear(shape[0], width)

    def prepare(self, bounds: Tensor, normalise: bool) -> None:
        self.normaliser.active.copy_((bounds > 1) & normalise)

    def track(self, flat: Tensor) -> None:
        self.normaliser.update(flat.float())

    def forward(self, flat: Tensor) -> Tensor:
        features: Tensor = self.linear(self.normaliser(flat.float()))
        return features


class Cnn(Encoder):
    """One convolution over a board's cells, or two strided ones over pixels."""

    scale: Tensor

    def __init__(self, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.shape, self.image = shape, image_shape(shape)
        channels, *sides = self.image
        self.shrink = [math.ceil(side / LARGEST_IMAGE) for side in sides]
        self.register_buffer("scale", torch.ones(1))
        plan = [(16, 4, 1, 1)] if max(sides) <= LARGEST_BOARD else [(16, 4, 4, 0), (32, 3, 2, 1)]
        sides = [side // shrink for side, shrink in zip(sides, self.shrink, strict=True)]
        layers: list[nn.Module] = []
        for filters, size, stride, padding in plan:
            height, across = (min(size, side + 2 * padding) for side in sides)
            layers += [nn.Conv2d(channels, filters, (height, across), stride, padding), nn.ReLU()]
            spans = zip(sides, (height, across), strict=True)
            channels, sides = filters, [(n + 2 * padding - k) // stride + 1 for n, k in spans]
        self.convolutions = nn.Sequential(*layers)
        self.linear = nn.Linear(channels * math.prod(sides), width)

    def prepare(self, bounds: Tensor, normalise: bool) -> None:
        self.scale.fill_(1 / float(bounds.max().nan_to_num(posinf=1).clamp(min=1)))

    def forward(self, flat: Tensor) -> Tensor:
        if channels_first(self.shape):
            image = flat.reshape(-1, *self.image).float()
        else:
            image = flat.reshape(-1, *self.shape).permute(0, 3, 1, 2).float()
        if max(self.shrink) > 1:
            image = functional.avg_pool2d(image, self.shrink)
        maps = self.convolutions(image * self.scale)
        features: Tensor = self.linear(maps.permute(0, 2, 3, 1).flatten(1))
        return features


class Attention(Encoder):
    """A summary of the entities present asks each of them what matters. Order has no effect."""

    def __init__(self, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.shape, size = shape, HEADS * max(8, width // 2 // HEADS)
        self.normaliser, self.embed = Normaliser(shape[1]), nn.Linear(shape[1], size)
        self.query = nn.Linear(size, HEADS * size)
        self.linear = nn.Linear((HEADS + 1) * size, width)

    def prepare(self, bounds: Tensor, normalise: bool) -> None:
        self.normaliser.active.copy_((bounds.view(self.shape).amax(dim=0) > 1) & normalise)

    def track(self, flat: Tensor) -> None:
        entities = flat.reshape(-1, self.shape[1]).float()
        self.normaliser.update(entities[entities.any(dim=1)])

    def forward(self, flat: Tensor) -> Tensor:
        entities = flat.reshape(-1, *self.shape).float()
        present = entities.any(dim=2, keepdim=True)
        tokens = self.embed(self.normaliser(entities)).relu() * present
        summary = tokens.sum(dim=1) / math.sqrt(self.shape[0])
        queries = self.query(summary).unflatten(1, (HEADS, -1)) / math.sqrt(summary.shape[1])
        scores = (tokens @ queries.mT).masked_fill(~present, -1e9)
        answers = scores.softmax(dim=1).mT @ tokens
        features: Tensor = self.linear(torch.cat([summary, answers.flatten(1)], dim=1))
        return features


class Custom(Encoder):
    """The module that a user's `factory(shape, width)` returns, given (M, *shape) floats."""

    def __init__(self, name: str, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.shape, self.module = shape, load_function(name)(shape, width)
        is_module = isinstance(self.module, nn.Module)
        with torch.no_grad():
            given = tuple(self.module.eval()(torch.zeros(2, *shape)).shape) if is_module else None
        if given != (2, width):
            raise UserError(
                f"{name} must return a torch module from (M, *{shape}) to (M, {width}), "
                f"but for M = 2 it gave {given or self.module}."
            )

    def forward(self, flat: Tensor) -> Tensor:
        features: Tensor = self.module(flat.reshape(-1, *self.shape).float())
        return features


def make_encoder(part: Part, width: int) -> Encoder:
    built_in = {"mlp": Mlp, "cnn": Cnn, "attention": Attention}
    if part.encoder in built_in:
        return built_in[part.encoder](part.shape, width)
    return Custom(part.encoder, part.shape, width)
