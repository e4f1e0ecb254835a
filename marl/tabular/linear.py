"""Semi-gradient methods, whose values are linear in features: v(s) = w · x(s).

The gradient is taken through the estimate alone, as if the target did not depend on w.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.errors import UnsupportedError, UserError, check_range
from envs.game import Game
from envs.jit import inline, kernel
from envs.loading import GameSource, load_game
from envs.spec import GameSpec
from marl.errors import DivergedError
from marl.experience import Choice, Experience
from marl.learners.learner import Report, Setup
from marl.policies.linear import LinearPolicy
from marl.policy import Decisions, Policy, Stochastic
from marl.returns import ENDED
from marl.settings import NetworkSettings, filled, ranged
from marl.state import State, nested, part
from marl.tabular.features import MAX_ORDER, Basis, Features
from marl.tabular.play import Play, Transitions, choice_of, transitions
from marl.tabular.prediction import watch
from marl.tabular.schedules import ControlSettings, cooled, resolved_control
from marl.tabular.table import basic_needs, has_real_numbers, unmet

LARGEST_WEIGHT = 1e30


@inline
def _dot(weights: Floats, features: Floats) -> float:
    total = 0.0
    for at in range(len(weights)):
        total += weights[at] * features[at]
    return total


@kernel
def _td_zero(
    steps: Transitions,
    features: Floats,
    roles: Ints,
    weights: Floats,
    step_sizes: Floats,
    discount: float,
) -> None:
    """w ← w + α c [R + γ w · x(S') − w · x(S)] x(S), given α c for each step."""
    for at, state in enumerate(steps.states):
        own, after = weights[roles[steps.agents[at]]], steps.next_states[at]
        ahead = 0.0 if after == ENDED else _dot(own, features[after])
        error = steps.rewards[at] + discount * ahead - _dot(own, features[state])
        for feature in range(len(own)):
            own[feature] += step_sizes[at] * error * features[state, feature]


def semi_gradient_td(
    game: GameSource,
    policy: Policy,
    features: Callable[[Array, Ints], Floats],
    steps: int,
    *,
    discount: float = 1.0,
    step_size: float = 0.01,
    behaviour: Policy | None = None,
    weights: Floats | None = None,
    seed: int = 0,
) -> Floats:
    """Return (roles, F) weights for the values of `policy`, starting from `weights` or zeros.

    `features(observations, agents)` gives (M, F), as a `Features` does. The step size falls to 0.
    With a `behaviour`, that is played instead, and each step is weighted by c = π(A) / b(A). The
    states are then met in other proportions than under `policy`, so the weights can diverge.
    """
    check_range("discount", discount, 0, 1)
    check_range("step_size", step_size, 0, 1)
    loaded = load_game(game)
    spec, learned = loaded.spec, None
    if objection := unmet(basic_needs(spec)):
        raise UnsupportedError(f"Linear values cannot fit {spec.name}: they need {objection}.")
    if behaviour is not None and len(spec.agents) > 1:
        raise UnsupportedError("Off-policy TD needs one agent: it corrects only its own actions.")
    for experience, progress in watch(loaded, behaviour or policy, steps, seed):
        played, seen = _featured(experience, features)
        if learned is None:
            learned = _first_weights(weights, len(spec.roles), seen.shape[1])
        step_sizes = np.full(len(played.states), cooled(step_size, progress))
        if behaviour is not None:
            step_sizes *= _chances(policy, experience, played)
            step_sizes /= _chances(behaviour, experience, played)
        _td_zero(played, seen, _roles(spec), learned, step_sizes, float(discount))
        _check_finite(learned)
    assert learned is not None
    return learned


def _first_weights(given: Floats | None, roles: int, size: int) -> Floats:
    if given is not None and np.shape(given) not in ((size,), (roles, size)):
        raise UserError(f"weights must have shape {roles, size}, not {np.shape(given)}.")
    return np.zeros((roles, size)) + (0 if given is None else given)


def _chances(policy: Policy, experience: Experience, played: Transitions) -> Floats:
    if not isinstance(policy, Stochastic) or policy.memory_size:
        raise UnsupportedError("Off-policy TD needs memoryless policies with known probabilities.")
    return policy.probabilities(experience.decisions())[played.states, played.actions]


@kernel
def _sarsa(
    steps: Transitions,
    features: Floats,
    roles: Ints,
    weights: Floats,
    step_sizes: Floats,
    discount: float,
) -> None:
    """w_A ← w_A + α [R + γ w_A' · x(S') − w_A · x(S)] x(S) / |x(S)|², with an α for each feature.

    Dividing by |x|² lets one step size suit any basis.
    """
    for at, state in enumerate(steps.states):
        own, after, seen = weights[roles[steps.agents[at]]], steps.next_states[at], features[state]
        ahead = 0.0 if after == ENDED else _dot(own[steps.next_actions[at]], features[after])
        taken = own[steps.actions[at]]
        error = steps.rewards[at] + discount * ahead - _dot(taken, seen)
        error /= max(_dot(seen, seen), 1.0)
        for feature in range(len(taken)):
            taken[feature] += step_sizes[feature] * error * seen[feature]


@dataclass(frozen=True)
class LinearSettings(ControlSettings):
    """Semi-gradient Sarsa on linear features."""

    step_size: float = ranged(0.5, 0.0, 1.0)
    """The first α, as a share of the step that would cancel the error; it falls to 0."""
    basis: Basis | None = None
    """The features: by default fourier for real numbers, and else the plain observation."""
    order: int = ranged(5, 1, MAX_ORDER)
    """The highest frequency, or the gaps between radial centres, along each input."""


class LinearSarsa:
    """The agents of a role share their weights."""

    Settings = LinearSettings
    meets_opponents, warm_starts, memory_size = True, False, 0

    @staticmethod
    def objection(spec: GameSpec, network: NetworkSettings) -> str | None:
        return unmet(basic_needs(spec))

    @staticmethod
    def resolved(
        settings: LinearSettings, game: Game, responding: bool, most_steps: int | None = None
    ) -> Any:
        basis = "fourier" if has_real_numbers(game.spec) else "plain"
        settings = filled(settings, basis=basis, exploration=0.1)
        return resolved_control(settings, game, responding, most_steps)

    def __init__(self, setup: Setup, given: LinearSettings) -> None:
        spec, settings = setup.game.spec, self.resolved(given, setup.game, setup.responding)
        self._settings, self._progress = settings, 0.0
        features = Features.of(spec, settings.basis, settings.order)
        weights = np.zeros((len(spec.roles), spec.mask_size, features.size))
        self.policy = LinearPolicy(features, weights, _roles(spec), settings.epsilon(0))
        self._play = Play(setup, self, settings.envs)

    def choose(self, decisions: Decisions, rng: np.random.Generator) -> Choice:
        return choice_of(decisions, self.policy.act(decisions, rng)[0])

    def iterate(
        self, progress: float, rng: np.random.Generator, enough: Callable[[int], bool]
    ) -> Report:
        settings, policy = self._settings, self.policy
        self._progress, policy.epsilon = progress, settings.epsilon(progress)
        rates = cooled(settings.step_size, progress) * policy.features.rates, settings.discount

        def learn(experience: Experience) -> None:
            _sarsa(*_featured(experience, policy.features), policy.roles, policy.weights, *rates)
            _check_finite(policy.weights)

        report = self._play.iterate(learn, rng, enough)
        return report._replace(metrics={"largest_weight": float(np.abs(policy.weights).max())})

    def freeze(self) -> LinearPolicy:
        live, epsilon = self.policy, self._settings.players_epsilon(self._progress)
        return LinearPolicy(live.features, live.weights.copy(), live.roles, epsilon)

    def state(self) -> State:
        own = {"progress": np.array([self._progress]), "weights": self.policy.weights}
        return own | nested(play=self._play.state())

    def restore(self, state: Mapping[str, Array]) -> None:
        self._progress, self.policy.weights[:] = float(state["progress"][0]), state["weights"]
        self.policy.epsilon = self._settings.epsilon(self._progress)
        self._play.restore(part(state, "play"))

    def close(self) -> None:
        self._play.close()


def _roles(spec: GameSpec) -> Ints:
    return np.array([spec.roles.index(agent.role) for agent in spec.agents])


def _featured(
    experience: Experience, features: Callable[[Array, Ints], Floats]
) -> tuple[Transitions, Floats]:
    """Return transitions whose states are rows of the features."""
    count = len(experience.agents)
    seen = np.ascontiguousarray(features(experience.observations, experience.agents), np.float32)
    if seen.ndim != 2 or len(seen) != count:
        raise UserError(
            f"Features of {count} views must have shape ({count}, F), not {seen.shape}."
        )
    return transitions(experience, np.arange(count)), seen


def _check_finite(weights: Floats) -> None:
    if not np.abs(weights).max() < LARGEST_WEIGHT:
        raise DivergedError("The linear weights have diverged.")
