"""Encoders, from one part of the flat observation to `size` features for the first dense layer."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from envs.errors import UserError
from marl.networks.blueprint import Part, channels_first, image_shape
from marl.networks.dense import LINEAR, RELU, Layer, dense, matrix
from marl.networks.normaliser import Normaliser
from marl.user_code import load_function

LARGEST_BOARD = 24
LARGEST_IMAGE = 64
# Each convolution's filters, size, stride and padding.
BOARD_PLAN = [(16, 4, 1, 1)]
PIXEL_PLAN = [(16, 4, 4, 0), (32, 2, 2, 0)]
MAX_UNROLLED = 1 << 17
HEADS = 2


class Encoder(nn.Module):
    size: int

    def prepare(self, bounds: Tensor, normalise: bool) -> None:
        """Take note of the largest magnitude that each feature can have."""

    def track(self, flat: Tensor) -> None:
        """Update running statistics."""


class Mlp(Encoder):
    def __init__(self, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.size, self.normaliser = shape[0], Normaliser(shape[0])

    def prepare(self, bounds: Tensor, normalise: bool) -> None:
        self.normaliser.active.copy_((bounds > 1) & normalise)

    def track(self, flat: Tensor) -> None:
        self.normaliser.update(flat.float())

    def forward(self, flat: Tensor) -> Tensor:
        return self.normaliser.forward(flat.float())


class Cnn(Encoder):
    """One convolution over a board's cells, or two strided ones over pixels.

    Each is a dense layer over patches, which at these sizes is quicker than torch's convolution.
    On a small board it is quicker still to unroll the filters into one matrix over all the cells.
    """

    scale: Tensor
    unrolling: Tensor | None

    def __init__(self, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.shape, self.image = shape, image_shape(shape)
        channels, *sides = self.image
        self.shrink = [math.ceil(side / LARGEST_IMAGE) for side in sides]
        self.register_buffer("scale", torch.ones(1))
        plan = BOARD_PLAN if max(sides) <= LARGEST_BOARD else PIXEL_PLAN
        sides = [side // shrink for side, shrink in zip(sides, self.shrink, strict=True)]
        self.filters, self.windows = nn.ParameterList(), []
        for filters, size, stride, padding in plan:
            places = [1 + math.ceil(max(0, side + 2 * padding - size) / stride) for side in sides]
            # The far edges are padded until the last window fits, so that no cell is missed.
            below, right = (
                (n - 1) * stride + size - padding - side
                for n, side in zip(places, sides, strict=True)
            )
            pads, sides = (0, 0, padding, right, padding, below), places
            self.filters.append(matrix(channels * size * size, filters))
            self.windows.append((pads, size, stride))
            channels = filters
        self.size = channels * math.prod(sides)
        small = plan is BOARD_PLAN and math.prod(shape) * self.size <= MAX_UNROLLED
        self.register_buffer("unrolling", self._unrolling() if small else None, persistent=False)

    def prepare(self, bounds: Tensor, normalise: bool) -> None:
        self.scale.fill_(1 / float(bounds.max().nan_to_num(posinf=1).clamp(min=1)))

    def forward(self, flat: Tensor) -> Tensor:
        if self.unrolling is not None:
            weights = functional.pad(self.filters[0].flatten(), (0, 1))
            whole = weights.index_select(0, self.unrolling).view(-1, self.size)
            return dense(flat.float() * self.scale, [Layer(whole, RELU)])
        image = self._channels_last(flat)
        if max(self.shrink) > 1:
            image = functional.avg_pool2d(image.permute(0, 3, 1, 2).float(), self.shrink)
            image = image.permute(0, 2, 3, 1)
        image = image * self.scale
        for weights, window in zip(self.filters, self.windows, strict=True):
            patches = _patches(image, *window)
            maps = dense(patches.reshape(-1, len(weights) - 1), [Layer(weights, RELU)])
            image = maps.view(*patches.shape[:3], -1)
        return image.flatten(1)

    def _channels_last(self, flat: Tensor) -> Tensor:
        if channels_first(self.shape):
            return flat.reshape(-1, *self.image).permute(0, 2, 3, 1)
        return flat.reshape(-1, *self.shape)

    def _unrolling(self) -> Tensor:
        """Return, for each entry of that matrix, its place in the filters; one past them is 0."""
        cells, (rows, filters) = math.prod(self.shape), self.filters[0].shape
        numbered = self._channels_last(torch.arange(1, cells + 1))  # Padding is 0.
        patches = _patches(numbered, *self.windows[0]).reshape(-1, rows - 1)
        sources = torch.full((cells + 2, len(patches)), rows)
        sources.scatter_(0, patches.T, torch.arange(rows - 1)[:, None].expand(-1, len(patches)))
        sources[-1] = rows - 1  # The bias.
        places: Tensor = sources[1:, :, None] * filters + torch.arange(filters)
        return places.clamp(max=rows * filters).flatten()


def _patches(image: Tensor, pads: tuple[int, ...], size: int, stride: int) -> Tensor:
    padded = functional.pad(image, pads) if any(pads) else image
    return padded.unfold(1, size, stride).unfold(2, size, stride).permute(0, 1, 2, 4, 5, 3)


class Attention(Encoder):
    """A summary of the entities present asks each of them what matters. Order has no effect."""

    def __init__(self, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.shape, size = shape, HEADS * max(8, width // 2 // HEADS)
        self.normaliser, self.size = Normaliser(shape[1]), 2 * size
        self.embed, self.query = matrix(shape[1], size), matrix(size, size)

    def prepare(self, bounds: Tensor, normalise: bool) -> None:
        self.normaliser.active.copy_((bounds.view(self.shape).amax(dim=0) > 1) & normalise)

    def track(self, flat: Tensor) -> None:
        entities = flat.reshape(-1, self.shape[1]).float()
        self.normaliser.update(entities[entities.any(dim=1)])

    def forward(self, flat: Tensor) -> Tensor:
        count, entities = flat.shape[0], flat.reshape(-1, self.shape[1]).float()
        absent = entities.abs().sum(dim=1).view(count, -1, 1) == 0
        tokens = dense(self.normaliser(entities), [Layer(self.embed, RELU)])
        tokens = tokens.view(count, self.shape[0], HEADS, -1)
        summary = (tokens * ~absent[..., None]).sum(dim=1).flatten(1) / math.sqrt(self.shape[0])
        queries = dense(summary, [Layer(self.query, LINEAR)]).view(count, 1, HEADS, -1)
        attention = (tokens * queries).sum(dim=3).masked_fill(absent, -1e9).softmax(dim=1)
        return torch.cat([summary, (attention[..., None] * tokens).sum(dim=1).flatten(1)], dim=1)


class Custom(Encoder):
    """The module that a user's `factory(shape, width)` returns, given (M, *shape) floats."""

    def __init__(self, name: str, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.shape, self.module = shape, load_function(name)(shape, width)
        if not isinstance(self.module, nn.Module):
            raise UserError(f"{name} must return a torch module, not {self.module!r}.")
        try:
            with torch.no_grad():
                self.size = self.eval().forward(torch.zeros(2, *shape)).shape[1]
        except (RuntimeError, TypeError, ValueError, AttributeError) as error:
            raise UserError(
                f"{name}'s module fails on a batch of shape {shape}: {error}"
            ) from error

    def forward(self, flat: Tensor) -> Tensor:
        features: Tensor = self.module(flat.reshape(-1, *self.shape).float())
        return features.reshape(flat.shape[0], -1).float()


def make_encoder(part: Part, width: int) -> Encoder:
    built_in = {"mlp": Mlp, "cnn": Cnn, "attention": Attention}
    if part.encoder in built_in:
        return built_in[part.encoder](part.shape, width)
    return Custom(part.encoder, part.shape, width)
