import shlex
import subprocess
import sys

import pytest
from PIL import Image

from envs.games import GAMES
from league.cli.main import COMMANDS, main
from league.evaluation.wording import exploitability_text
from league.store.run import Run


def test_games_lists_every_game_with_its_setting(command):
    games = command("games", "--json")["games"]
    assert [game["name"] for game in games] == list(GAMES)
    assert {game["setting"] for game in games} == {"adversarial", "cooperative", "competitive"}
    assert "leduc" in command("games")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name, capsys):
    with pytest.raises(SystemExit) as stop:
        main([name, "--help"])
    assert stop.value.code == 0
    assert f"league {name}" in capsys.readouterr().out


def test_light_commands_do_not_import_torch():
    script = "from league.cli.main import *; main(['games']); sys.exit('torch' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode
        == 0
    )


def test_every_command_that_training_suggests_works(command, tmp_path):
    printed = command("train", "kuhn", "--out", tmp_path / "my [bold] run", "--steps", "1e5")
    suggested = [
        shlex.split(line)[1:] for line in printed.splitlines() if line.startswith("  league ")
    ]
    assert [words[0] for words in suggested] == ["exploit", "standings", "match", "watch"]
    exploited = command(*suggested[0], "--out", tmp_path / "exploiter")
    assert "(exact)" in exploited
    assert "(champion)" in command(*suggested[1])
    assert "my [bold] run" in command(*suggested[2])
    for words in suggested[3], shlex.split(exploited.splitlines()[-1])[1:]:
        command(*words, "--save", tmp_path / "match.gif", "--episodes", "1")
        assert Image.open(tmp_path / "match.gif").n_frames > 1
        (tmp_path / "match.gif").unlink()


def test_json_has_the_documented_keys(command, tmp_path):
    run = tmp_path / "run"
    trained = command("train", "kuhn", "--out", run, "--steps", "50000", "--json")
    resumed = command("resume", run, "--steps", "200000", "--json")
    assert resumed["steps"] >= 200_000 > trained["steps"] >= 50_000
    assert resumed["seconds"] > trained["seconds"]
    exact = command("exploit", f"{run}@{resumed['champion']}", "--json", "--out", tmp_path / "a")
    assert (exact["method"], exact["deviation"]) == ("exact", "agent")
    assert sum(exact["gains"]) == pytest.approx(exact["nash_conv"]) == 2 * exact["exploitability"]
    assert "interval" not in exact
    bound = command(
        "exploit", run, "--method", "league", "--seconds", "0.2", "--json", "--out", tmp_path / "b"
    )
    assert bound["interval"][0] <= bound["exploitability"] <= bound["interval"][1]
    match = command("match", run, "--seat", "player_1=random", "--episodes", "100", "--json")
    assert (match["episodes"], len(match["returns"]), len(match["intervals"])) == (100, 2, 2)
    assert [list(seats) for seats in match["by_seat"]] == [["player_0"], ["player_1"]]
    players = command("standings", run, "--json")["players"]
    assert all((run / "weights" / f"{one['sha256']}.safetensors").exists() for one in players)
    assert [one["rating"] for one in players] == sorted(
        (one["rating"] for one in players), reverse=True
    )


def test_flags_take_precedence_over_the_config_file(command, tmp_path):
    (tmp_path / "c.toml").write_text("seconds = 99\nseed = 4\n[ppo]\nepochs = 2\nrollout = 256\n")
    flags = "--config", tmp_path / "c.toml", "--steps", "10", "--ppo.epochs", "3"
    command(
        "train",
        "kuhn",
        "--out",
        tmp_path / "run",
        *flags,
        "--against",
        "random",
        "--against",
        "cfr",
    )
    config = Run.open(tmp_path / "run").config()
    assert (config.seconds, config.steps, config.seed, config.against) == (
        None,
        10,
        4,
        ("random", "cfr"),
    )
    assert (config.tuning["ppo"].epochs, config.tuning["ppo"].rollout) == (3, 256)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", "'train'"),
        ("train ledcu --out new", "'leduc'"),
        ("train kuhn(playrs=3) --out new", "'players'"),
        ("train kuhn --out new --secnds 3", "--seconds"),
        ("train kuhn --out new --scheme pfps", "'pfsp'"),
        ("train kuhn --out new --learner regert", "'regret'"),
        ("train kuhn --out new --seconds -1", "seconds must be from"),
        ("train kuhn --out new --seconds 1 --steps 1", "not both"),
        ("train kuhn --out new --config none.toml", "none.toml"),
        ("train kuhn --out RUN", "league resume"),
        ("exploit randm --game kuhn", "'random'"),
        ("exploit random", "--game"),
        ("exploit RUNN", "Did you mean"),
        ("exploit RUN@main-01", "main-0"),
        ("exploit RUN --method exakt", "'exact'"),
        ("exploit RUN --out RUN", "already"),
        ("exploit random --game kuhn --method league", "needs a run"),
        ("match scripted --game kuhn", "no scripted player"),
        ("match RUN human", "league watch"),
        ("match RUN --seat playr_0=random", "'player_0'"),
        ("match RUN --seat random", "SEAT=PLAYER"),
        ("match RUN --episodes 0", "episodes must be from"),
        ("match", "at least one player"),
        ("standings .", "not a run"),
        ("resume nowhere", "nowhere"),
        ("watch RUN random random --save a.gif", "room for only 2"),
    ],
)
def test_mistake_exits_with_2_and_names_the_cause(
    mistake, kuhn_run, tmp_path, monkeypatch, line, message
):
    monkeypatch.chdir(tmp_path)
    assert message in mistake(*line.replace("RUN", str(kuhn_run)).split())
    assert not list(tmp_path.iterdir())


def test_bound_is_printed_by_its_lower_end_rounded_down():
    assert exploitability_text(0.5, (0.41239, 0.6)) == "at least 0.4123 (lower bound)"
    assert exploitability_text(0.0, (-0.1, 0.1)) == "at least 0.0000 (lower bound)"
