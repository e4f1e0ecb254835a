"""Lines of metrics as TensorBoard scalars, under the names that Stable-Baselines3 gives them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from envs.errors import UserError
from league.schemes.scheme import MAIN
from league.store.files import inside

FOLDER = "tensorboard"
TAGS = {
    "return": "rollout/ep_rew_mean",
    "episode_steps": "rollout/ep_len_mean",
    "exploration": "rollout/exploration_rate",
    "seconds": "time/time_elapsed",
}


def require_tensorboard() -> None:
    try:
        import tensorboard  # noqa: F401
    except ImportError:
        raise UserError(
            "--tensorboard needs an extra. In the marl-league folder, run: "
            'pip install ".[tensorboard]"'
        ) from None


class Board:
    def __init__(self, run: Path, first_step: int) -> None:
        """Events past `first_step` are of work that was lost, and TensorBoard hides them."""
        from torch.utils.tensorboard import SummaryWriter

        self._writer = SummaryWriter(inside(run, FOLDER), purge_step=first_step + 1, flush_secs=5)

    def write(self, line: Mapping[str, Any]) -> None:
        entrant = line.get("entrant", MAIN)
        for tag, value in _scalars(line).items():
            prefix = "" if entrant == MAIN else f"{entrant}/"
            self._writer.add_scalar(prefix + tag, value, line["steps"])

    def close(self) -> None:
        self._writer.close()


def _scalars(line: Mapping[str, Any]) -> dict[str, float]:
    if "exploitability" in line:
        if line["exact"]:
            return {"eval/exploitability_exact": line["exploitability"]}
        return {"eval/exploitability_at_least": max(0, line["interval"][0])}
    if "entrant" not in line:
        return {}
    figures = {name: one for name, one in line.items() if isinstance(one, int | float)}
    figures["time/fps"] = figures.pop("steps") / max(line["seconds"], 1e-3)
    if "entropy" in figures:
        figures["entropy_loss"] = -figures.pop("entropy")
    if "interval" in line:
        figures["rollout/ep_rew_mean_margin"] = line["interval"][1] - line["return"]
    return {
        name if "/" in name else TAGS.get(name, f"train/{name}"): one
        for name, one in figures.items()
    }
