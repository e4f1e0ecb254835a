import functools
import sys

import pytest

from envs import UserError, load_game
from envs.loading import runs_user_code
from tests.envs.adapters.play import one_env, random_play
from tests.envs.adapters.toy_envs import Scripted

GAME = """
from tests.envs.adapters.toy_envs import Scripted
{imports}

def make(bonus: float = 0.0):
    return Scripted(pay=lambda *_: {prize} + bonus)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_file_is_named_by_its_absolute_path_and_finds_its_sibling(project, monkeypatch):
    source = GAME.format(imports="import sibling_prize", prize="sibling_prize.PRIZE")
    write(project, {"my (new)/game.py": source, "my (new)/sibling_prize.py": "PRIZE = 4"})
    name = load_game("my (new)/game.py:make(bonus=1)").spec.name
    assert name == f"{project}/my (new)/game.py:make(bonus=1.0)"
    monkeypatch.chdir("/")
    assert one_env(name, 1).rewards[1, 0] == 5


def test_a_module_in_the_working_folder_is_found(project):
    write(project, {"own_package/arena.py": GAME.format(imports="", prize=6)})
    assert one_env("own_package.arena:make", 1).rewards[1, 0] == 6


@pytest.mark.parametrize(
    ("imports", "prize", "package"),
    [
        ("from envs.spec import PRIZE", "PRIZE", False),
        ("from envs.spec import PRIZE", "PRIZE", True),
        ("import envs.spec", "envs.spec.PRIZE", False),
        ("from envs import spec", "spec.PRIZE", False),
        ("from envs import PRIZE", "PRIZE", True),
        ("from .spec import PRIZE", "PRIZE", False),
        ("from envs.errors import UserError\nfrom envs import NOBODY", "8 + NOBODY", True),
    ],
)
def test_a_users_own_folder_called_envs_works_beside_ours(project, imports, prize, package):
    files = {"envs/game.py": GAME.format(imports=imports, prize=prize), "envs/spec.py": "PRIZE = 7"}
    write(project, files | ({"envs/__init__.py": "from envs.spec import PRIZE"} if package else {}))
    for name in "envs/game.py:make", "envs.game:make":
        assert one_env(name, 1).rewards[1, 0] == 7
    assert not hasattr(sys.modules["envs.spec"], "PRIZE")


def test_a_users_folder_called_envs_works_in_a_worker(project):
    game = GAME.format(imports="from envs.spec import PRIZE", prize="PRIZE")
    write(project, {"envs/__init__.py": "", "envs/game.py": game, "envs/spec.py": "PRIZE = 7"})
    with load_game("envs/game.py:make").batch(1, workers=1) as batch:
        assert random_play(batch, 1)[1].rewards[0, 0] == 7


def test_a_factory_may_return_compiled_rules(project):
    source = "from envs.games.kuhn import kuhn\ndef make(**options):\n    return kuhn(**options)"
    write(project, {"cards.py": source})
    game = load_game("cards.py:make(players=3)")
    assert game.compiled
    assert (game.spec.name, len(game.spec.agents)) == (f"{project}/cards.py:make(players=3)", 3)


def test_an_importable_callable_is_named_by_its_module():
    assert load_game(Scripted).spec.name == "tests.envs.adapters.toy_envs:Scripted"


@pytest.mark.parametrize("factory", [lambda: Scripted(), functools.partial(Scripted)])
def test_a_callable_beyond_import_has_a_name_that_says_so(factory):
    name = load_game(factory).spec.name
    assert runs_user_code(name)
    with pytest.raises(UserError, match="cannot be imported again"):
        load_game(name)


def test_one_env_cannot_serve_as_many():
    env = Scripted()
    with pytest.raises(UserError, match="not Scripted"):
        load_game(env)
    with pytest.raises(UserError, match="same env each time"):
        load_game(lambda: env)


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("", "other.py:make", "no file .*other.py"),
        ("", "game.py", "game.py:make"),
        ("def make(): ...", "game.py:mak", "Did you mean 'make'"),
        ("def make(): ...", "game.py:make", "must return .* not NoneType"),
        ("def make(size=1): ...", "game.py:make(sise=2)", "Did you mean 'size'"),
        ("make = 3", "game.py:make", "must be a function"),
        ("import not_a_package", "game.py:make", "needs the package 'not_a_package'"),
        ("def make(:", "game.py:make", "SyntaxError.*line 1"),
        ("def make():\n    1 / 0", "game.py:make", r"ZeroDivisionError.*game.py, line 2"),
    ],
)
def test_a_mistake_in_the_users_file_is_named(project, source, name, message):
    write(project, {"game.py": source})
    with pytest.raises(UserError, match=message):
        load_game(name)
