"""Lower bounds on exploitability, from the best of some candidate responses."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from envs.spec import GameSpec
from league.evaluation.arena import Arena, facing, shares_of
from league.evaluation.estimates import Estimate
from marl.opponents import side_members
from marl.policies.mixture import Mixture
from marl.policy import Policy

CHOOSING = 0.3
MOST_TO_CHOOSE, MOST_TO_SCORE = 300_000, 5_000_000


def deviators(spec: GameSpec) -> dict[str, tuple[int, ...]]:
    """Who may change strategy: a whole team where two are declared, else one agent."""
    teams = {agent.team for agent in spec.agents}
    if len(teams) == 2 and None not in teams and not spec.teams_inferred:
        return spec.sides
    return {name: (at,) for at, name in enumerate(spec.agent_names)}


class Bound(NamedTuple):
    returns: list[Estimate]
    """The player's own return in each deviator's seat."""
    gains: list[Estimate]
    nash_conv: Estimate
    responders: list[str | None]
    """The candidate picked for each deviator; None where none beat the player's own return."""
    exploiter: Mixture
    """The best candidate in each seat."""
    trials: dict[str, list[Estimate]]
    """Each candidate's return in each seat, on the episodes that chose among them."""
    episodes: int


def bound(
    arena: Arena,
    player: Policy,
    candidates: Mapping[str, Policy],
    clock: Callable[[], float],
    deadline: float,
    rng: np.random.Generator,
) -> Bound:
    """Pick on some episodes and score on new ones, since the score that wins a pick is biased."""
    spec = arena.game.spec
    sides, agents = list(deviators(spec).values()), len(spec.agents)
    shares, own_lineup = shares_of(sides), [player] * agents

    lineups = [facing(one, side, player, agents) for one in candidates.values() for side in sides]
    halfway = clock() + CHOOSING * (deadline - clock())
    own, *tallies = arena.play_until([own_lineup, *lineups], clock, halfway, rng, MOST_TO_CHOOSE)
    trials = {
        name: [tallies[at * len(sides) + side].estimate(shares[side]) for side in range(len(sides))]
        for at, name in enumerate(candidates)
    }
    best = [_best(trials, side) for side in range(len(sides))]
    moving = [at for at, name in enumerate(best) if trials[name][at].mean > shares[at] @ own.means]

    lineups = [facing(candidates[best[at]], sides[at], player, agents) for at in moving]
    own, *tallies = arena.play_until([own_lineup, *lineups], clock, deadline, rng, MOST_TO_SCORE)
    returns = [own.estimate(weights) for weights in shares]
    earned = {at: tally.estimate(shares[at]) for at, tally in zip(moving, tallies, strict=True)}
    # Summed before it is estimated, the player's own part has no noise in a zero-sum game.
    nash_conv = sum(earned.values(), Estimate()) - own.estimate(shares[moving].sum(axis=0))
    picks = np.array([[name == pick for name in candidates] for pick in best], np.float64)
    return Bound(
        returns=returns,
        gains=[
            earned[at] - returns[at] if at in earned else Estimate() for at in range(len(sides))
        ],
        nash_conv=nash_conv,
        responders=[name if at in earned else None for at, name in enumerate(best)],
        exploiter=Mixture(list(candidates.values()), side_members(sides).T @ picks),
        trials=trials,
        episodes=own.episodes * (1 + len(moving)),
    )


def _best(trials: Mapping[str, Sequence[Estimate]], side: int) -> str:
    return max(trials, key=lambda name: trials[name][side].mean)
