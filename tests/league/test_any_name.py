"""Whatever a user writes as a GAME or a PLAYER is loaded as meant, or refused with a message."""

import inspect
import pkgutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import league
from envs import UserError, load_game
from envs.games import GAMES
from league.store.run import Run

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
VALUES = ["0", "1", "2", "3", "-1", "2.0", "0.5", "1e99", "inf", "9" * 400, "none", "true", "x"]
VALUES += [
    "''",
    "[]",
    "[[]]",
    "[[1,2],[3]]",
    "[[1,x],[3,4]]",
    "{a:1}",
    "{1,2}",
    "1j",
    "b'a'",
    "...",
]


@pytest.mark.parametrize("name", GAMES)
def test_any_option_gives_a_game_that_its_name_loads_again_or_a_message(name):
    for option in [*inspect.signature(pkgutil.resolve_name(GAMES[name])).parameters, "other"]:
        for value in VALUES:
            try:
                spec = load_game(f" {name} ( {option} = {value} , ) ").spec
            except UserError:
                continue
            again = load_game(spec.name).spec
            assert (again.name, again.agents) == (spec.name, spec.agents)


@seeded
@given(st.text("ab@():=, .'%?#é\n\\", min_size=1, max_size=8))
def test_run_is_found_under_any_folder_name(name):
    assume(name not in (".", ".."))
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root, name)
        league.load_player("random", game="rps").save(folder)
        for written in folder, str(folder), f"{folder}/", f"{folder}@player":
            player = league.load_player(written)
            assert (player.run.folder, player.sha256) == (folder, Run.open(folder).champion[1])
        with pytest.raises(UserError, match="Did you mean 'player'"):
            league.load_player(f"{folder}@playr")


@settings(seeded, max_examples=150)
@given(st.lists(st.sampled_from([*"@()=,/: \0", "main-001", "greedy", "true"]), max_size=7))
def test_any_text_after_a_run_gives_one_of_its_players_or_a_message(kuhn_run, pieces):
    with suppress(UserError):
        player = league.load_player(f"{kuhn_run}{''.join(pieces)}")
        assert player.sha256 in {member.sha256 for member in Run.open(kuhn_run).members}
