import base64
import html
import io
import json
import os
import re
import shutil
import subprocess

import matplotlib
import pytest
from PIL import Image

import league
from envs.errors import UserError
from league.reporting import curves
from league.reporting.records import Record
from league.store.writer import RunWriter
from tests.league.reporting.runs import Page, bound, exact, learning, made_up

MARKUP = "<marquee onclick='a'>\"&amp; $\\frac{$ {{7*7}}"
GAME = """
from pathlib import Path
from envs.games.kuhn import kuhn

Path(__file__).with_name("ran").touch()

def make():
    return kuhn()
"""


def marked_up(folder, **config):
    """A run in which every name that a user chooses is markup."""
    lines = [
        {"steps": 0, "seconds": 0.0, "versions": {MARKUP: MARKUP}},
        *(learning(at, **{MARKUP: at, "entrant": MARKUP}) for at in (1, 2)),
        bound(0.1, 0.2) | {"player": MARKUP, "method": MARKUP},
    ]
    config = {"learner": MARKUP, MARKUP: {MARKUP: MARKUP}} | config
    return made_up(folder / MARKUP, config=config, lines=lines, names=["main-000", MARKUP])


@pytest.mark.slow
def test_a_trained_run_has_every_part_and_needs_no_other_file(kuhn_run, page):
    found = page(kuhn_run, play=True)
    truth = league.exploitability(kuhn_run).exploitability
    assert f"Exploitability {truth:.6f} exact" in found.text
    for part in "Payoffs", "Nash mixture", "Ratings", "strategy", "Regret loss", "Steps per second":
        assert part in found.text
    assert " ".join((kuhn_run / "config.toml").read_text().split()) in found.text
    assert {"Exploitability, over steps", "Exploitability, over seconds"} < {
        *found.values("aria-label")
    }
    (film,) = found.values("src")
    assert Image.open(io.BytesIO(base64.b64decode(film.partition(",")[2]))).n_frames > 5
    ids, text = found.values("id"), found.report.path.read_text()
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()([^")]*)', text)) <= {f"#{one}" for one in ids}
    assert "http" not in text.replace(film, "").replace("http-equiv", "")


def test_a_bound_is_the_lower_end_of_its_interval_and_says_so(tmp_path, page):
    lines = [exact(0.5, 1), bound(-0.2, 0.1, 2), bound(0.25, 0.75, 3)]
    run = made_up(tmp_path / "run", lines=lines, names=5)
    text = page(run).text
    assert "at least 0.2500 lower bound, by the league method, for main-003 at 3k steps" in text
    assert "at least 0.2500 (lower bound) +0.50 ± 0.25" in text
    assert "at least 0.0000 (lower bound)" in text
    assert "0.500000 (exact)" in text
    drawn = curves.exploitability(Record.read(run))
    assert [(one.bound, one.values.tolist()) for one in drawn] == [
        (False, [0.5]),
        (True, [0, 0.25]),
    ]


def test_payoffs_and_returns_carry_their_intervals(tmp_path, page):
    text = page(made_up(tmp_path / "run", edge=0.5)).text
    # 200 episodes of variance 1 give 1.97 / sqrt(200).
    assert "Champion's return +0.50 ± 0.14 against main-000" in text
    assert "main-001 +0.50 ± 0.14 +0.00 ± 0.14" in text
    assert "main-001 100% 100% to 100%" in text


def test_health_shows_whatever_a_learner_logged(tmp_path, page):
    lines = [learning(at, td_error=1 / at, epsilon=0.125, note="x") for at in (1, 2, 4)]
    lines[2]["seconds"] = 6.0
    run = made_up(tmp_path / "run", lines=lines, config={"learner": "of_the_future"})
    found = page(run)
    assert "Td error, over steps" in found.values("aria-label")
    assert "Epsilon was 0.125." in found.text
    (speed,) = curves.health(Record.read(run))[curves.SPEED]
    assert speed.values.tolist() == [1000, 1000, 500]


def test_versions_that_changed_on_resuming_are_listed(tmp_path, page):
    lines = [
        {"steps": steps, "seconds": 0.0, "versions": {"python": "3.11.7", "torch": torch}}
        for steps, torch in [(0, "2.6"), (500, "2.6"), (700, "2.9")]
    ]
    text = page(made_up(tmp_path / "run", lines=lines)).text
    assert re.search(r"python 3.11.7 torch 2.6 \S+, from step 700 torch 2.9 Champion", text)


def test_a_saved_player_is_measured_on_the_spot(tmp_path, page):
    league.load_player("random", game="kuhn").save(tmp_path / "saved")
    text = page(tmp_path / "saved", play=True).text
    assert "A saved player" in text
    assert f"Exploitability {11 / 24:.6f} exact" in text
    assert "50% check 50% bet" in text


def test_a_run_that_is_still_training_is_read_as_it_stands(tmp_path, page):
    run = made_up(tmp_path / "run", config={"steps": 9000}, names=1, played=False)
    with RunWriter(run, Record.read(run).run.origin) as writer:
        writer.log(learning(1, entropy=0.5))
        with (run / "metrics.jsonl").open("a") as file:
            file.write('{"steps": 2000, "sec')
        text = page(run).text
    assert "still training" in text
    assert "Training 1k steps" in text
    assert "not measured" in text


@pytest.mark.slow
def test_a_budget_in_seconds_is_unfinished_only_if_it_was_stopped(tmp_path):
    league.train("kuhn", tmp_path / "done", seconds=0.3, freezes=2)
    league.train("kuhn", tmp_path / "stopped", seconds=300, callback=lambda _: False)
    assert [Record.read(tmp_path / one).unfinished for one in ("done", "stopped")] == [False, True]


def test_a_moved_read_only_run_is_left_as_it_was(tmp_path, page):
    run = made_up(tmp_path / "old", lines=[exact(0.25)]).rename(tmp_path / "new")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in run.rglob("*")}

    before = contents()
    for path in run, *before:
        path.chmod(0o555)
    assert "0.250000 exact" in page(run).text
    assert contents() == before


@pytest.mark.slow
def test_a_thousand_players_are_all_listed_in_a_small_page(tmp_path, page):
    found = page(made_up(tmp_path / "run", names=1000))
    assert len(set(re.findall(r"main-\d+", found.text))) == 1000
    assert found.report.path.stat().st_size < 1_000_000


@pytest.mark.slow
@pytest.mark.parametrize("game", ["tests.tiny_games:Shares", "gymnasium:CartPole-v1"])
def test_python_envs_are_recorded_and_lead_with_return(game, tmp_path, page):
    run = made_up(tmp_path / "run", game, alone=3.0)
    found = page(run, game=game, play=True)
    assert "Champion's return +3.00" in found.text
    assert (len(found.values("src")), found.report.omissions) == (1, [])


@pytest.mark.slow
def test_a_users_game_is_run_only_if_they_name_it(tmp_path, page):
    (tmp_path / "mine.py").write_text(GAME)
    name = f"{tmp_path}/mine.py:make"
    run = made_up(tmp_path / "run", origin={"name": name, "twins": []})
    found = page(run, play=True)
    assert not (tmp_path / "ran").exists()
    assert f"--game {name}" in found.text
    assert "Payoffs" in found.text
    assert "strategy" in page(run, game=name, play=True).text
    assert (tmp_path / "ran").exists()


def test_damaged_weights_cost_only_the_parts_that_need_them(tmp_path, page):
    run = made_up(tmp_path / "run")
    next((run / "weights").iterdir()).write_bytes(b"")
    found = page(run, play=True)
    assert "truncated or altered" in found.report.omissions[0]
    assert "Payoffs" in found.text


@pytest.mark.parametrize("line", [[], {"steps": "1", "seconds": 1}, exact(0.1) | {"exact": False}])
def test_metrics_that_no_run_writes_are_refused_by_name(line, tmp_path, page):
    run = made_up(tmp_path / "run")
    (run / "metrics.jsonl").write_text(json.dumps(line) + "\n")
    with pytest.raises(UserError, match=r"metrics\.jsonl is malformed"):
        page(run)


def test_another_game_than_the_runs_is_refused(tmp_path, page):
    with pytest.raises(UserError, match="not rps or its twin"):
        page(made_up(tmp_path / "run"), game="rps")


@pytest.mark.parametrize("runs", [1, 2])
def test_names_stay_text(runs, tmp_path, page):
    folders = [marked_up(tmp_path / str(at), scheme=MARKUP * (at + 1)) for at in range(runs)]
    found = page(*folders)
    assert "marquee" not in dict(found.tags)
    assert not found.values("onclick")
    assert found.text.count(MARKUP) > 10


def test_matplotlibs_settings_neither_matter_nor_change(tmp_path, page):
    run = made_up(tmp_path / "run")
    plain = page(run).report.path.read_text()
    with matplotlib.rc_context({"text.usetex": True, "lines.linewidth": 9}):
        before = dict(matplotlib.rcParams.copy())
        assert page(run).report.path.read_text() == plain
        assert dict(matplotlib.rcParams.copy()) == before


def test_the_command_writes_a_page_and_prints_its_figures(tmp_path, command, monkeypatch):
    for seed, value in enumerate([0.1, 0.3]):
        made_up(tmp_path / "runs" / f"seed-{seed}", config={"seed": seed}, lines=[exact(value)])
    monkeypatch.chdir(tmp_path)
    printed = command("report", "runs", "--no-play", "--json")
    summary = printed["comparisons"][0]["measures"][0]["interquartile_means"]["runs"]
    assert summary == {"value": 0.2, "interval": [0.1, 0.3]}
    assert "2 runs of kuhn" in Page(tmp_path / printed["path"]).text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name a run"),
        (["rnu"], "Did you mean 'run'"),
        (["run/weights"], "not a run folder"),
        (["run", "--out", "run/config.toml"], "must end in .html"),
        (["run", "--out", "run"], "it is a folder"),
        (["run", "--out", "nowhere/page.html"], "no folder 'nowhere'"),
    ],
)
def test_mistakes_are_named_and_write_nothing(words, message, tmp_path, mistake, monkeypatch):
    made_up(tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    assert message in mistake("report", *words)
    assert not list(tmp_path.rglob("*.html"))


MEASURING = """<script>onload = () => {
  const found = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => {
    page.querySelectorAll("details").forEach(one => one.open = true);
    const widths = tag => [...page.querySelectorAll(tag)].map(one => one.clientWidth);
    return {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      films: [...page.images].map(one => one.naturalWidth), charts: widths("svg"),
      markup: widths("marquee").length, text: page.body.innerText};
  });
  document.body.textContent = JSON.stringify(found);
}</script>"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_shows_the_pages_whole_on_a_phone_and_on_a_desk(tmp_path, page):
    runs = [marked_up(tmp_path / "a"), marked_up(tmp_path / "b", scheme="pfsp")]
    pages = [page(*some, play=True).report.path.read_text() for some in (runs[:1], runs)]
    frames = (
        f'<iframe width="{width}" srcdoc="{html.escape(text)}"></iframe>'
        for text in pages
        for width in (360, 1200)
    )
    (tmp_path / "frames.html").write_text('<meta charset="utf-8">' + MEASURING + "".join(frames))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    places = f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "frames.html").as_uri()
    printed = subprocess.run(
        ["chromium", *flags.split(), *places], capture_output=True, text=True, timeout=300
    ).stdout
    found = json.loads(html.unescape(re.search("<body>(.*)</body>", printed, re.S)[1]))
    assert len(found) == 4
    for seen in found:
        assert (seen["overflow"], seen["markup"]) == (0, 0)
        assert set(seen["films"]) == {768}
        assert min(seen["charts"]) > 250
        assert MARKUP in seen["text"]
