"""Writing the page."""

import html
import importlib.metadata
import os
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from envs.errors import UserError
from envs.loading import GameSource
from envs.paths import user_path
from league.reporting import curves, sections, wording
from league.reporting.champions import Champions
from league.reporting.charts import Charts, compact
from league.reporting.comparison import Comparison
from league.reporting.records import Record, read_records
from league.store.files import write_whole


@dataclass(frozen=True)
class Report:
    path: Path
    runs: list[str]
    comparisons: list[Comparison]
    """One for each game, if there are several runs."""
    omissions: list[str]
    """Why any part that needs a game or a player is missing."""

    def _repr_html_(self) -> str:
        """Show the page in a notebook."""
        page = html.escape(self.path.read_text(encoding="utf-8"))
        return f'<iframe srcdoc="{page}" width="100%" height="800" style="border:0"></iframe>'


def report(
    *runs: str | Path,
    out: str | Path = "report.html",
    game: GameSource | None = None,
    trust: Collection[str] = (),
    play: bool = True,
) -> Report:
    """Write one HTML page about a run, or comparing several. A folder of runs stands for them all.

    A game that is your own code is run only if you give it as `game`, and other code that a run
    names only if it is in `trust`. Without `play`, the page holds only what the runs have stored.
    """
    path = _writable(user_path(out))
    records = read_records(runs)
    champions, charts = Champions(records, game, trust, play), Charts()
    records = [champions.measured(record) for record in records]
    contests, parts = [], dict[str, Any]()
    if len(records) == 1:
        template, record = "run.html", records[0]
        parts["progress"] = sections.progress(record, charts)
        parts["portrait"] = sections.portrait(record, champions, charts)
        parts["returns"] = curves.champions_returns(record)
    else:
        template, by_game = "comparison.html", dict[tuple[str, int], list[Record]]()
        for record in records:
            origin = record.run.origin
            by_game.setdefault((origin.name, origin.version), []).append(record)
        contests = [sections.contest(each, champions, charts) for each in by_game.values()]
    parts |= {"records": records, "contests": contests, "omissions": champions.omissions}
    write_whole(path, _templates().get_template(template).render(parts).encode(errors="replace"))
    names, comparisons = [one.name for one in records], [one.comparison for one in contests]
    return Report(path, names, comparisons, champions.omissions)


def _writable(path: Path) -> Path:
    """Refuse before the work is done, and never replace a file that is not a page."""
    if path.is_dir():
        raise UserError(f"Cannot write '{path}': it is a folder.")
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"Cannot write '{path}': the name must end in .html.")
    if not path.parent.is_dir():
        raise UserError(f"Cannot write '{path}': there is no folder '{path.parent}'.")
    if not os.access(path.parent, os.W_OK):
        raise UserError(f"Cannot write '{path}': its folder is read-only. Choose another --out.")
    return path


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("league.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"compact": compact, "quoted": shlex.quote, **wording.FILTERS}
    templates.globals["version"] = importlib.metadata.version("marl-league")
    return templates
