"""Writing a player as an ONNX model."""

import contextlib
import importlib.util
import json
import logging
import sys
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from envs.errors import UnsupportedError, UserError
from envs.loading import GameSource
from envs.paths import user_path
from league.exporting.graph import Graph
from league.players import Player, PlayerSource, load_player
from league.store.files import write_whole
from marl.networks.policy import NetworkPolicy

ROWS = "decisions"
OPSET = 18


@dataclass(frozen=True)
class Exported:
    out: str
    game: str
    agents: list[str]
    """The `agents` input counts these from 0."""
    inputs: dict[str, str]
    """Each one's type and shape, as in `float32[decisions, 11]`."""
    outputs: dict[str, str]


def export(
    player: PlayerSource,
    out: str | Path = "policy.onnx",
    *,
    game: GameSource | None = None,
    trust: Collection[str] = (),
) -> Exported:
    """Write a network player to `out`. An earlier model is replaced once this one is whole."""
    if not all(map(importlib.util.find_spec, ("onnx", "onnxscript"))):
        raise UserError(
            'Export needs the onnx extra. In the marl-league folder, run: pip install ".[onnx]"'
        )
    path = user_path(out)
    if path.suffix.lower() != ".onnx" or path.is_dir():
        raise UserError(f"Cannot export to '{path}': it must be a file whose name ends in .onnx.")
    if not path.parent.is_dir():
        raise UserError(f"Cannot export to '{path}': there is no folder '{path.parent}'.")
    loaded = load_player(player, game, trust=trust)
    spec, model = loaded.game.spec, _converted(_graph_of(loaded), loaded.name)
    about = {"game": spec.name, "agents": json.dumps(spec.agent_names), "sha256": loaded.sha256}
    for key, value in about.items():
        model.metadata_props.add(key=key, value=value or "")
    write_whole(path, model.SerializeToString())
    inputs, outputs = (_described(ports) for ports in (model.graph.input, model.graph.output))
    return Exported(str(path), spec.name, list(spec.agent_names), inputs, outputs)


def _graph_of(player: Player) -> Graph:
    about = player.policy.stored().description
    if isinstance(player.policy, NetworkPolicy):
        return Graph(player.policy.network, about["greedy"]).eval()
    part = "export its members one by one, as RUN@NAME, or " * (about["kind"] == "mixture")
    part += "export its network alone, as 'RUN(simulations=0)', or " * ("guide" in about)
    raise UnsupportedError(
        f"Only a player that is one network can be exported, and {player.name} is of the kind "
        f"'{about['kind']}'. You can {part}clone it into one: record its games with "
        "`league match --record`, and train --learner imitation on them."
    )


def _converted(graph: Graph, player: str) -> Any:
    inputs = graph.examples(rows=3)
    rows = {name: {0: ROWS} for name in inputs}
    try:
        with _quiet():
            program = torch.onnx.export(
                graph,
                kwargs={"inputs": inputs},
                dynamic_shapes={"inputs": rows},
                input_names=list(inputs),
                output_names=graph.output_names(),
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UnsupportedError(
            f"Torch cannot export the layers of {player}. An encoder of your own must not branch "
            f"on a tensor's values, and must write x.shape[0] for len(x). Torch says: {cause}"
        ) from error
    assert program is not None
    model = program.model_proto
    # Torch notes where each operation came from, with the paths of this machine.
    graphed = model.graph
    for item in graphed, *graphed.node, *graphed.value_info, *graphed.input, *graphed.output:
        item.ClearField("metadata_props")
    return model


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns of its own internals, and of libraries that we do not use."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        logging.disable(before)


def _described(ports: Any) -> dict[str, str]:
    from onnx.helper import tensor_dtype_to_np_dtype  # An extra.

    described = {}
    for port in ports:
        tensor = port.type.tensor_type
        sizes = ", ".join(size.dim_param or str(size.dim_value) for size in tensor.shape.dim)
        described[port.name] = f"{tensor_dtype_to_np_dtype(tensor.elem_type)}[{sizes}]"
    return described
