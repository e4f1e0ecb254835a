"""A player's return, estimated from games that others played, by importance sampling.

With W the product of π(a | s) / μ(a | s) over the decisions of the seats that the player takes, and
G their return, the plain estimate is the mean of W G, and the clipped one that of min(W, c) G.
"""

import math
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from envs.arrays import Bools, Floats, Ints
from envs.errors import UnsupportedError, UserError, check_range
from envs.loading import GameSource, runs_user_code
from league.evaluation.estimates import Estimate, Interval
from league.evaluation.lineups import agents_called
from league.players import Player, PlayerSource, load_player
from marl.likelihood import likelihood, replayed
from marl.policies.blend import foreseeable
from marl.recordings import Recording, load_recording, load_recordings

UNCOVERED = 1e-3
"""The share of the player's episodes that may be of a kind that the recording lacks."""
FEWEST_EFFECTIVE = 30
STANDARD_ERRORS = 4
LOG_ZERO = -700.0


@dataclass(frozen=True)
class Figures:
    """Mean returns per agent and episode. Intervals are 95%."""

    plain: float
    plain_interval: Interval
    clipped: float
    clipped_interval: Interval
    """Widened by the most that the weight lost to clipping could have earned or cost."""
    episodes: int
    effective_episodes: float
    """(Σ W)² / Σ W²: about how many of the player's own episodes would tell as much."""


@dataclass(frozen=True)
class OffPolicy(Figures):
    """The mean over the seats, whose least `effective_episodes` is the one given."""

    game: str
    player: str
    clip: float
    by_seat: dict[str, Figures]


class _Weighed(NamedTuple):
    """The episodes in which the player takes some seats."""

    episodes: Ints
    weights: Floats
    returns: Floats
    agents: int


def estimate(
    player: PlayerSource,
    *recordings: str | Path,
    game: GameSource | None = None,
    seats: Sequence[str] = (),
    replace: str | None = None,
    clip: float | None = None,
    trust: Collection[str] = (),
) -> OffPolicy:
    """Estimate what `player` would earn in each side in turn, while the others play as recorded.

    `seats` names agents, roles or teams that it takes all at once instead. With `replace`, it
    takes seats only where that recorded player held them. `clip` is the greatest weight of an
    episode in the clipped estimate; by default the square root of their number.
    """
    if not recordings:
        raise UserError("Name at least one recording. Make one with `league match --record`.")
    if clip is not None:
        check_range("clip", clip, 1, 10**12)
    loaded = load_player(player, game or _game_of(player, recordings[0]), trust=trust)
    spec, seats = loaded.game.spec, [seats] if isinstance(seats, str) else seats
    games = load_recordings(recordings, spec)
    together = sorted({agent for name in seats for agent in agents_called(spec, name)})
    sides = {"+".join(seats): together} if seats else {k: [*v] for k, v in spec.sides.items()}
    held = games.seats_of(games.players if replace is None else [replace])
    weighed = {
        name: _weigh(loaded, games, name, agents, episodes)
        for name, agents in sides.items()
        if len(episodes := np.flatnonzero(held[:, agents].all(axis=1) & games.finished))
    }
    if not weighed:
        whose = f" in which {replace} held {' or '.join(sides)}" if replace else ""
        raise UserError(f"The recordings have no finished episode{whose}.")
    clip = clip or math.sqrt(min(len(one.episodes) for one in weighed.values()))
    return OffPolicy(
        **vars(_figures(list(weighed.values()), clip)),
        game=spec.name,
        player=loaded.name,
        clip=clip,
        by_seat={name: _figures([one], clip) for name, one in weighed.items()},
    )


def _game_of(player: PlayerSource, recording: str | Path) -> GameSource:
    if isinstance(player, Player):
        return player.game
    name: str = load_recording(recording).game["name"]
    if runs_user_code(name):
        raise UserError(
            f"{recording} holds games of {name}, and code that a file names is run only if you "
            f"name it too. If you trust it, add: --game {shlex.quote(name)}"
        )
    return name


def _weigh(
    player: Player, games: Recording, side: str, agents: list[int], episodes: Ints
) -> _Weighed:
    if len(episodes) < 2:
        raise UserError(f"An interval needs at least two finished episodes as {side}.")
    taken = np.isin(games.episodes, episodes) & np.isin(games.agents, agents)
    if (silent := taken & np.isnan(games.log_probabilities)).any():
        raise UnsupportedError(
            f"The recording lacks the probabilities of {games.players[games.played_by[silent][0]]}"
            f"'s actions as {side}, which importance sampling needs. Take the seats of a player "
            "that states them, with --replace PLAYER or --seat SEAT."
        )
    ratios, outside = _log_ratios(player, games, taken)
    numbers = np.searchsorted(episodes, games.episodes[taken])
    weights = np.exp(np.bincount(numbers, ratios, len(episodes)))
    before = np.cumsum(ratios) - ratios
    reached = np.exp(before - before[np.searchsorted(numbers, numbers)])
    _check_coverage(f"{player.name} as {side}", weights, float(reached @ outside) / len(episodes))
    return _Weighed(episodes, weights, games.returns[episodes][:, agents].mean(axis=1), len(agents))


def _log_ratios(player: Player, games: Recording, taken: Bools) -> tuple[Floats, Floats]:
    """For each row taken: log π/μ, and π's probability of the actions that μ rules out."""
    logs, outside = np.zeros((2, len(taken)))
    try:
        policy = foreseeable(player.policy)
        for rows, decisions in replayed(policy, games, np.flatnonzero(taken & games.firsts)):
            logs[rows], table = likelihood(policy, decisions, games.actions[rows])
            if table is not None:
                outside[rows] = (table * ~games.support[rows]).sum(axis=1)
    except UnsupportedError as error:
        raise UnsupportedError(f"{player.name} cannot be estimated. {error}") from None
    return np.maximum(logs[taken] - games.log_probabilities[taken], LOG_ZERO), outside[taken]


def _check_coverage(who: str, weights: Floats, uncovered: float) -> None:
    """Weights average 1 where the recording covers the player, and less by what it misses."""
    count, advice = len(weights), "or record a player that is more like it."
    if uncovered > UNCOVERED:
        raise UnsupportedError(
            f"The recording does not cover {who}: in about {min(uncovered, 1):.1%} of episodes it "
            "would take an action that the recorded player never does. Record a player that "
            "tries every action, such as `random`."
        )
    if (effective := _effective(weights)) < min(FEWEST_EFFECTIVE, count / 2):
        raise UnsupportedError(
            f"The recording barely covers {who}: its {count:,} episodes are worth "
            f"{effective:.1f} of the player's own. Record more episodes, {advice}"
        )
    if weights.mean() + STANDARD_ERRORS * weights.std(ddof=1) / math.sqrt(count) < 1 - UNCOVERED:
        raise UnsupportedError(
            f"The recording does not cover {who}: nothing in it is like about "
            f"{1 - weights.mean():.1%} of the player's episodes. Record more episodes, {advice}"
        )


def _effective(weights: Floats) -> float:
    # Scaled first, since the weights of long episodes can be too small to square.
    scaled = weights / max(weights.max(), math.exp(LOG_ZERO / 2))
    return float(scaled.sum() ** 2 / max(scaled @ scaled, 1))


def _figures(sides: list[_Weighed], clip: float) -> Figures:
    shares = np.array([one.agents for one in sides]) / sum(one.agents for one in sides)
    episodes = np.flatnonzero(np.bincount(np.concatenate([one.episodes for one in sides])))

    def mean(limit: float) -> Estimate:
        """Sides share episodes, so their errors are added up episode by episode."""
        total, errors = 0.0, np.zeros(len(episodes))
        for share, one in zip(shares.tolist(), sides, strict=True):
            values = np.minimum(one.weights, limit) * one.returns
            total += share * float(values.mean())
            scale = share * len(episodes) / len(values)
            errors[np.searchsorted(episodes, one.episodes)] += scale * (values - values.mean())
        return Estimate.of(total, float(errors.var(ddof=1)), len(episodes))

    plain, clipped = mean(math.inf), mean(clip)
    lost = shares * [max(1, w.mean()) - np.minimum(w, clip).mean() for _, w, *_ in sides]
    low = clipped.interval[0] + float(lost @ [min(0, one.returns.min()) for one in sides])
    high = clipped.interval[1] + float(lost @ [max(0, one.returns.max()) for one in sides])
    effective = min(_effective(one.weights) for one in sides)
    return Figures(plain.mean, plain.interval, clipped.mean, (low, high), len(episodes), effective)
