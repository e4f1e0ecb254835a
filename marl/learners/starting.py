"""A learner's first network: new, or a copy of the player that it starts from."""

from dataclasses import replace

from envs.errors import UnsupportedError
from envs.spec import GameSpec
from marl.learners.learner import Setup
from marl.networks.blueprint import Blueprint
from marl.networks.network import Network, load_weights, weights_of
from marl.networks.policy import NetworkPolicy
from marl.policies.joint import JointPolicy
from marl.settings import NetworkSettings


def fits(blueprint: Blueprint, spec: GameSpec, settings: NetworkSettings) -> bool:
    """Whether a network of this blueprint is one that these settings would make for this game."""
    ours = Blueprint.for_game(spec, settings)
    same = replace(blueprint.settings, normalise=settings.normalise) == settings
    layouts = [(one.paths, *one.agent_paths, *one.agent_roles) for one in (ours, blueprint)]
    return same and layouts[0] == layouts[1]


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
        if not fits(init.network.blueprint, spec or setup.game.spec, setup.network):
            raise UnsupportedError(
                "The --init player's network has another shape than this run's. Leave the network "
                "options out, and the run takes the player's."
            )
        load_weights(network, weights_of(init.network))
    return network.on(setup.device)
