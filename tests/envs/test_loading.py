import keyword
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envs import UserError, load_game
from envs.loading import runs_user_code
from envs.names import join_options, split_options

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
words = st.from_regex(r"[a-z_][a-z_0-9]{0,6}", fullmatch=True).filter(
    lambda w: not keyword.iskeyword(w)
)
texts = st.text(max_size=8) | st.sampled_from(["a.py:b", "x.py:f(", "(", ")", "'", "true", "a b"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(texts, inner, max_size=3)
    ),
    max_leaves=6,
)
options = st.dictionaries(words, values, max_size=3)
names = st.sampled_from(
    ["kuhn", "mpe/simple_spread-v4", "openspiel:go", "a.b:make", "/my (old)/it's (2).py:make"]
)


@seeded
@given(names, options)
def test_a_name_with_options_reads_back_as_it_was(name, given):
    assert split_options(join_options(name, given)) == (name, given)


@seeded
@given(names, options)
def test_the_order_of_options_does_not_change_the_name(name, given):
    assert join_options(name, given) == join_options(name, dict(reversed(given.items())))


@seeded
@given(st.text("ab1(){}[]=,:'\"*. \n\0-", max_size=16))
def test_any_text_is_read_or_refused_with_a_message(text):
    with suppress(UserError):
        name, given = split_options(f"game({text}")
        assert split_options(join_options(name, given)) == (name, given)


@seeded
@given(st.sampled_from(["a.b:make", "a.py:make", "gymnasium:a:B-v0", "openspiel:a.py:f"]), options)
def test_no_options_hide_that_a_name_imports_code(name, given):
    assert runs_user_code(join_options(name, given))


def test_bare_words_stand_for_text_and_truth():
    text = "g(a=low, b=true, c={red: [x, y]}, d=inner(n=2))"
    assert split_options(text)[1] == {
        "a": "low",
        "b": True,
        "c": {"red": ["x", "y"]},
        "d": "inner(n=2)",
    }


@pytest.mark.parametrize(
    "text", ["g(3)", "g(a=1,a=2)", "g(a=1", "g(a=1+b)", "g(a=open('f'))", "g(**x)"]
)
def test_options_are_literals_each_named_once(text):
    with pytest.raises(UserError, match="Cannot read the options"):
        split_options(text)


@pytest.mark.parametrize(
    "name",
    [
        "kuhn(players=3)",
        "league/leduc",
        "mpe/simple_spread-v4(local_ratio=0.25,teams={a:[agent_0],b:[agent_1]})",
        "openspiel:goofspiel(num_cards=4,points_order=descending)",
        "openspiel:misere(game=tic_tac_toe)",
        "gymnasium:CartPole-v1",
    ],
)
def test_a_plain_id_runs_no_user_code(name):
    assert not runs_user_code(name)


@pytest.mark.parametrize(
    "name",
    [
        "my/game.py:make",
        "os:system(command='true')",
        "gymnasium:module:Env-v0",
        "gymnasium.envs:register",
        "gymnasium:GymV26Environment-v0(env_id='module:Env-v0')",
        "gymnasium:Ant-v5(xml_file=model)",
        "atari/pong-v3(auto_rom_install_path=roms)",
        "openspiel:efg_game(filename=secret)",
        "openspiel:misere(game=efg_game(filename=secret))",
        r"openspiel:misere(game='efg_game(\x66ilename=secret)')",
        "openspiel:misere(game='efg_game(\ufb01lename=secret)')",
        "openspiel:crossword(puzzles_root=home)",
    ],
)
def test_a_name_that_reaches_code_or_files_counts_as_user_code(name):
    assert runs_user_code(name)


def test_our_registry_id_loads_the_compiled_game():
    assert load_game("league/kuhn(players=3)") is load_game("kuhn", players=3)


def test_an_id_without_a_version_is_stored_with_it():
    assert load_game("classic/rps", max_cycles=2).spec.name == "classic/rps-v2(max_cycles=2)"


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("leduk", "leduc"),
        ("connect4", "connect_four"),
        ("simple_spread", "mpe/simple_spread-v4"),
        ("mpe/simple_spread-v3", "mpe/simple_spread-v4"),
        ("classic/connect_for-v3", "classic/connect_four-v3"),
        ("CartPole-v1", "gymnasium:CartPole-v1"),
        ("gymnasium:Cartpol", "gymnasium:CartPole-v1"),
        ("goofspiel", "openspiel:goofspiel"),
        ("kuhn(player=3)", "players"),
        ("mpe/simple_spread-v4(max_cycle=3)", "max_cycles"),
        ("mpe/simple_spread-v4(seting=cooperative)", "setting"),
        ("sisl/pursuit-v6(n_evader=3)", "n_evaders"),
        ("gymnasium:Pendulum-v1(render_mod=None)", "render_mode"),
    ],
)
def test_a_mistyped_game_or_option_names_the_nearest(name, nearest):
    with pytest.raises(UserError, match=f"Did you mean '{nearest}'"):
        load_game(name)


@pytest.mark.parametrize("name", ["", "/", "a b", ":", "a:", "x/y/z", "openspiel:", "gymnasium:"])
def test_nonsense_is_a_users_mistake(name):
    with pytest.raises(UserError):
        load_game(name)


def run(script):
    return subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.slow
def test_a_missing_package_is_named_with_the_extra_that_has_it():
    printed = run(
        "import sys, envs\n"
        "sys.modules.update(mpe2=None, pyspiel=None, chess=None)\n"
        "for name in 'mpe/simple-v3', 'openspiel:go', 'classic/chess-v6':\n"
        "    try: envs.load_game(name)\n"
        "    except envs.UserError as error: print(error)"
    )
    needs = ("mpe2", "mpe"), ("pyspiel", "openspiel"), ("chess", "pettingzoo")
    for line, (package, extra) in zip(printed.splitlines(), needs, strict=True):
        assert f"'{package}'" in line
        assert f'pip install ".[{extra}]"' in line


@pytest.mark.slow
def test_a_built_in_game_imports_no_adapter():
    modules = run("import sys, envs; envs.load_game('kuhn'); print(*sys.modules)").split()
    assert "envs.games.kuhn" in modules
    assert not {"envs.adapters", "pyspiel", "mpe2", "torch"} & set(modules)
