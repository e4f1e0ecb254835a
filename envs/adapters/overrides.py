"""The options by which a user corrects what was inferred. They travel in the game's name."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from envs.errors import UserError, unknown
from envs.options import converted
from envs.spec import Agent, GameSpec, Setting

RESERVED = "setting", "win_or_lose", "roles", "teams", "max_agents"
PREFIX = "league_"


def split_overrides(
    options: Mapping[str, Any], parameters: Collection[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the game's own options, and the overrides.

    A reserved name is the game's if it has such a parameter. With the prefix, it is always ours.
    """
    own, overrides = {}, {}
    for key, value in options.items():
        if key.removeprefix(PREFIX) in RESERVED and key not in parameters:
            overrides[key.removeprefix(PREFIX)] = value
        else:
            own[key] = value
    return own, overrides


def overridden(spec: GameSpec, overrides: Mapping[str, Any]) -> GameSpec:
    if "max_agents" in overrides:
        raise UserError("max_agents is only for a PettingZoo env without possible_agents.")
    agents = spec.agents
    setting = converted("setting", overrides.get("setting", spec.setting), Setting)
    if "roles" in overrides:
        roles = _labels("roles", overrides["roles"], spec.agents)
        agents = tuple(replace(agent, role=roles.get(agent.name, agent.role)) for agent in agents)
        _check_roles(agents)
    if "teams" in overrides:
        teams = _labels("teams", overrides["teams"], (*spec.agents, *agents))
        agents = tuple(replace(agent, team=teams.get(agent.name)) for agent in agents)
        if clash := set(teams.values()) & {agent.name for agent in agents if not agent.team}:
            raise UserError(f"The team '{min(clash)}' has the name of an agent that is not in it.")
    elif spec.teams_inferred and setting == "cooperative":
        agents = tuple(replace(agent, team=None) for agent in agents)
    sides = {agent.team or agent.name for agent in agents}
    if "teams" in overrides and "setting" not in overrides and spec.inferred:
        rivalry = "competitive" if setting == "cooperative" else setting
        setting = "cooperative" if len(sides) == 1 else rivalry
    results = overrides.get("win_or_lose", spec.win_or_lose and setting == "adversarial")
    return replace(
        spec,
        agents=agents,
        setting=setting,
        win_or_lose=converted("win_or_lose", results, bool),
        inferred=spec.inferred and not overrides.keys() >= {"setting", "roles", "teams"},
        teams_inferred=spec.teams_inferred and "teams" not in overrides,
    )


def _labels(option: str, given: Any, agents: Collection[Agent]) -> dict[str, str]:
    """Read {label: [members]} or {member: label}. A member is an agent, or all of a role."""
    if not isinstance(given, Mapping):
        raise UserError(
            f"{option} must map names to lists of agents, as in {option}={{red:[a,b],blue:[c]}}."
        )
    known = [agent.name for agent in agents] + [agent.role for agent in agents]
    labels: dict[str, str] = {}
    for key, value in given.items():
        label, members = (key, value) if isinstance(value, list | tuple) else (value, [key])
        if not isinstance(label, str | int) or label == "":
            raise UserError(f"{label!r} cannot be a name in {option}.")
        for member in map(str, members):
            named = [agent.name for agent in agents if agent.name == member]
            named = named or [agent.name for agent in agents if agent.role == member]
            if not named:
                raise unknown("agent", member, known)
            for name in named:
                if labels.setdefault(name, str(label)) != str(label):
                    raise UserError(f"{name} is in two {option}: {labels[name]} and {label}.")
    return labels


def _check_roles(agents: tuple[Agent, ...]) -> None:
    firsts: dict[str, Agent] = {}
    for agent in agents:
        first = firsts.setdefault(agent.role, agent)
        spaces = agent.observation_space, agent.action_space
        if spaces != (first.observation_space, first.action_space):
            raise UserError(
                f"{first.name} and {agent.name} cannot share the role '{agent.role}': "
                "their spaces differ."
            )
