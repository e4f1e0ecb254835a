"""The settings of a training run: defaults, then a TOML file, then flags."""

import tomllib
import typing
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import tomli_w

from envs.errors import UserError, check_range, unknown
from envs.options import converted
from marl.learners import LEARNERS, learner_class
from marl.settings import NetworkSettings, ranged

T = TypeVar("T")

DEFAULT_SECONDS = 60.0
MAX_STAGES = 100


@dataclass(frozen=True)
class Stage:
    """A part of a curriculum."""

    options: Mapping[str, Any] = field(default_factory=dict)
    """Game options that replace the run's own."""
    against: tuple[str, ...] = ()
    """The only opponents; by default those of the run's scheme."""
    until: float | None = ranged(None, -1e18, 1e18)
    """Advance once the mean return per agent is shown to be at least this."""
    at_most: float | None = ranged(None, 1e-6, 1.0)
    """Its share of the budget; by default, the stages and the run's own game share evenly."""


@dataclass(frozen=True)
class TrainConfig:
    seconds: float | None = ranged(None, 0.001, 1e9)
    """Train for this long, freezing and league matches included. The default budget is 60 s."""
    steps: int | None = ranged(None, 1, 10**15)
    """Train for this many env steps instead."""
    seed: int = ranged(0, 0, 2**63 - 1)
    """Seeds the network, the envs and the matchmaking."""
    learner: str = "auto"
    """One of LEARNERS, or auto to choose by the game's traits."""
    scheme: str = "auto"
    """Who is played: self_play, fictitious, pfsp, alphastar, psro, best_response or auto."""
    against: tuple[str, ...] = ()
    """A fixed opponent; repeatable. With no scheme named, the run is a pure best response."""
    init: str | None = None
    """A player whose network the learner starts from."""
    freezes: int = ranged(20, 1, 2000)
    """How many times the main learner is frozen, evenly over the budget."""
    workers: int | None = ranged(None, 0, 1024)
    """Processes for envs written in Python; by default as many as help."""
    device: str = "cpu"
    """The torch device that learns."""
    tensorboard: bool = False
    """Also write the metrics to RUN/tensorboard."""
    curriculum: tuple[Stage, ...] = ()
    """What the main learner plays before the run's own game and scheme."""
    network: NetworkSettings = field(default_factory=NetworkSettings)
    tuning: Mapping[str, Any] = field(default_factory=dict)
    """Each learner's settings by its name, for those that have been given any."""

    @property
    def opponents(self) -> list[str]:
        """The fixed ones, and those of the curriculum."""
        return [*self.against, *(name for stage in self.curriculum for name in stage.against)]

    def settings_of(self, learner: str) -> Any:
        return self.tuning.get(learner) or learner_class(learner).Settings()


def overridden(config: TrainConfig, changes: Mapping[str, Any]) -> TrainConfig:
    """Return `config` with checked changes. A budget in one unit replaces one in the other."""
    budget = [unit for unit in ("seconds", "steps") if changes.get(unit) is not None]
    if len(budget) > 1:
        raise UserError("Give the budget in seconds or in steps, not both.")
    kept = {key: value for key, value in changes.items() if key not in ("seconds", "steps")}
    if budget:
        kept |= {"seconds": None, "steps": None, budget[0]: changes[budget[0]]}
    tuning = dict(config.tuning)
    for written in [key for key in kept if key.replace("-", "_") in LEARNERS]:
        name = written.replace("-", "_")
        tuning[name] = _changed_table(config.settings_of(name), kept.pop(written), name)
    return replace(_changed(config, kept, ""), tuning=tuning)


def options_of(config: TrainConfig) -> dict[str, Any]:
    """Return a config under the keys that users write, where each learner has a table."""
    general = {key: value for key, value in vars(config).items() if key != "tuning"}
    return {**general, **config.tuning}


def given_config(config: TrainConfig | str | Path | None) -> TrainConfig:
    if isinstance(config, str | Path):
        return read_config(Path(config))
    return overridden(TrainConfig(), options_of(config or TrainConfig()))


def read_config(path: Path) -> TrainConfig:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        table.pop("game", None)  # A run's own config names it, for the reader.
        return overridden(TrainConfig(), table)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, UserError) as error:
        raise UserError(f"{path}: {error}") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def config_text(config: TrainConfig, game: str) -> str:
    table = asdict(config, dict_factory=lambda items: {k: v for k, v in items if v is not None})
    tuning = table.pop("tuning")
    if not config.curriculum:
        del table["curriculum"]
    return tomli_w.dumps({"game": game} | table | tuning)


def _changed_table(settings: T, value: Any, name: str) -> T:
    table = vars(value) if isinstance(value, type(settings)) else value
    if not isinstance(table, Mapping):
        raise UserError(f"{name} must be a table of options, not {value!r}.")
    return _changed(settings, table, f"{name}.")


def _changed(settings: T, changes: Mapping[str, Any], prefix: str) -> T:
    given: Any = settings
    declared, hints = (
        {item.name: item for item in fields(given)},
        typing.get_type_hints(type(given)),
    )
    checked: dict[str, Any] = {}
    for written, value in changes.items():
        key = written.replace("-", "_")
        name = prefix + key
        if key not in declared or name == "tuning":
            raise unknown("option", name, _known_options(type(given), prefix))
        if key in checked:
            raise UserError(f"{name} is given twice.")
        if is_dataclass(hints[key]):
            checked[key] = _changed_table(getattr(given, key), value, name)
        elif name == "curriculum":
            checked[key] = _stages(value)
        elif typing.get_origin(hints[key]) is Mapping:
            if not isinstance(value, Mapping):
                raise UserError(f"{name} must be a table of options, not {value!r}.")
            checked[key] = dict(value)
        elif typing.get_origin(hints[key]) is tuple:
            items = value if isinstance(value, list | tuple) else [value]
            checked[key] = tuple(converted(name, _text(item), str) for item in items)
        else:
            checked[key] = converted(name, value, hints[key])
            if checked[key] is not None and "range" in declared[key].metadata:
                check_range(name, checked[key], *declared[key].metadata["range"])
    result: T = replace(given, **checked)
    return result


def _stages(value: Any) -> tuple[Stage, ...]:
    if not isinstance(value, list | tuple) or len(value) > MAX_STAGES:
        raise UserError(
            f"curriculum must be a list of [[curriculum]] tables, {MAX_STAGES} at most."
        )
    stages = tuple(_changed_table(Stage(), one, "curriculum") for one in value)
    if not all(stage.options or stage.against for stage in stages):
        raise UserError("Each stage of the curriculum needs game options or opponents (against).")
    if sum(stage.at_most or 1 / (len(stages) + 1) for stage in stages) >= 1:
        raise UserError("The curriculum's at_most shares leave no time for the run's own game.")
    return stages


def _text(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


def _known_options(settings: type, prefix: str) -> list[str]:
    """Return a table's options and, in case it is the wrong table, those most often meant."""
    names = _option_names(settings, prefix) + _option_names(TrainConfig, "")
    for learner in "ppo", "regret":
        names += _option_names(learner_class(learner).Settings, f"{learner}.")
    return [name for name in dict.fromkeys([*names, *LEARNERS]) if name != "tuning"]


def _option_names(settings: Any, prefix: str) -> list[str]:
    names = []
    for name, hint in typing.get_type_hints(settings).items():
        names += [prefix + name, *(_option_names(hint, f"{name}.") if is_dataclass(hint) else ())]
    return names
