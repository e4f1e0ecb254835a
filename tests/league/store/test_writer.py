import itertools
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import league
from envs import UserError, load_game
from league.store.files import read_arrays, write_arrays, write_whole
from league.store.index import Member, Result
from league.store.origin import Origin
from league.store.run import Run, read_policy
from league.store.writer import RunWriter
from marl.errors import DivergedError
from marl.policy import Stored
from tests.permissions import UNPRIVILEGED, read_only

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
ORIGIN = Origin.of(load_game("kuhn").spec)
DTYPES = ["bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64", "f4", "f8"]
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
any_array = arrays.arrays(st.sampled_from(DTYPES), arrays.array_shapes(min_dims=0, min_side=0))


class Killed(BaseException):
    pass


@contextmanager
def new_folder():
    with tempfile.TemporaryDirectory() as root:
        yield Path(root, "run")


def freeze(writer, number):
    """Commit player `number` with a result against each so far, and a checkpoint."""
    sha256 = writer.write_policy(Stored({"kind": "random"}, {"number": np.array([number])}))
    pairs = [pair for pair in itertools.product(range(1, number + 1), repeat=2) if number in pair]
    results = [Result(*pair, side, 9, 0.5, 1.0, 3, 2) for pair in pairs for side in (0, 1)]
    member = Member(number, f"main-{number}", "main", sha256, number, 0.0)
    writer.commit([member], results, (member.name, sha256), (number, {}))


def run_of(folder, players):
    with RunWriter.create(folder, ORIGIN) as writer:
        for number in range(1, players + 1):
            freeze(writer, number)
    return folder


def whole_commits(folder):
    """Return how many commits a run holds, having checked that each is all there."""
    run = Run.open(folder)
    count = len(run.members)
    for member in run.members:
        assert read_policy(folder, member.sha256).arrays["number"] == member.id
    assert (run.champion[0], run.checkpoint()[0]) == (f"main-{count}", count)
    assert len(run.results()) == 2 * count**2
    return count


@seeded
@given(json_values, st.dictionaries(st.text("ab/.0é", max_size=4), any_array, max_size=3))
def test_arrays_read_back_bit_for_bit_in_any_layout(header, state):
    state = {name: array.T for name, array in state.items()}
    with new_folder() as folder:
        folder.mkdir()
        sha256 = write_arrays(folder, "shelf", header, state)
        assert write_arrays(folder, "shelf", header, dict(reversed(state.items()))) == sha256
        found_header, found = read_arrays(folder, "shelf", sha256)
    ours, theirs = (
        {name: (one.dtype, one.shape, one.tobytes()) for name, one in each.items()}
        for each in (state, found)
    )
    assert (found_header, theirs) == (header, ours)


def test_writer_that_dies_at_any_file_operation_leaves_whole_commits_and_a_usable_folder(tmp_path):
    seen = set()
    for moment in itertools.count():
        folder, calls = tmp_path / str(moment), itertools.count()

        def mortal(function, calls=calls, moment=moment):
            def call(*arguments, **options):
                if next(calls) >= moment:  # The dead do not clean up either.
                    raise Killed
                return function(*arguments, **options)

            return call

        names = "fsync", "replace", "unlink", "mkdir"
        dying = mock.patch.multiple(os, **{name: mortal(getattr(os, name)) for name in names})
        with suppress(Killed):
            with dying:
                run_of(folder, 2)
            break
        count = whole_commits(folder) if Run.exists(folder) else 0
        seen.add(count)
        with (RunWriter if count else RunWriter.create)(folder, ORIGIN) as writer:
            freeze(writer, count + 1)
        assert whole_commits(folder) == count + 1
        assert len(list((folder / "checkpoints").iterdir())) == 1
        assert not list(folder.rglob("*.draft"))
    assert seen == {0, 1, 2}


def test_folder_left_before_its_first_commit_says_so_and_is_taken_over(tmp_path):
    with RunWriter.create(tmp_path, ORIGIN) as writer:
        writer.write_config("seed = 1")
        writer.write_policy(Stored({"kind": "scripted"}, {}))
        with pytest.raises(UserError, match="Another process"):
            RunWriter.create(tmp_path, ORIGIN)
    (tmp_path / "notes.txt").write_text("kept")
    with pytest.raises(UserError, match="give that command again"):
        league.resume(tmp_path)
    assert whole_commits(run_of(tmp_path, 1)) == len(list((tmp_path / "weights").iterdir())) == 1
    assert not (tmp_path / "config.toml").exists()
    assert (tmp_path / "notes.txt").read_text() == "kept"


def test_run_that_has_lost_its_index_is_never_taken_over(tmp_path):
    (run_of(tmp_path, 2) / "index.sqlite").unlink()
    with pytest.raises(UserError, match="not an empty folder"):
        RunWriter.create(tmp_path, ORIGIN)
    assert len(list((tmp_path / "weights").iterdir())) == 2


def test_player_with_nan_is_never_stored(tmp_path):
    with RunWriter.create(tmp_path, ORIGIN) as writer, pytest.raises(DivergedError, match="table"):
        writer.write_policy(Stored({"kind": "table"}, {"table": np.array([0.5, np.nan])}))
    assert not list(tmp_path.rglob("*.safetensors"))


def test_index_that_cannot_grow_keeps_its_last_commit(tmp_path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    with RunWriter(run_of(tmp_path, 1), ORIGIN) as writer:
        size, numbers = (tmp_path / "index.sqlite").stat().st_size, itertools.count(2)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 * size, usual[1]))
        try:
            with pytest.raises(OSError, match=r"index\.sqlite"):
                any(freeze(writer, number) for number in numbers)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert whole_commits(tmp_path) == next(numbers) - 2


@pytest.fixture(scope="module")
def small_run(tmp_path_factory):
    return run_of(tmp_path_factory.mktemp("small"), 3)


@seeded
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 8))
def test_any_changed_bit_or_cut_in_a_player_is_noticed(small_run, place, bit):
    with new_folder() as folder:
        sha256 = Run.open(shutil.copytree(small_run, folder)).champion[1]
        path = folder / "weights" / f"{sha256}.safetensors"
        content = bytearray(path.read_bytes())
        at = int(place * len(content))
        content[at:] = b"" if bit == 8 else bytes([content[at] ^ 1 << bit]) + content[at + 1 :]
        path.write_bytes(content)
        with pytest.raises(UserError, match=f"{sha256}.* is truncated or altered"):
            read_policy(folder, sha256)


CELLS = [
    *(("players", column) for column in Member._fields),
    *(("results", column) for column in Result._fields),
    ("facts", "json"),
    ("facts", "key"),
]


@settings(seeded, max_examples=120)
@given(
    st.sampled_from(CELLS),
    st.integers(1, 3),
    st.sampled_from([-1, 0, 7, 2**62, 0.5, np.inf, "", "x", "[]", "{}", "[1, 2]", b"\xff"]),
)
def test_any_value_in_the_index_is_read_or_refused_with_a_message(small_run, cell, row, value):
    with new_folder() as folder:
        shutil.copytree(small_run, folder)
        with closing(sqlite3.connect(folder / "index.sqlite")) as index, index:
            update = f"UPDATE {cell[0]} SET {cell[1]} = ? WHERE rowid = ?"
            with suppress(sqlite3.IntegrityError):
                index.execute(update, [value, row])
        with suppress(UserError):
            ranked = league.standings(folder).players
            assert len(ranked) == 3
            assert league.load_player(f"{folder}@{ranked[0].name}").sha256


def test_file_that_matches_its_name_but_holds_no_arrays_is_named(tmp_path):
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    (tmp_path / "weights").mkdir()
    write_whole(tmp_path / "weights" / f"{empty}.safetensors", b"")
    with pytest.raises(UserError, match=f"{empty}.safetensors is malformed"):
        read_policy(tmp_path, empty)


def test_index_with_a_view_is_refused(tmp_path):
    with closing(sqlite3.connect(run_of(tmp_path, 1) / "index.sqlite")) as index:
        index.executescript("ALTER TABLE facts RENAME TO f; CREATE VIEW facts AS SELECT * FROM f")
    with pytest.raises(UserError, match="a view or a trigger"):
        Run.open(tmp_path)


def test_journal_that_names_another_file_is_refused(tmp_path):
    (run_of(tmp_path, 1) / "index.sqlite-journal").write_bytes(
        bytes(600) + bytes.fromhex("d9d505f920a163d7")
    )
    with pytest.raises(UserError, match="names a file outside the run"):
        Run.open(tmp_path)


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to(path)])
def test_pipe_or_loop_of_links_is_not_opened(tmp_path, make):
    make(run_of(tmp_path, 1) / "config.toml")
    with pytest.raises(UserError, match="not an ordinary file"):
        Run.open(tmp_path).config()


KILLED_IN_A_COMMIT = """
import os, sqlite3, sys
index = sqlite3.connect(sys.argv[1])
index.execute("PRAGMA cache_size = 1")
index.execute("DELETE FROM players")
index.executemany("INSERT INTO facts VALUES (?, ?)", ((n, "0" * 999) for n in range(999)))
os._exit(0)
"""


@pytest.mark.slow
def test_read_only_run_opens_and_a_commit_cut_short_is_rolled_back(tmp_path):
    whole, cut = run_of(tmp_path / "whole", 2), run_of(tmp_path / "cut", 2)
    subprocess.run([sys.executable, "-c", KILLED_IN_A_COMMIT, cut / "index.sqlite"], check=True)
    assert (cut / "index.sqlite-journal").stat().st_size
    command = [*UNPRIVILEGED, sys.executable, "-m", "league", "standings"]
    with read_only(tmp_path):
        opened, refused = (
            subprocess.run([*command, run], capture_output=True, text=True) for run in (whole, cut)
        )
    assert "main-2" in opened.stdout
    assert "open a copy" in refused.stderr
    assert whole_commits(cut) == 2
