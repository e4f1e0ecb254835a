"""`league train`"""

import argparse
from collections.abc import Sequence
from dataclasses import field, make_dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import tyro

from envs.loading import load_game
from envs.paths import user_path
from league.cli.flags import Address, Repeated, parse
from league.config import Stage, TrainConfig, options_of, overridden, read_config
from league.store.writer import require_free
from marl.learners import LEARNERS, learner_class


def main(arguments: Sequence[str]) -> None:
    # The file supplies the flags' defaults, so it is read before them.
    finder = argparse.ArgumentParser("league train", add_help=False, allow_abbrev=False)
    finder.add_argument("--config", type=Path)
    finder.add_argument("--learner")
    found = finder.parse_known_args(arguments)[0]
    saved = read_config(found.config) if found.config else TrainConfig()
    tables = {
        word[2:].partition(".")[0].replace("-", "_") for word in arguments if word[:2] == "--"
    }
    named = [name for name in LEARNERS if name in {found.learner, *tables, *saved.tuning}]
    Options = _options_class(named)  # noqa: N806
    defaults = options_of(replace(saved, seconds=None, steps=None, against=()))

    def command(
        game: Annotated[str, tyro.conf.Positional, tyro.conf.arg(metavar="GAME")],
        out: Annotated[Path, tyro.conf.arg(metavar="RUN")],
        options: Annotated[Options, tyro.conf.arg(name="")] = Options(**defaults),  # type: ignore[valid-type]  # noqa: B008
        config: Path | None = None,
        seeds: int | None = None,
        ray: Address = None,
        trust: Annotated[Repeated, tyro.conf.arg(metavar="CODE")] = (),
        json: tyro.conf.FlagCreatePairsOff[bool] = False,
    ) -> None:
        """Train a self-play league in a new run folder.

        Args:
            game: See `league games`.
            out: The run folder; it must be new or empty.
            config: A TOML file of these options; flags take precedence.
            seeds: Train this many runs in turn, as RUN/seed-N. The same command goes on with them.
            trust: Code that a fixed opponent's run names and may import. Repeatable.
            json: Print one JSON object.
        """
        if seeds is None:
            require_free(user_path(out))
        loaded = load_game(game)
        from league.cli.training import describe, follow  # Slow, so after the quick checks.
        from league.training.runs import train
        from league.training.seeds import train_seeds

        given = {key: value for key, value in vars(options).items() if key != "tuning"}
        settings = overridden(saved, given | {"against": given["against"] or saved.against})
        describe(loaded.spec)
        start: Any = train if seeds is None else partial(train_seeds, seeds=seeds)
        start = partial(start, loaded, out, config=settings, trust=trust)
        follow(lambda show: start(callback=show), json, ray)

    parse("train", command, arguments, config=(tyro.conf.UseAppendAction,))


def _options_class(learners: Sequence[str]) -> Any:
    """Return TrainConfig with a table of flags for each of these learners."""
    listed = (
        f"auto, to choose by the game's traits, or one of {', '.join(LEARNERS)}. "
        "With --help, a named learner lists its own options."
    )
    changed: Any = [
        ("learner", Annotated[str, tyro.conf.arg(help=listed)], "auto"),
        ("curriculum", tyro.conf.Suppress[tuple[Stage, ...]], ()),
        ("tuning", tyro.conf.Suppress[dict[str, Any]], field(default_factory=dict)),
    ]
    settings = {name: learner_class(name).Settings for name in learners}
    tables = [(name, kind, field(default_factory=kind)) for name, kind in settings.items()]
    return make_dataclass("Options", [*changed, *tables], bases=(TrainConfig,), frozen=True)
