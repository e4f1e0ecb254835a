"""The network: each group of agents has its own input and output layers around a shared trunk."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from envs.arrays import Array, Bools, Floats, Ints
from envs.distinct import Numbering, view_keys
from envs.errors import UserError
from envs.spec import GameSpec
from marl.networks import history
from marl.networks.blueprint import Blueprint
from marl.networks.dense import LINEAR, NORMED_RELU, RELU, TANH, Layer, dense
from marl.networks.distributions import ByPath, Categorical, Distribution
from marl.networks.encoders import Mlp
from marl.networks.layers import Ends, Trunk
from marl.networks.normaliser import ReturnScale
from marl.networks.shortcut import Shortcut, is_plain
from marl.policy import Decisions
from marl.settings import NetworkSettings
from marl.state import State

FEW_ROWS = 128
"""Below this, looking for repeated views costs more than it saves."""
MAX_WEIGHTS = 1 << 29


class Outputs(NamedTuple):
    policy: Tensor
    """(M, P) logits, or a Gaussian's parameters."""
    values: Tensor
    """(M,) in standard units; `Network.returns` gives their scale."""
    hidden: Tensor
    """(M, H) the recurrent state after each decision."""

    def joined(self) -> Tensor:
        return torch.cat([self.values[:, None], self.policy], dim=1)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make layers from a seed, leaving torch's global generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class Network(nn.Module):
    def __init__(self, blueprint: Blueprint, seed: int = 0) -> None:
        super().__init__()
        self.blueprint, settings = blueprint, blueprint.settings
        self._paths, roles = np.array(blueprint.agent_paths), np.array(blueprint.agent_roles)
        role_inputs = roles.max() + 1 if settings.role_input and roles.any() else 0
        self.role_codes = (roles[:, None] == np.arange(role_inputs)).astype(np.float32)
        count = 1 + max(path.trunk for path in blueprint.paths)
        with seeded(seed):
            self.ends = [Ends(path, settings, role_inputs) for path in blueprint.paths]
            self._trunks = [Trunk(settings) for _ in range(count)]
        self.paths, self.trunks = nn.ModuleList(self.ends), nn.ModuleList(self._trunks)
        self.returns, self._device = ReturnScale(), "cpu"
        first, later = (TANH, TANH) if settings.activation == "tanh" else (NORMED_RELU, RELU)
        kinds = first, *[later] * (settings.depth - 1), LINEAR
        self.stacks = [
            list(map(Layer, [ends.first, *self.trunk_of(ends).matrices, ends.head], kinds))
            for ends in self.ends
        ]
        self.critics = [list(map(Layer, ends.critic, kinds)) for ends in self.ends]
        self._plain = is_plain(blueprint)
        self._made_shortcut: Shortcut | None = None

    def trunk_of(self, ends: Ends) -> Trunk:
        return self._trunks[ends.path.trunk]

    def on(self, device: str) -> Self:
        self._device = device
        return self.to(device)

    @classmethod
    def for_game(cls, spec: GameSpec, settings: NetworkSettings, seed: int) -> Self:
        blueprint = Blueprint.for_game(spec, settings)
        if (count := blueprint.dense_weights) > MAX_WEIGHTS:
            raise UserError(
                f"The network would have over {count:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}. Lower network.width, network.depth or network.stack."
            )
        network = cls(blueprint, seed)
        for path, ends in enumerate(network.ends):
            ends.prepare(spec.agents[network.blueprint.agent_paths.index(path)], settings.normalise)
        return network

    def tensor(self, array: Array) -> Tensor:
        tensor = torch.from_numpy(array)
        return tensor if self._device == "cpu" else tensor.to(self._device)

    def forward(self, decisions: Decisions, starts: Bools | None = None) -> Outputs:
        """A recurrent network reads runs of one agent's decisions, each beginning at a `start`."""
        if not torch.is_grad_enabled() and self.shortcut():
            found = self.outputs(decisions)
            return Outputs(*map(torch.from_numpy, (found[:, 1:], found[:, 0], found[:, :0])))
        distinct, copies = self.distinct(decisions)
        if len(self.ends) == 1:
            outputs, hidden = self._along(0, distinct, starts)
        else:
            outputs, hidden = self._along_each(distinct, starts)
        if copies is not None:
            outputs = outputs.index_select(0, self.tensor(copies))
            hidden = hidden.new_empty(len(decisions), 0)
        return Outputs(outputs[:, 1:], outputs[:, 0], hidden)

    def outputs(self, decisions: Decisions, starts: Bools | None = None) -> Floats:
        """Return each decision's value and then its policy's outputs, in one (M, 1 + P) array."""
        if not (way := self.shortcut()):
            with torch.inference_mode():
                return self.forward(decisions, starts).joined().numpy(force=True)
        distinct, copies = self.distinct(decisions)
        found = way.outputs(distinct)
        return found if copies is None else found.take(copies, axis=0)

    def distribution(self, outputs: Outputs, decisions: Decisions) -> Distribution:
        if self.blueprint.discrete:
            return Categorical(outputs.policy, self.tensor(decisions.masks))
        return ByPath(
            self.blueprint, outputs.policy, self.tensor(decisions.masks), decisions.agents
        )

    def value_heads(self) -> list[Tensor]:
        return [ends.value_head() for ends in self.ends]

    def track(self, decisions: Decisions) -> None:
        """Update the observation normalisers."""
        paths = self._paths[decisions.agents]
        for path, ends in enumerate(self.ends):
            flat = self.tensor(decisions.observations[paths == path])
            for span, encoder in zip(ends.spans, ends.encoders, strict=True):
                encoder.track(flat[:, span])

    def distinct(self, decisions: Decisions) -> tuple[Decisions, Ints | None]:
        """Return the decisions to evaluate, and, if repeats were dropped, each one's place."""
        observations, masks = decisions.observations, decisions.masks
        if len(decisions) < FEW_ROWS or self.blueprint.memory_size or observations[0].nbytes > 1024:
            return decisions, None
        probe = view_keys(observations[-64:], masks[-64:], decisions.agents[-64:])
        if len(set(probe.tolist())) == len(probe):
            return decisions, None
        copies, firsts = Numbering().add(view_keys(observations, masks, decisions.agents))
        return decisions.rows(firsts), copies

    def shortcut(self) -> Shortcut | None:
        if not self._plain or self._device != "cpu":
            return None
        if self._made_shortcut is None or self._made_shortcut.stale:
            encoder, stacks = self.ends[0].encoders[0], (self.stacks[0], self.critics[0])
            assert isinstance(encoder, Mlp)
            self._made_shortcut = Shortcut(encoder.normaliser, self.role_codes, stacks)
        return self._made_shortcut

    def _features(self, ends: Ends, decisions: Decisions) -> Tensor:
        # At any number of rows, so that no output depends on which rows came with it.
        if way := self.shortcut():
            return torch.from_numpy(way.inputs(decisions))
        inputs = ends.encode(self.tensor(decisions.observations))
        if self.blueprint.settings.stack:
            frames, actions = history.recall(self.blueprint, decisions.memory)
            earlier = ends.encode(self.tensor(frames).flatten(0, 1))
            inputs += [features.reshape(len(decisions), -1) for features in earlier]
            inputs.append(self.tensor(history.action_codes(ends.path, actions)))
        if self.role_codes.size:
            inputs.append(self.tensor(self.role_codes.take(decisions.agents, axis=0)))
        return torch.cat(inputs, dim=1) if len(inputs) > 1 else inputs[0]

    def _along(
        self, path: int, decisions: Decisions, starts: Bools | None
    ) -> tuple[Tensor, Tensor]:
        ends, layers, settings = self.ends[path], self.stacks[path], self.blueprint.settings
        features = self._features(ends, decisions)
        hidden = self.tensor(decisions.memory[:, : self.blueprint.hidden_size])
        critic = self.critics[path]
        values = dense(features, critic) if critic else None
        if settings.recurrent:
            features, layers = dense(features, layers[:-1]), layers[-1:]
            hidden = self.trunk_of(ends).recur(features, hidden, starts)
            features = features + hidden
        outputs = ends.decode(dense(features, layers))
        return outputs if values is None else torch.cat([values, outputs[:, 1:]], dim=1), hidden

    def _along_each(self, decisions: Decisions, starts: Bools | None) -> tuple[Tensor, Tensor]:
        paths = self._paths[decisions.agents]
        widest = 1 + max(path.outputs for path in self.blueprint.paths)
        outputs, hiddens = [], []
        for path in range(len(self.ends)):
            if len(rows := np.flatnonzero(paths == path)):
                own_starts = None if starts is None else starts[rows]
                output, hidden = self._along(path, decisions.rows(rows), own_starts)
                outputs.append(functional.pad(output, (0, widest - output.shape[1])))
                hiddens.append(hidden)
        order = self.tensor(np.argsort(np.argsort(paths, kind="stable")))
        return torch.cat(outputs)[order], torch.cat(hiddens)[order]


def weights_of(module: nn.Module) -> State:
    return {name: value.numpy(force=True).copy() for name, value in module.state_dict().items()}


def load_weights(module: nn.Module, weights: Mapping[str, Array]) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
