"""From stored data back to a policy."""

import pkgutil
from collections.abc import Collection

import numpy as np

from envs.arrays import Array
from envs.errors import UserError
from envs.spec import GameSpec
from marl.networks.blueprint import Blueprint
from marl.policies.fixed import ScriptedPolicy, UniformPolicy
from marl.policies.joint import JointPolicy, JointView
from marl.policies.mixture import Mixture
from marl.policies.table import TablePolicy
from marl.policies.users import UsersPolicy
from marl.policy import Storable, Stored
from marl.state import expect, part, well_formed
from marl.user_code import require_trust

KINDS = {
    "linear": "marl.policies.linear:restored",
    "planner": "marl.policies.planner:restored",
    "search": "marl.policies.search:restored",
}
"""More kinds of policy, each with a function that takes the arguments of `restore`."""


def restore(stored: Stored, spec: GameSpec, trusted: Collection[str]) -> Storable:
    """Any code that the data names is imported only if it is among the `trusted`."""
    with well_formed("The stored player"):
        return _restored(stored, spec, trusted)


def _restored(stored: Stored, spec: GameSpec, trusted: Collection[str]) -> Storable:
    description, arrays = stored
    match description["kind"]:
        case "network":
            return _network(stored, spec, trusted)
        case "table":
            keys = arrays["keys"]
            expect(keys.dtype == np.uint64 and keys.ndim == 1, "a list of keys")
            expect(np.dtype(description["dtype"]).kind in "iuf", "views that are numbers")
            expect(isinstance(description["recalls"], bool), "recalls to be true or false")
            _check_weights(arrays["table"], len(keys), spec.mask_size)
            return TablePolicy.restored(stored)
        case "mixture":
            _check_weights(arrays["weights"], len(spec.agents), len(description["members"]))
            expect(arrays["weights"].any(axis=1).all(), "a member for each agent")
            members = [
                restore(Stored(member, part(arrays, str(index))), spec, trusted)
                for index, member in enumerate(description["members"])
            ]
            return Mixture(members, arrays["weights"])
        case "joint":
            controller = Stored(description["controller"], arrays)
            return JointPolicy(restore(controller, JointView(spec).spec, trusted), spec)
        case "random":
            return UniformPolicy()
        case "scripted":
            return ScriptedPolicy()
        case "user":
            require_trust(description["name"], trusted)
            return UsersPolicy.named(description["name"], spec)
        case kind if kind in KINDS:
            policy: Storable = pkgutil.resolve_name(KINDS[kind])(stored, spec, trusted)
            return policy
    raise UserError(f"A player of the kind '{description['kind']}' needs a newer marl-league.")


def _network(stored: Stored, spec: GameSpec, trusted: Collection[str]) -> Storable:
    from marl.networks.policy import NetworkPolicy  # Only networks need torch.
    from marl.networks.rebuilding import check_blueprint

    blueprint = Blueprint.from_data(stored.description["blueprint"])
    check_blueprint(blueprint, spec)
    for piece in (piece for path in blueprint.paths for piece in path.parts):
        if ":" in piece.encoder:
            require_trust(piece.encoder, trusted)
    return NetworkPolicy.restored(stored)


def _check_weights(weights: Array, *shape: int) -> None:
    expect(weights.shape == shape and weights.dtype.kind == "f", f"{shape} probabilities")
    expect(((weights >= 0) & (weights < np.inf)).all(), "probabilities that are not negative")
