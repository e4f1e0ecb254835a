"""One decision of a network player, as tensors in and tensors out, so that torch can export it.

The network's own forward pass sorts rows and keeps memory in NumPy. This one runs the same layers.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from marl.networks.blueprint import Path
from marl.networks.dense import unfused
from marl.networks.distributions import Factored, Gaussian
from marl.networks.layers import Ends
from marl.networks.network import Network


class Graph(nn.Module):
    """The memory is the recurrent state, then (stack, observation + 1 + action) past decisions."""

    paths: Tensor
    roles: Tensor

    def __init__(self, network: Network, greedy: bool) -> None:
        super().__init__()
        self.network, self.greedy = copy.deepcopy(network).requires_grad_(False), greedy
        self.blueprint = blueprint = network.blueprint
        self.register_buffer("paths", torch.tensor(blueprint.agent_paths))
        self.register_buffer("roles", torch.tensor(network.role_codes))
        self.choices = max(sum(path.choices) for path in blueprint.paths)
        self.frame = blueprint.observation_size + 1 + blueprint.action_size
        self.memory_size = blueprint.hidden_size + blueprint.settings.stack * self.frame

    def examples(self, rows: int) -> dict[str, Tensor]:
        """Return the inputs that this player needs, by name."""
        blueprint = self.blueprint
        inputs = {
            "observations": torch.zeros(rows, blueprint.observation_size),
            "masks": torch.ones(rows, self.choices, dtype=torch.bool),
            "agents": torch.zeros(rows, dtype=torch.int64),
            "memory": torch.zeros(rows, self.memory_size),
            "last_actions": torch.zeros(
                rows, blueprint.action_size * bool(blueprint.settings.stack)
            ),
        }
        return {name: tensor for name, tensor in inputs.items() if tensor.numel()}

    def output_names(self) -> list[str]:
        continuous = not all(path.choices for path in self.blueprint.paths)
        names = ["probabilities"] * bool(self.choices) + ["means", "spreads"] * continuous
        return [*names, "values"] + ["next_memory"] * bool(self.memory_size)

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        """Every row takes every path, and keeps the results of its agent's."""
        past = self._past(inputs)
        results = self._along(0, inputs, past)
        for path in range(1, len(self.blueprint.paths)):
            own = (self.paths[inputs["agents"]] == path)[:, None]
            found = self._along(path, inputs, past)
            results = {name: found[name].where(own, other) for name, other in results.items()}
        returns = self.network.returns
        results["values"] = returns.mean + returns.spread * results["values"][:, 0]
        if self.memory_size:
            kept = [results["hidden"]] if self.blueprint.hidden_size else []
            if past is not None:
                flagged = functional.pad(inputs["observations"], (0, 1), value=1)
                kept += [_widened(flagged, self.frame), past.flatten(1)[:, : -self.frame]]
            results["next_memory"] = torch.cat(kept, dim=1)
        return tuple(results[name] for name in self.output_names())

    def _past(self, inputs: dict[str, Tensor]) -> Tensor | None:
        """The action that followed the newest frame was chosen outside, and is filled in now."""
        if not (stack := self.blueprint.settings.stack):
            return None
        frames = inputs["memory"][:, self.blueprint.hidden_size :]
        newest = frames[:, : self.frame - self.blueprint.action_size]
        whole = torch.cat([newest, inputs["last_actions"], frames[:, self.frame :]], dim=1)
        return whole.reshape(-1, stack, self.frame)

    def _along(
        self, path: int, inputs: dict[str, Tensor], past: Tensor | None
    ) -> dict[str, Tensor]:
        network = self.network
        ends, layers, critic = network.ends[path], network.stacks[path], network.critics[path]
        parts = ends.encode(inputs["observations"])
        if past is not None:
            parts += self._recalled(ends, past)
        if self.roles.numel():
            parts.append(self.roles[inputs["agents"]])
        encoded = torch.cat(parts, dim=1)
        features, results = unfused(encoded, layers[:-1]), {}
        if (core := network.trunk_of(ends).core) is not None:
            hidden = inputs["memory"][:, : self.blueprint.hidden_size]
            results["hidden"] = torch.gru_cell(features, hidden, *core.parameters())
            features = features + results["hidden"]
        outputs = ends.decode(unfused(features, layers[-1:]))
        results["values"] = unfused(encoded, critic) if critic else outputs[:, :1]
        return results | self._policy(ends.path, outputs[:, 1:], inputs)

    def _recalled(self, ends: Ends, past: Tensor) -> list[Tensor]:
        path, size = ends.path, self.blueprint.observation_size
        earlier = ends.encode(past[:, :, :size].flatten(0, 1))
        taken, actions = (
            past[:, :, size : size + 1],
            past[:, :, size + 1 :][..., : path.action_size],
        )
        if path.choices:
            codes = [
                actions[..., at : at + 1] == torch.arange(count)
                for at, count in enumerate(path.choices)
            ]
            actions = torch.cat(codes, dim=2).float()
        frames = [one.reshape(-1, past.shape[1] * one.shape[1]) for one in earlier]
        return [*frames, (actions * taken).flatten(1)]

    def _policy(self, path: Path, outputs: Tensor, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """Each result is padded with zeros, and is all zeros where it is not of the path's kind."""
        size, nothing = self.blueprint.action_size, torch.zeros_like(outputs[:, :1])
        probabilities = means = spreads = nothing
        if path.choices:
            parts = Factored(outputs, inputs["masks"], path.choices).parts
            probabilities = torch.cat([part.probabilities for part in parts], dim=1)
            if self.greedy and self.blueprint.discrete:
                best = probabilities.argmax(dim=1, keepdim=True)
                probabilities = (best == torch.arange(path.outputs)).float()
        else:
            gaussian = Gaussian(outputs, path.action_size)
            means, spreads = gaussian.mean, gaussian.log_spread.exp()
        return {
            "probabilities": _widened(probabilities, max(1, self.choices)),
            "means": _widened(means, size),
            "spreads": _widened(spreads, size),
        }


def _widened(table: Tensor, width: int) -> Tensor:
    return functional.pad(table, (0, width - table.shape[1]))
