import gc
import tracemalloc

import pytest

import league
from league.store.run import Run
from league.training import pool, status
from marl.networks.network import Network

PERIOD, FREEZES = 512, 4


def size_of(path):
    return sum(one.stat().st_size for one in [path, *path.glob("*")] if one.is_file())


@pytest.mark.slow
def test_ten_times_the_length_takes_no_more_memory_and_disk_only_for_its_players(
    tmp_path, monkeypatch
):
    # The bounds are lowered, so that a short run reaches them.
    monkeypatch.setattr(pool, "IN_MEMORY", 4)
    monkeypatch.setattr(status, "MAX_LINES", 4)
    options = {"scheme": "pfsp", "ppo": {"rollout": 512}, "network": {"width": 128}}
    short, long, held = tmp_path / "short", tmp_path / "long", {}
    league.train("kuhn", short, steps=FREEZES * PERIOD, freezes=FREEZES, **options)

    def weigh(now):
        if now.players == 5 * FREEZES:
            tracemalloc.start()  # It sees Python's and NumPy's memory, but not torch's.
        if now.players in (7 * FREEZES, 10 * FREEZES) and now.players not in held:
            gc.collect()
            networks = sum(type(one) is Network for one in gc.get_objects())
            held[now.players] = tracemalloc.get_traced_memory()[0], networks

    try:
        steps = 10 * FREEZES * PERIOD
        league.train("kuhn", long, steps=steps, freezes=10 * FREEZES, callback=weigh, **options)
    finally:
        tracemalloc.stop()
    (early, early_networks), (late, late_networks) = held.values()
    players, weights = len(Run.open(long).members), list((long / "weights").iterdir())
    assert late - early < 3 * FREEZES * size_of(weights[0]) / 4
    assert late_networks <= early_networks + pool.IN_MEMORY
    assert len(weights) == players > 10 * FREEZES
    assert size_of(long / "checkpoints") < 1.1 * size_of(short / "checkpoints")
    assert size_of(long / "index.sqlite") < size_of(short / "index.sqlite") + 4096 * players
    assert size_of(long / "metrics.jsonl") < size_of(short / "metrics.jsonl") + 256 * players
