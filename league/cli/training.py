"""What `train` and `resume` show: the game, a progress bar, and what to run next."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from envs.loading import runs_user_code
from envs.spec import GameSpec
from league.cli.flags import Loading, command_line, on_cluster
from league.cli.output import console, print_json
from league.evaluation.wording import exploitability_text, sampled
from league.store.run import Run
from league.training.choices import named_code, named_opponents
from league.training.runs import Callback, Stopped
from league.training.status import Status

LINES_WITHOUT_TERMINAL = 10


def describe(spec: GameSpec) -> None:
    moves = "turn-based" if spec.turn_based else "simultaneous"
    lines = [f"{spec.name}: {spec.setting}, {moves}, {len(spec.agents)} agents"]
    if spec.inferred:
        for label in "role", "team":
            groups: dict[str, list[str]] = {}
            for agent in spec.agents:
                groups.setdefault(getattr(agent, label), []).append(agent.name)
            listed = [f"{key} ({', '.join(names)})" for key, names in groups.items() if key]
            lines.append(f"  {label}s: {'; '.join(listed) or 'none'}")
        lines.append(
            "  These are inferred. Override them with GAME(setting=..., roles=..., teams=...)."
        )
    print("\n".join(lines), file=sys.stderr)


def follow(
    work: Callable[[Callback], Status | list[Status]], as_json: bool, ray: str | None = None
) -> None:
    """Run `work`, which trains one run or several seeds, under a progress bar. Then report."""
    screen, shown = console(stderr=True), None
    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=screen, refresh_per_second=2, disable=not screen.is_terminal)
    task, stopped = bar.add_task("starting (a first run compiles)", total=1), None

    def show(status: Status) -> None:
        nonlocal shown
        reached = int(status.progress * LINES_WITHOUT_TERMINAL)
        if screen.is_terminal:
            bar.update(task, completed=status.progress, description=_summary(status))
        elif reached and (status.run, reached) != shown:
            shown = status.run, reached
            print(f"{status.progress:4.0%}  {_summary(status)}", file=sys.stderr)

    try:
        with on_cluster(ray), bar:
            outcome = work(show)
    except Stopped as stop:
        outcome, stopped = stop.status, stop.signal_number
    if isinstance(outcome, list):
        result, ending = _of_seeds(outcome)
    else:
        result, ending = asdict(outcome), _ending(outcome, ray)
    if as_json:
        print_json(result)
    print(ending, file=sys.stderr if as_json else sys.stdout)
    if stopped:
        sys.exit(128 + stopped)


def _of_seeds(statuses: list[Status]) -> tuple[dict[str, Any], str]:
    result = {
        "steps": sum(one.steps for one in statuses),
        "seconds": sum(one.seconds for one in statuses),
        "champion": [f"{one.run}@{one.champion}" for one in statuses],
        "runs": [asdict(one) for one in statuses],
    }
    lines = [f"{one.run}  {_summary(one)}" for one in statuses]
    report = command_line("report", Path(statuses[0].run).parent)
    return result, "\n".join([*lines, "Next:", f"  {report}"])


def _summary(status: Status) -> str:
    parts = [f"{status.steps / max(status.seconds, 1e-9):,.0f} steps/s"]
    if latest := status.latest:
        figure = exploitability_text(latest["exploitability"], latest.get("interval"))
        parts.append(f"exploitability {figure}")
    if status.returns:
        parts.append(f"return {sampled(status.returns['return'], status.returns['interval'])}")
    return "  ".join(parts)


def _ending(status: Status, ray: str | None) -> str:
    run = Run.open(status.run)
    config, game = run.config(), run.origin.name
    code = [*named_code(config), *named_opponents(config)]
    flags = Loading(game=game if runs_user_code(game) else None, trust=tuple(code)).again()
    work = f"{status.steps:,} steps in {status.seconds:.1f} s"
    if status.progress < 1:
        resume = command_line("resume", status.run, *flags, *(["--ray", ray] if ray else []))
        return f"Stopped after {work}, and saved. Go on with:\n  {resume}"
    rival = (
        []
        if run.origin.traits.setting == "cooperative" or len(run.origin.traits.sides) == 1
        else ["random"]
    )
    commands = [
        command_line("exploit", status.run, *flags),
        command_line("standings", status.run),
        command_line("match", status.run, *rival, *flags),
        command_line("watch", status.run, *rival, *flags),
    ]
    return (
        f"Trained {work} ({config.learner}, {config.scheme}) and froze {status.players} players. "
        f"The champion is {status.champion}.\nNext:\n  " + "\n  ".join(commands)
    )
