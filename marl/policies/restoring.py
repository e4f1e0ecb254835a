"""From stored data back to a policy."""

import pkgutil
from collections.abc import Collection

from envs.errors import UserError
from envs.spec import GameSpec
from marl.policies.fixed import ScriptedPolicy, UniformPolicy
from marl.policies.joint import JointPolicy
from marl.policies.mixture import Mixture
from marl.policies.table import TablePolicy
from marl.policies.users import UsersPolicy
from marl.policy import Storable, Stored
from marl.state import part
from marl.user_code import require_trust

KINDS = {
    "linear": "marl.policies.linear:restored",
    "planner": "marl.policies.planner:restored",
    "search": "marl.policies.search:restored",
}
"""More kinds of policy, each with a function that takes the arguments of `restore`."""


def restore(stored: Stored, spec: GameSpec, trusted: Collection[str]) -> Storable:
    """Any code that the data names is imported only if it is among the `trusted`."""
    description, arrays = stored
    match description["kind"]:
        case "network":
            from marl.networks.policy import NetworkPolicy  # Only networks need torch.

            for path in description["blueprint"]["paths"]:
                for encoder in (piece["encoder"] for piece in path["parts"]):
                    if ":" in encoder:
                        require_trust(encoder, trusted)
            return NetworkPolicy.restored(stored)
        case "table":
            return TablePolicy.restored(stored)
        case "mixture":
            members = [
                restore(Stored(member, part(arrays, str(index))), spec, trusted)
                for index, member in enumerate(description["members"])
            ]
            return Mixture(members, arrays["weights"])
        case "joint":
            return JointPolicy(
                restore(Stored(description["controller"], arrays), spec, trusted), spec
            )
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
