"""A learner's first network: new, or a copy of the player that it starts from."""

from envs.errors import UnsupportedError
from envs.spec import GameSpec
from marl.learners.learner import Setup
from marl.networks.network import Network, load_weights, weights_of
from marl.networks.policy import NetworkPolicy
from marl.policies.joint import JointPolicy


def first_network(setup: Setup, spec: GameSpec | None = None) -> Network:
    """`spec` is the game as the network sees it, if that is not as it is played."""
    network = Network.for_game(spec or setup.game.spec, setup.network, setup.seed)
    init = setup.init.controller if isinstance(setup.init, JointPolicy) else setup.init
    if init is not None:
        if not isinstance(init, NetworkPolicy):
            raise UnsupportedError(
                "--init needs a player that is one network. To make one of any player, record its "
                "games with `league match --record`, and train --learner imitation on them."
            )
        ours, theirs = weights_of(network), weights_of(init.network)
        shapes = [{name: one.shape for name, one in each.items()} for each in (ours, theirs)]
        if shapes[0] != shapes[1] or init.network.blueprint.paths != network.blueprint.paths:
            raise UnsupportedError(
                "The --init player's network has another shape than this run's. Leave the network "
                "options out, and the run takes the player's."
            )
        load_weights(network, theirs)
    return network.on(setup.device)
