"""Wording what went wrong inside an environment, so that its author can find it."""

import traceback

from envs.errors import GameError, UserError

_EXTRAS = {
    "mpe2": "mpe",
    "pyspiel": "openspiel",
    "open_spiel": "openspiel",
    **dict.fromkeys(["Box2D", "chess", "pymunk", "rlcard", "shimmy"], "pettingzoo"),
}


class BrokenContractError(Exception):
    """An environment returned something that its own spaces or its library's API forbid."""


def play_failure(game: str, seed: int, step: int, error: Exception) -> GameError:
    """Return the error for a failure in an episode, whose reset is step 0."""
    return GameError(
        f"{game} failed at step {step} of the episode with seed {seed}: {_described(error)}"
    )


def loading_failure(game: str, error: Exception) -> UserError:
    """Return the error for a game that cannot be imported or made."""
    if isinstance(error, UserError):
        return error
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ModuleNotFoundError) and cause.name:
            missing = f"{game} needs the package '{cause.name}', which is not installed."
            if extra := _EXTRAS.get(cause.name.partition(".")[0]):
                missing += f' In the marl-league folder, run: pip install ".[{extra}]"'
            return UserError(missing)
        cause = cause.__cause__ or cause.__context__
    return UserError(f"Cannot load {game}: {_described(error)}")


def _described(error: Exception) -> str:
    if isinstance(error, BrokenContractError):
        return f"{error}."
    frames = traceback.extract_tb(error.__traceback__)
    named = frames and not isinstance(error, SyntaxError)  # That one names its own line.
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if named else ""
    return f"{type(error).__name__}: {error}{place}"
