"""onnxruntime must reproduce a player, decision by decision, through whole episodes."""

import importlib.util
import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from gymnasium import spaces

import league
from envs.errors import UnsupportedError, UserError
from league.exporting.models import export
from marl.likelihood import replayed
from marl.networks.distributions import Categorical, Gaussian
from marl.recordings import load_recording
from tests.league.networks import opinionated
from tests.tiny_games import Aim, Entities, Mixed, Pixels


class LongMixed(Mixed):
    length = 4


class LongEntities(Entities):
    length, seen = 3, spaces.Box(0, 5, (6, 3))

    def see(self, agent):
        self.deal()
        return self.table * self.rng.integers(5, size=(6, 1)).astype(np.float32)


class Screen(Pixels):
    seen = spaces.Box(0, 255, (70, 40, 3), np.uint8)

    def see(self, agent):
        return self.rng.integers(256, size=self.seen.shape, dtype=np.uint8)


def linear(shape, width):
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(int(np.prod(shape)), width))


class Branching(torch.nn.Module):
    def __init__(self, shape, width):
        super().__init__()

    def forward(self, values):
        return values if values.sum() > 0 else -values


def expected_outputs(policy, decisions):
    """What the player's own code says of one decision."""
    network = policy.network
    wanted = {"values": policy.values(decisions)}
    distribution = network.distribution(network.forward(decisions), decisions)
    if isinstance(distribution, Categorical):
        return wanted | {"probabilities": policy.probabilities(decisions)}
    (own,) = distribution.parts.values()
    if isinstance(own, Gaussian):
        return wanted | {"means": own.mean.numpy(), "spreads": own.log_spread.exp().numpy()}
    return wanted | {"probabilities": np.hstack([part.probabilities for part in own.parts])}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("leduc", {"stack": 2, "recurrent": True, "sharing": "none"}),
        ("connect_four", {"greedy": True, "activation": "tanh", "separate_critic": True}),
        (LongMixed, {"stack": 1}),
        (LongEntities, {"encoder": "attention", "stack": 1}),
        (Screen, {}),
        (Aim, {}),
        ("kuhn", {"encoder": f"{__file__}:linear"}),
    ],
)
def test_onnxruntime_reproduces_the_player(game, settings, tmp_path):
    player = opinionated(game, **settings)
    league.match(player, episodes=8, record=tmp_path / "games", workers=0)
    games, policy = load_recording(tmp_path / "games"), player.policy
    policy.network.track(games.decisions())
    result = export(player, tmp_path / "policy.onnx")
    session = onnxruntime.InferenceSession(result.out)
    sizes = {port.name: port.shape[-1] for port in session.get_inputs()}

    memory = np.zeros((len(games.agents), sizes.get("memory", 0)), np.float32)
    last_actions = np.zeros((len(games.agents), sizes.get("last_actions", 0)), np.float32)
    checked = 0
    for rows, decisions in replayed(policy, games, np.flatnonzero(games.firsts)):
        inputs = {
            "observations": decisions.observations.astype(np.float32),
            "masks": decisions.masks,
            "agents": decisions.agents.astype(np.int64),
            "memory": memory[rows],
            "last_actions": last_actions[rows],
        }
        found = session.run(None, {name: inputs[name] for name in sizes})
        outputs = dict(zip(result.outputs, found, strict=True))
        for at, row in enumerate(rows):
            for name, wanted in expected_outputs(policy, decisions.rows(slice(at, at + 1))).items():
                got = outputs[name][at].ravel()
                np.testing.assert_allclose(got[: wanted.size], wanted.ravel(), 1e-4, 1e-4)
                assert not got[wanted.size :].any()
            if (after := games.following[row]) >= 0 and policy.memory_size:
                memory[after], last_actions[after] = outputs["next_memory"][at], games.actions[row]
            checked += 1
    assert checked == len(games.agents) >= 8


@pytest.mark.slow
def test_the_command_writes_one_file_that_names_its_game(kuhn_run, command, tmp_path):
    result = command("export", kuhn_run, "--out", tmp_path / "policy.onnx", "--json")
    assert result["inputs"] == {
        "observations": "float32[decisions, 11]",
        "masks": "bool[decisions, 2]",
        "agents": "int64[decisions]",
    }
    assert [path.name for path in tmp_path.iterdir()] == ["policy.onnx"]
    assert str(Path(league.__file__).parents[1]).encode() not in Path(result["out"]).read_bytes()
    session, player = onnxruntime.InferenceSession(result["out"]), league.load_player(kuhn_run)
    about = session.get_modelmeta().custom_metadata_map
    assert (about["game"], json.loads(about["agents"])) == ("kuhn", ["player_0", "player_1"])
    jack = np.float32([[1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0]])
    inputs = {"observations": jack, "masks": np.ones((1, 2), bool), "agents": np.int64([0])}
    (found,) = session.run(["probabilities"], inputs)
    assert found[0] == pytest.approx(player.probabilities(jack[0], agent="player_0"), abs=1e-5)


@pytest.mark.slow
def test_an_encoder_that_is_no_graph_is_refused_and_the_old_file_kept(tmp_path):
    (tmp_path / "policy.onnx").write_text("earlier")
    with pytest.raises(UnsupportedError, match="must not branch"):
        export(opinionated("kuhn", encoder=f"{__file__}:Branching"), tmp_path / "policy.onnx")
    assert (tmp_path / "policy.onnx").read_text() == "earlier"


def test_what_cannot_be_exported_is_refused(mistake, tmp_path):
    random = "export", "random", "--game", "kuhn", "--out"
    assert "one network" in mistake(*random, tmp_path / "policy.onnx")
    assert "ends in .onnx" in mistake(*random, tmp_path / "config.toml")
    assert "no folder" in mistake(*random, tmp_path / "nowhere" / "policy.onnx")
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_names_its_install_command(monkeypatch, tmp_path):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r'pip install "\.\[onnx\]"'):
        export("random", tmp_path / "policy.onnx", game="kuhn")
