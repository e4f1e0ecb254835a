"""The options that the control methods share, and how they change as the budget is spent."""

from dataclasses import dataclass
from typing import TypeVar

from envs.game import Game
from envs.spec import GameSpec
from marl.settings import filled, ranged
from marl.tabular.play import PlaySettings, with_envs

EXPLORED = 0.9
"""The share of the budget after which exploration is at its last value."""
ENDLESS = 1000
"""Where random play takes this many steps, a greedy player might never end an episode."""


def cooled(step_size: float, progress: float) -> float:
    return step_size * (1 - progress) ** 2


def discount_for(spec: GameSpec) -> float:
    """Cards and boards end by themselves. Elsewhere, only a discount keeps values finite."""
    return 1.0 if spec.perfect_recall or spec.perfect_information else 0.99


@dataclass(frozen=True)
class ControlSettings(PlaySettings):
    step_size: float = ranged(0.2, 0.0, 1.0)
    """The first α; it falls to 0 as the budget is spent."""
    discount: float | None = ranged(None, 0.0, 1.0)
    """γ, per decision: 1 with perfect recall or perfect information, else 0.99."""
    exploration: float | None = ranged(None, 0.0, 1.0)
    """The first ε, which is how often an action is uniformly random."""
    last_exploration: float = ranged(0.0, 0.0, 1.0)
    """ε in the last tenth of the budget."""
    greedy: bool | None = None
    """Frozen players do not explore. The default, unless episodes may never end."""

    def epsilon(self, progress: float) -> float:
        assert self.exploration is not None
        left = max(0.0, 1 - progress / EXPLORED)
        return left * self.exploration + (1 - left) * self.last_exploration

    def players_epsilon(self, progress: float) -> float:
        return 0.0 if self.greedy else self.epsilon(progress)


C = TypeVar("C", bound=ControlSettings)


def resolved_control(settings: C, game: Game, responding: bool, most_steps: int | None = None) -> C:
    ends = (game.spec.episode_steps or 0) < ENDLESS
    settings = filled(settings, discount=discount_for(game.spec), exploration=0.5, greedy=ends)
    return with_envs(settings, game, most_steps)
