"""`league train`"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import tyro

from envs.loading import load_game
from envs.paths import user_path
from league.cli.flags import Repeated, parse
from league.config import TrainConfig, read_config
from league.store.writer import require_free


def main(arguments: Sequence[str]) -> None:
    # The file supplies the flags' defaults, so it is read before them.
    finder = argparse.ArgumentParser("league train", add_help=False, allow_abbrev=False)
    finder.add_argument("--config", type=Path)
    file = finder.parse_known_args(arguments)[0].config
    saved = read_config(file) if file else TrainConfig()

    def command(
        game: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="GAME")],
        out: Annotated[Path, tyro.conf.arg(metavar="RUN")],
        settings: Annotated[TrainConfig, tyro.conf.arg(name="")] = replace(  # noqa: B008
            saved, seconds=None, steps=None, against=()
        ),
        config: Path | None = None,
        trust: Annotated[Repeated, tyro.conf.arg(metavar="CODE")] = (),
        json: tyro.conf.FlagCreatePairsOff[bool] = False,
    ) -> None:
        """Train a self-play league in a new run folder.

        Args:
            game: See `league games`.
            out: The run folder; it must be new or empty.
            config: A TOML file of these options; flags take precedence.
            trust: Code that a fixed opponent's run names and may import. Repeatable.
            json: Print one JSON object.
        """
        require_free(user_path(out))
        loaded = load_game(game)
        from league.cli.training import describe, follow  # Slow, so after the quick checks.
        from league.training.runs import train

        if settings.seconds is None and settings.steps is None:
            settings = replace(settings, seconds=saved.seconds, steps=saved.steps)
        settings = replace(settings, against=settings.against or saved.against)
        describe(loaded.spec)
        follow(lambda show: train(loaded, out, config=settings, callback=show, trust=trust), json)

    parse("train", command, arguments, config=(tyro.conf.UseAppendAction,))
