import os
import subprocess
import sys

import numpy as np
import pytest

import envs
from envs.compiled import TERMINATED
from envs.tree import build_tree
from tests.envs.compiled import toys
from tests.envs.compiled.toys import CUT_SHORT, MOVES, toy


def toy_batch(num_envs=2, restart=True, threads=1, **parts):
    batch = envs.load_game(toy(**parts)).batch(num_envs, restart=restart)
    batch.threads = threads
    return batch


def trace(batch, steps=12):
    """Return copies of all that the next steps show."""
    return [[part.copy() for part in batch.step(batch.random_actions())] for _ in range(steps)]


def started(batch):
    batch.reset()
    return batch


def test_truncation_keeps_the_final_observations_and_restarts_at_once():
    batch = started(toy_batch())
    batch.step([0, 0])
    step = batch.step([CUT_SHORT, 0])
    assert step.truncated.tolist() == [[True, True], [False, False]]
    assert (step.done.tolist(), step.terminated.any()) == ([True, False], False)
    assert step.final_observations[0, :, :2].tolist() == [[2, 0], [2, 1]]
    assert step.observations[:, 0, 0].tolist() == [0, 2]
    assert step.rewards.tolist() == [[2, -2], [2, -2]]
    step = batch.step([0, 0])
    assert step.terminated.tolist() == [[False, False], [True, True]]
    assert step.alive.all()
    assert not step.truncated.any()


def test_without_restart_a_finished_env_idles_and_ignores_its_action():
    batch = started(toy_batch(restart=False))
    batch.step([0, 0])
    batch.step([CUT_SHORT, 0])
    step = batch.step([99, 0])
    assert step.actors.tolist() == [[envs.NOBODY], [envs.NOBODY]]
    assert (step.done.tolist(), step.rewards[0].tolist()) == ([False, True], [0, 0])
    assert not any(part.any() for part in (step.alive, step.truncated, step.masks))
    step = batch.reset()
    assert step.alive.all()
    assert not any(part.any() for part in (step.done, step.terminated, step.rewards))


@pytest.mark.parametrize("threads", [1, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("action", [CUT_SHORT, 3, -1])
def test_an_illegal_action_is_named_and_no_env_moves(action, threads):
    batch = started(toy_batch(600, threads=threads))
    with pytest.raises(envs.UserError, match=rf"action {action} by player_0 in env 599.*\[0, 1\]"):
        batch.step([0] * 599 + [action])
    assert not batch.states[:, MOVES].any()
    assert batch.step([0] * 600).rewards[:, 0].all()


@pytest.mark.parametrize("restart", [True, False])
def test_playing_before_reset_is_an_error(restart):
    batch = toy_batch(restart=restart)
    with pytest.raises(envs.UserError, match=r"call reset\(\) before step"):
        batch.step([0, 0])
    with pytest.raises(envs.UserError, match=r"call reset\(\) before random_actions"):
        batch.random_actions()


@pytest.mark.slow
@pytest.mark.parametrize("threads", [2, 7])
def test_results_do_not_depend_on_the_thread_count(threads):
    alone, shared = toy_batch(1001), toy_batch(1001, threads=threads)
    np.testing.assert_equal(trace(started(shared)), trace(started(alone)))


def test_an_env_plays_the_same_in_a_batch_of_any_size():
    few, many = trace(started(toy_batch(3))), trace(started(toy_batch(700)))
    np.testing.assert_equal([[part[:3] for part in step] for step in many], few)


def test_each_env_and_each_seed_has_its_own_chance():
    secrets = [envs.make_batch(toy(), 1000, seed).reset().observations[:, 0, 2] for seed in (0, 1)]
    assert np.mean(secrets) == pytest.approx(0.5, abs=0.05)
    assert np.mean(secrets[0] == secrets[1]) == pytest.approx(0.5, abs=0.05)


def test_live_arrays_resume_play_in_a_new_batch():
    first, second = started(toy_batch(50)), toy_batch(50)
    first.step(first.random_actions())
    for name, array in second.live_arrays().items():
        array[:] = first.live_arrays()[name]
    np.testing.assert_equal(trace(second), trace(first))


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"turn": lambda state: TERMINATED}, r"over as soon as start\(\)"),
        ({"turn": lambda state: 2 * state[MOVES]}, "neither an agent's number"),
        ({"legal": toys.stuck_second_player}, "player_1 must act but has no legal action"),
    ],
)
def test_broken_rules_are_reported_by_batch_and_tree(parts, message, threads):
    with pytest.raises(envs.GameError, match=message):
        trace(started(toy_batch(threads=threads, **parts)))
    model = envs.load_game(toy(**parts)).model()
    with pytest.raises(envs.GameError, match=message):
        list(model.children(next(model.roots()).states, np.zeros((1, 1), int)))


@pytest.mark.slow
@pytest.mark.parametrize(("threads", "message"), [(1, "IndexError"), (2, "error in a thread")])
def test_after_the_rules_raise_the_batch_needs_a_reset(threads, message):
    batch = started(toy_batch(threads=threads, apply=toys.apply_out_of_bounds))
    with pytest.raises(envs.GameError, match=message):
        batch.step([0, 1])
    with pytest.raises(envs.UserError, match=r"call reset\(\)"):
        batch.step([0, 0])
    assert started(batch).step([0, 0]).actors.tolist() == [[1], [1]]


def unmarked_helper(state):
    return 0


def calls_unmarked_helper(state):
    return unmarked_helper(state)


def misspells_a_name(state):
    return state[MOVSE]  # noqa: F821


def indexes_with_a_fraction(state):
    return state[0.5]


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        (calls_unmarked_helper, r"(?s)@rule.*test_batch.py, line \d+: return unmarked_helper"),
        (misspells_a_name, "name 'MOVSE' is not defined"),
        (indexes_with_a_fraction, r"(?s)getitem.*test_batch.py, line \d+: return state\[0.5\]"),
        (lambda state, extra: 0, "extra"),
    ],
)
def test_rules_that_do_not_compile_get_a_short_message(turn, cause, threads):
    with pytest.raises(envs.UserError, match=cause) as caught:
        toy_batch(threads=threads, turn=turn).reset()
    assert "do not compile" in str(caught.value)
    assert len(str(caught.value)) < 500
    with pytest.raises(envs.UserError, match=cause):
        build_tree(envs.load_game(toy(turn=turn)))


SHARED_HEAP = """
import envs, numpy as np
alone, threaded = (envs.make_batch("kuhn", 262_144) for _ in range(2))
alone.threads, threaded.threads = 1, 2
alone.reset(), threaded.reset()
for _ in range(100):
    steps = [batch.step(batch.random_actions()) for batch in (alone, threaded)]
    assert all(map(np.array_equal, *steps))
"""


@pytest.mark.slow
def test_threads_that_share_a_heap_do_not_share_scratch_space():
    """glibc gives threads one heap once a process has many, as it does under Ray."""
    subprocess.run(
        [sys.executable, "-c", SHARED_HEAP], env=os.environ | {"MALLOC_ARENA_MAX": "1"}, check=True
    )
