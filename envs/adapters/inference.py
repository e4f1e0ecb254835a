"""Guessing a game's setting, roles and teams from its agents' names, spaces and rewards."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from envs.adapters.driver import AgentId
from envs.adapters.probe import Episode
from envs.arrays import Bools, Floats
from envs.spec import Agent, GameSpec, Setting

# Rewards that move together this closely are a common reward, plus a little of one's own.
ALLIED_CORRELATION = 0.6


def inferred_spec(
    roster: Mapping[AgentId, Agent], episodes: Sequence[Episode], turn_based: bool
) -> GameSpec:
    ids, agents = list(roster), list(roster.values())
    played = [episode for episode in episodes if episode.rewards]
    paid = [np.array([[step.get(i, 0.0) for i in ids] for step in e.rewards]) for e in played]
    steps = np.concatenate([np.zeros((0, len(ids))), *paid])
    ended = [rewards for rewards, episode in zip(paid, played, strict=True) if episode.finished]
    returns = np.array([rewards.sum(axis=0) for rewards in ended or paid]).reshape(-1, len(ids))

    stems = [_stem(agent.name) for agent in agents]
    allied = _allies(steps) | _equal_columns(returns)
    sides = _groups(len(ids), lambda a, b: bool(allied[a, b]))
    # Agents that are named alike are a team, unless all are, or the rewards have spoken.
    if len(sides) > 1 and len(set(stems)) > 1:
        sides = _groups(len(ids), lambda a, b: bool(allied[a, b]) or stems[a] == stems[b])
    setting = _setting(sides, steps, returns, turn_based)
    teams = _team_names(sides, stems, len(ids))

    def interchangeable(a: int, b: int) -> bool:
        first, second = agents[a], agents[b]
        rivals = teams[a] != teams[b] or (teams[a] is None and setting == "adversarial")
        return (
            not (turn_based or rivals)
            and stems[a] == stems[b]
            and first.observation_space == second.observation_space
            and first.action_space == second.action_space
        )

    kinds = [
        group
        for alike in _groups(len(ids), interchangeable)
        for group in _told_apart(alike, ids, played)
    ]
    roles = _role_names(kinds, agents, stems)
    return GameSpec(
        agents=tuple(
            replace(agent, role=role, team=team)
            for agent, role, team in zip(agents, roles, teams, strict=True)
        ),
        setting=setting,
        turn_based=turn_based,
        win_or_lose=setting == "adversarial" and _only_results(ended),
        inferred=True,
        teams_inferred=True,
    )


def _stem(name: str) -> str:
    return re.sub(r"[\W_]*\d+\W*$", "", name) or "agent"


def _groups(count: int, linked: Callable[[int, int], bool]) -> list[list[int]]:
    """Return the connected components of a relation, each in order."""
    labels = list(range(count))
    for a, b in combinations(range(count), 2):
        if labels[a] != labels[b] and linked(a, b):
            low, high = sorted((labels[a], labels[b]))
            labels = [low if label == high else label for label in labels]
    return [[i for i in range(count) if labels[i] == label] for label in sorted(set(labels))]


def _equal_columns(values: Floats) -> Bools:
    """Return (A, A), true for agents that were paid, and always paid the same."""
    same = np.array([np.isclose(values, column[:, None]).all(axis=0) for column in values.T])
    return np.asarray(same & values.any(axis=0))


def _allies(steps: Floats) -> Bools:
    centred = steps - steps.sum(axis=0) / max(len(steps), 1)
    lengths = np.linalg.norm(centred, axis=0)
    varied = lengths > 1e-6
    together = centred.T @ centred > ALLIED_CORRELATION * np.outer(lengths, lengths)
    return np.asarray(together & np.outer(varied, varied))


def _setting(sides: list[list[int]], steps: Floats, returns: Floats, turn_based: bool) -> Setting:
    if len(sides) == 1:
        return "cooperative"
    if not steps.any():  # Random play never scored, as in chess.
        return "adversarial" if turn_based and len(sides) == 2 else "competitive"
    by_side = np.stack([returns[:, side].mean(axis=1) for side in sides], axis=1)
    scale = np.abs(returns).max()
    for totals in returns.sum(axis=1), by_side.sum(axis=1):
        zero = np.abs(totals).max() <= 1e-6 * scale
        constant = np.ptp(totals) <= 1e-6 * scale and len(totals) > 4
        if scale and (zero or (constant and np.ptp(returns, axis=0).any())):
            return "adversarial"
    return "competitive"


def _only_results(ended: Sequence[Floats]) -> bool:
    """Whether nothing is paid before the end, and every win is worth the same."""
    margins = {round(float(np.ptp(rewards[-1])), 6) for rewards in ended} - {0.0}
    return len(margins) <= 1 and not any(rewards[:-1].any() for rewards in ended)


def _team_names(sides: list[list[int]], stems: list[str], count: int) -> list[str | None]:
    teams: list[str | None] = [None] * count
    if len(sides) in (1, count):
        return teams
    names = [Counter(stems[agent] for agent in side).most_common(1)[0][0] for side in sides]
    if len(set(names)) < len(names):
        names = [f"team_{number}" for number in range(len(sides))]
    for side, name in zip(sides, names, strict=True):
        for agent in side:
            teams[agent] = name
    return teams


def _told_apart(alike: list[int], ids: list[AgentId], played: Sequence[Episode]) -> list[list[int]]:
    """Agents that always begin with the same view could never act differently in one role."""
    starts = [tuple(e.first_views.get(ids[agent], agent) for e in played) for agent in alike]
    return [alike] if len(set(starts)) == len(starts) else [[agent] for agent in alike]


def _role_names(kinds: list[list[int]], agents: list[Agent], stems: list[str]) -> list[str]:
    """A role is named after its stem, or after its first agent if the stem is shared."""
    uses = Counter(stems[kind[0]] for kind in kinds)
    first = {agent: kind[0] for kind in kinds for agent in kind}
    return [
        stems[agent] if uses[stems[agent]] == 1 else agents[first[agent]].name
        for agent in range(len(agents))
    ]
