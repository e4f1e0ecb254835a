"""The options of networks and learners, apart from torch so that reading them is quick.

Each is declared once: its flag, its TOML key, its help and its range all come from here. None
means that the value is chosen from the game's traits.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Method = Literal["adam", "soap"]


def ranged(default: Any, low: float, high: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


def code(default: Any) -> Any:
    """An option that may name a function of the user's, which only they can let a run import."""
    return field(default=default, metadata={"code": True})


def filled(settings: T, **defaults: Any) -> T:
    """Return `settings` with each None replaced by its default."""
    given: Any = settings
    unset = {item.name for item in fields(given) if getattr(given, item.name) is None}
    result: T = replace(given, **{name: defaults[name] for name in unset & set(defaults)})
    return result


@dataclass(frozen=True)
class NetworkSettings:
    """The network that all agents share."""

    encoder: str = code("auto")
    """auto (by the observation space), mlp, cnn, attention, or your own as FILE.py:FACTORY."""
    width: int = ranged(128, 4, 4096)
    """Units in each hidden layer."""
    depth: int = ranged(2, 1, 16)
    """Hidden layers, the encoder's output included."""
    activation: Literal["relu", "tanh"] = "relu"
    """Of the hidden layers. With relu, the first is normalised too."""
    separate_critic: bool = False
    """Give values hidden layers of their own, beside the policy's."""
    stack: int = ranged(0, 0, 64)
    """How many of its earlier observations and actions an agent sees."""
    recurrent: bool = False
    """Carry a GRU's state through the episode."""
    sharing: Literal["all", "role", "none"] = "all"
    """Share one network among all agents, one per role, or give each agent its own."""
    role_input: bool = True
    """Tell the network which role it is playing."""
    normalise: bool = True
    """Standardise unbounded observations by their running mean and variance."""


@dataclass(frozen=True)
class PpoSettings:
    """Proximal policy optimisation."""

    envs: int | None = ranged(None, 1, 1 << 20)
    """Envs played side by side."""
    rollout: int | None = ranged(None, 1, 1 << 24)
    """The learner's decisions between updates."""
    epochs: int | None = ranged(None, 1, 100)
    """Passes over each rollout."""
    minibatch: int | None = ranged(None, 2, 1 << 24)
    """Decisions in each gradient step."""
    learning_rate: float | None = ranged(None, 0.0, 1.0)
    """The first rate; it falls to 3% of that as the budget is spent."""
    optimiser: Method = "soap"
    """soap learns more from each gradient step, and adam takes them sooner."""
    discount: float | None = ranged(None, 0.0, 1.0)
    """Per decision, for training only. Outside zero-sum games it follows the episodes' length."""
    gae_lambda: float | None = ranged(None, 0.0, 1.0)
    """How far advantages look ahead before trusting the critic."""
    clip: float = ranged(0.2, 0.0, 10.0)
    """How far a probability ratio may move from 1."""
    barrier: float | None = ranged(None, 0.0, 10.0)
    """The first weight of a log-barrier that keeps every legal action in play."""
    entropy: float = ranged(0.0, 0.0, 10.0)
    """The first weight of an entropy bonus; it falls with the learning rate."""
    magnet: float | None = ranged(None, 0.0, 100.0)
    """The weight of a KL pull toward a slow average of the network, which is then the player."""
    critic: Literal["own", "central", "counterfactual"] = "own"
    """Values from an agent's own view, from all views (MAPPO), or per own action too (COMA)."""
    objective: Literal["individual", "team", "fairness"] = "individual"
    """Maximise one's own return, the team's sum, or the return of its worst-off agent."""
    joint: bool = False
    """One controller sees a whole team's observations and picks its joint action."""
    reward_scale: float = ranged(1.0, 1e-9, 1e9)
    """Multiplies the game's rewards before shaping is added; for training only."""
    shaping: str | None = code(None)
    """FILE.py:FUNCTION from a Step to (envs, agents) extra rewards; for training only."""


@dataclass(frozen=True)
class RegretSettings:
    """Sampled counterfactual regret with a network."""

    episodes: int | None = ranged(None, 2, 1 << 20)
    """Episodes in an iteration, once it has grown to its full size."""
    exploration: float = ranged(0.4, 0.01, 1.0)
    """How often the exploring seat acts uniformly."""
    fit_steps: int = ranged(2, 1, 10_000)
    """Gradient steps toward the regrets in each iteration."""
    minibatch: int = ranged(1024, 2, 1 << 20)
    """Views in each gradient step."""
    learning_rate: float = ranged(8e-3, 0.0, 1.0)
    """The first rate; it falls to a third as the budget is spent."""
    memory: int = ranged(1 << 20, 16, 1 << 24)
    """The most views remembered; past it, the least visited half is forgotten."""
