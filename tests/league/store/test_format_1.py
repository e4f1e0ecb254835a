"""Every later version must open this run whole. Never remake it to get a test to pass.

It is what this command wrote, without `writer.lock`:

    league train kuhn --out tests/fixtures/format_1 --steps 6000 --freezes 2 --scheme psro \
        --against random --ppo.rollout 256 --network.width 8
"""

import json
import shutil
from pathlib import Path

import pytest

import league
from league.store.run import Run

FIXTURE = Path(__file__).parents[2] / "fixtures" / "format_1"
PLAYERS = ["fixed-random", "main-000", "main-001", "main-002"]


def test_champion_is_as_exploitable_as_when_it_was_trained():
    lines = map(json.loads, (FIXTURE / "metrics.jsonl").read_text().splitlines())
    logged = [line for line in lines if "exploitability" in line][-1]["exploitability"]
    assert league.exploitability(FIXTURE).exploitability == pytest.approx(logged, abs=1e-5)


def test_every_player_is_rated_and_plays_as_its_stored_results_say():
    standings = league.standings(FIXTURE)
    assert sorted(one.name for one in standings.players if one.rating is not None) == PLAYERS
    table = standings.table
    for name, row in zip(table.players, table.intervals, strict=True):
        low, high = row[table.players.index("fixed-random")]
        played = league.match(f"{FIXTURE}@{name}", "random", episodes=20_000).returns[0]
        assert played == pytest.approx((low + high) / 2, abs=high - low + 0.03)


def test_training_goes_on(tmp_path):
    run = shutil.copytree(FIXTURE, tmp_path / "run")
    assert league.resume(run, steps=12_000).progress == 1
    before, after = Run.open(FIXTURE), Run.open(run)
    assert after.members[: len(PLAYERS)] == before.members != after.members
    assert set(after.results()) > set(before.results())
