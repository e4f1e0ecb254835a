"""A policy in the form in which it travels to a worker: as plain data, where it has that form."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from envs.arrays import Floats
from envs.cluster.executor import Executor
from envs.spec import GameSpec
from marl.policies.mixture import Mixture
from marl.policies.restoring import restore
from marl.policies.users import UsersPolicy
from marl.policy import Policy, Storable, Stored

Sent = Callable[[], Policy]
"""Small, and gives a copy of the policy in any worker."""


def sent(policy: Policy, spec: GameSpec, executor: Executor) -> Sent:
    if isinstance(policy, Mixture):
        members = [sent(member, spec, executor) for member in policy.members]
        return partial(_mixture, members, policy.weights)
    if isinstance(policy, UsersPolicy) or not isinstance(policy, Storable):
        return executor.share(policy)  # A function may have no name to be restored by.
    return partial(_fetched, executor.share((policy.stored(), spec)))


def received(stored: Stored, spec: GameSpec) -> Storable:
    """The sender already runs any code that the policy names, so that code is trusted."""
    return restore(stored, spec, list(_names_in(stored.description)))


def _mixture(members: Sequence[Sent], weights: Floats) -> Policy:
    return Mixture([member() for member in members], weights)


def _fetched(fetch: Callable[[], tuple[Stored, GameSpec]]) -> Policy:
    return received(*fetch())


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and ":" in value:
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _names_in(item)
