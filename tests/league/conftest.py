import json

import pytest

import league
from league.cli.main import main


@pytest.fixture(scope="session")
def kuhn_run(tmp_path_factory):
    """A finished run, which tests must leave as it is."""
    folder = tmp_path_factory.mktemp("runs") / "kuhn"
    league.train("kuhn", folder, steps=1_000_000, freezes=8, regret={"episodes": 2048})
    return folder


@pytest.fixture
def command(capsys):
    """Run the command in this process, and return its output: parsed, if it is JSON."""

    def run(*words):
        main([str(word) for word in words])
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in words else printed

    return run


@pytest.fixture
def mistake(capsys):
    """Run a command that must exit with 2, and return its message."""

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        assert stop.value.code == 2
        return capsys.readouterr().err

    return run
