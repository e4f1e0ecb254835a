"""The network: each group of agents has its own input and output layers around a shared trunk."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.nn import functional

from envs.arrays import Array, Bools, Ints
from envs.distinct import Numbering, view_keys
from envs.spec import Agent, GameSpec
from marl.networks import history
from marl.networks.blueprint import Blueprint, Path
from marl.networks.distributions import ByPath, Categorical, Distribution
from marl.networks.encoders import Encoder, make_encoder
from marl.networks.normaliser import Moments
from marl.policy import Decisions
from marl.settings import NetworkSettings
from marl.state import State

RETURNS_KEPT = 0.99


class Outputs(NamedTuple):
    policy: Tensor
    """(M, P) logits, or a Gaussian's parameters."""
    values: Tensor
    """(M,) in standard units; `Network.returns` gives their scale."""
    hidden: Tensor
    """(M, H) the recurrent state after each decision."""


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make layers from a seed, leaving torch's global generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class Ends(nn.Module):
    """The input and output layers of one path."""

    centre: Tensor
    reach: Tensor

    def __init__(self, path: Path, settings: NetworkSettings) -> None:
        super().__init__()
        self.path, width = path, settings.width
        self.encoders: list[Encoder] = [make_encoder(part, width) for part in path.parts]
        self.layers = nn.ModuleList(self.encoders)
        action_code = sum(path.choices) or path.action_size
        if settings.stack:
            self.past = nn.Linear(width + settings.stack * (width + action_code), width)
        self.head = nn.Linear(width, 1 + action_code)
        with torch.no_grad():  # Play starts out nearly uniform.
            self.head.weight[1:] *= 0.01
            self.head.bias.zero_()
        if not path.choices:
            self.log_spread = nn.Parameter(torch.full((action_code,), -0.5))
            self.register_buffer("centre", torch.zeros(action_code))
            self.register_buffer("reach", torch.ones(action_code))

    def prepare(self, agent: Agent, normalise: bool) -> None:
        """Fit the input and output scales to an agent's spaces."""
        flat = spaces.flatten_space(agent.observation_space)
        assert isinstance(flat, spaces.Box)
        bounds = torch.tensor(np.abs(np.array([flat.low, flat.high], np.float64)).max(axis=0))
        for part, encoder in zip(self.path.parts, self.encoders, strict=True):
            encoder.prepare(bounds[part.span], normalise)
        if isinstance(box := agent.action_space, spaces.Box):
            low, high = (torch.tensor(bound.ravel()).double() for bound in (box.low, box.high))
            bounded = (high - low < 1e6) & (high > low)
            self.centre.copy_(
                torch.where(bounded, (low + high) / 2, (0 * self.centre).clamp(low, high))
            )
            self.reach.copy_(torch.where(bounded, (high - low) / 2, 1))

    def encode(self, flat: Tensor) -> Tensor:
        pairs = zip(self.path.parts, self.encoders, strict=True)
        features: list[Tensor] = [encoder(flat[:, part.span]) for part, encoder in pairs]
        return sum(features[1:], features[0])

    def decode(self, features: Tensor) -> Tensor:
        """Return the value, then the policy's outputs."""
        outputs: Tensor = self.head(features)
        if self.path.choices:
            return outputs
        means = self.centre + self.reach * outputs[:, 1:]
        log_spreads = (self.log_spread + self.reach.log()).expand_as(means)
        return torch.cat([outputs[:, :1], means, log_spreads], dim=1)


class Trunk(nn.Module):
    def __init__(self, settings: NetworkSettings, roles: int) -> None:
        super().__init__()
        width = settings.width
        told = settings.role_input and roles > 1
        self.roles = nn.Parameter(torch.randn(roles, width) * 0.3) if told else None
        self.norm = nn.LayerNorm(width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(settings.depth - 1))
        self.core = nn.GRU(width, width) if settings.recurrent else None

    def forward(
        self, features: Tensor, roles: Ints, hidden: Tensor, starts: Bools | None
    ) -> tuple[Tensor, Tensor]:
        if self.roles is not None:
            one_hot = np.eye(len(self.roles), dtype=np.float32).take(roles, axis=0)
            features = features.addmm(torch.as_tensor(one_hot, device=hidden.device), self.roles)
        features = self.norm(features).relu_()
        for layer in self.layers:
            features = layer(features).relu_()
        if self.core is None:
            return features, hidden
        starts = np.ones(len(roles), np.bool_) if starts is None else starts
        sequences, firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
        times = np.arange(len(starts)) - firsts[sequences]
        padded = features.new_zeros(times.max() + 1, len(firsts), features.shape[1])
        padded[times, sequences] = features
        hidden = self.core(padded, hidden[firsts][None])[0][times, sequences]
        return features + hidden, hidden


class Network(nn.Module):
    def __init__(self, blueprint: Blueprint, seed: int = 0) -> None:
        super().__init__()
        self.blueprint, settings = blueprint, blueprint.settings
        self._paths, self._roles = np.array(blueprint.agent_paths), np.array(blueprint.agent_roles)
        trunks = 1 + max(path.trunk for path in blueprint.paths)
        with seeded(seed):
            self.ends = [Ends(path, settings) for path in blueprint.paths]
            self.paths = nn.ModuleList(self.ends)
            self.trunks = nn.ModuleList(
                Trunk(settings, self._roles.max() + 1) for _ in range(trunks)
            )
        self.returns = Moments(1, RETURNS_KEPT)

    @classmethod
    def for_game(
        cls, spec: GameSpec, settings: NetworkSettings, seed: int, valued: bool = True
    ) -> Self:
        network = cls(replace(Blueprint.for_game(spec, settings), valued=valued), seed)
        for path, ends in enumerate(network.ends):
            ends.prepare(spec.agents[network.blueprint.agent_paths.index(path)], settings.normalise)
        return network

    def tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.returns.mean.device)

    def forward(self, decisions: Decisions, starts: Bools | None = None) -> Outputs:
        """A recurrent network reads runs of one agent's decisions, each beginning at a `start`."""
        distinct, copies = self._distinct(decisions)
        if len(self.ends) == 1:
            outputs, hidden = self._along(self.ends[0], distinct, starts)
        else:
            outputs, hidden = self._along_each(distinct, starts)
        if copies is not None:
            outputs = outputs.index_select(0, self.tensor(copies))
            hidden = hidden.new_empty(len(decisions), 0)
        return Outputs(outputs[:, 1:], outputs[:, 0], hidden)

    def distribution(self, outputs: Outputs, decisions: Decisions) -> Distribution:
        if self.blueprint.discrete:
            return Categorical(outputs.policy, self.tensor(decisions.masks))
        return ByPath(
            self.blueprint, outputs.policy, self.tensor(decisions.masks), decisions.agents
        )

    def track(self, decisions: Decisions) -> None:
        """Update the observation normalisers."""
        paths = self._paths[decisions.agents]
        for path, ends in enumerate(self.ends):
            flat = self.tensor(decisions.observations[paths == path])
            for part, encoder in zip(ends.path.parts, ends.encoders, strict=True):
                encoder.track(flat[:, part.span])

    def _distinct(self, decisions: Decisions) -> tuple[Decisions, Ints | None]:
        """Return the decisions to evaluate, and, if repeats were dropped, each one's place."""
        observations, masks = decisions.observations, decisions.masks
        if len(decisions) < 128 or self.blueprint.memory_size or observations[0].nbytes > 1024:
            return decisions, None
        probe = view_keys(observations[-64:], masks[-64:], decisions.agents[-64:])
        if len(set(probe.tolist())) == len(probe):
            return decisions, None
        copies, firsts = Numbering().add(view_keys(observations, masks, decisions.agents))
        return decisions.rows(firsts), copies

    def _along(
        self, ends: Ends, decisions: Decisions, starts: Bools | None
    ) -> tuple[Tensor, Tensor]:
        features = ends.encode(self.tensor(decisions.observations))
        if self.blueprint.settings.stack:
            frames, actions = history.recall(self.blueprint, decisions.memory)
            earlier = ends.encode(self.tensor(frames).flatten(0, 1)).view(len(decisions), -1)
            codes = self.tensor(history.action_codes(ends.path, actions))
            features = ends.past(torch.cat([features, earlier, codes], dim=1))
        hidden = self.tensor(decisions.memory[:, : self.blueprint.hidden_size])
        trunk = self.trunks[ends.path.trunk]
        features, hidden = trunk(features, self._roles[decisions.agents], hidden, starts)
        return ends.decode(features), hidden

    def _along_each(self, decisions: Decisions, starts: Bools | None) -> tuple[Tensor, Tensor]:
        paths = self._paths[decisions.agents]
        widest = 1 + max(path.outputs for path in self.blueprint.paths)
        outputs, hiddens = [], []
        for path, ends in enumerate(self.ends):
            if len(rows := np.flatnonzero(paths == path)):
                own_starts = None if starts is None else starts[rows]
                output, hidden = self._along(ends, decisions.rows(rows), own_starts)
                outputs.append(functional.pad(output, (0, widest - output.shape[1])))
                hiddens.append(hidden)
        order = self.tensor(np.argsort(np.argsort(paths, kind="stable")))
        return torch.cat(outputs)[order], torch.cat(hiddens)[order]


def weights_of(module: nn.Module) -> State:
    return {name: value.numpy(force=True).copy() for name, value in module.state_dict().items()}


def load_weights(module: nn.Module, weights: Mapping[str, Array]) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
