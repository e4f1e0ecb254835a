"""Runs the manual's commands and code, page by page, at a small budget."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest

import league
from league.cli.main import main
from league.config import read_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALL = {"--seconds": "0.3", "--steps": "600", "--episodes": "100", "--seeds": "2"}
BUDGETS = {"train": "--seconds", "exploit": "--seconds", "standings": "--episodes"}
# What the manual supposes that the reader has.
FILES = {
    "my_bot.py": "def play(observation, mask, agent):\n    return int(mask.argmax())\n",
    "my/game.py": "from tests.tiny_games import Memory\n\ndef make(size=5):\n    return Memory()\n",
    "my/env.py": "from tests.tiny_games import Shares as make\n",
}
RUNS = {"leduc": "leduc", "a": "kuhn", "b": "kuhn", "ppo": "kuhn", "regret": "kuhn"}
RUNS["soccer"] = "soccer"


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def shrunk(words):
    """Return a command with a small budget, no window and no cluster."""
    words = [SMALL.get(before, word) for before, word in zip(["", *words], words, strict=False)]
    if "--ray" in words:
        del words[words.index("--ray") : words.index("--ray") + 2]
    if words[0] in BUDGETS and not {*SMALL} & {*words}:
        words += [BUDGETS[words[0]], SMALL[BUDGETS[words[0]]]]
    if words[0] == "watch":
        words = ["random" if word == "human" else word for word in words]
        words += ["--save", "window.png"] * ("--save" not in words)
    return words


def run_command(line):
    words = shrunk(shlex.split(line, comments=True)[1:])
    if "--help" not in words:
        return main(words)
    with pytest.raises(SystemExit, match="0"):
        return main(words)


def brief(train, game, out, **options):
    return train(game, out, **options | {"seconds": 0.3})


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda one: one.name)
def test_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(league, "train", partial(brief, league.train))
    shutil.copytree(ROOT / "examples", "examples")
    Path("my").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    code = "".join(text for _, text in blocks(page))
    for name, game in RUNS.items():
        if re.search(rf"runs/{name}\b", code) and not re.search(rf"out\W+runs/{name}\b", code):
            league.train(game, f"runs/{name}")

    names = {}
    for language, text in blocks(page):
        if (file := re.match(r"# (\S+\.(py|toml))\n", text)) and file[1] not in FILES:
            Path(file[1]).write_text(text)
        if language == "toml":
            Path("block.toml").write_text(text)
            read_config(Path("block.toml"))
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        for line in text.splitlines() if not language else ():
            if re.match(r"league \S", line):
                run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda one: one.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in titles
            ]


def test_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []
