"""A learner's recent results against each opponent, on a scale from 0 to 1."""

from collections.abc import Mapping

import numpy as np

from envs.arrays import Array, Floats, Ints
from envs.spec import GameSpec
from league.evaluation.arena import shares_of
from league.evaluation.estimates import margin_weights
from league.schemes.scheme import MIXTURE
from marl.opponents import Episodes
from marl.state import State

DECAY = 0.99


class WinRates:
    """Where games are won or lost, x is the share won, with a draw as half.

    Elsewhere x = (1 + tanh(m / s)) / 2, for the mean margin m against that opponent and the root
    mean square s of all margins. In a zero-sum game the margin is the learner's return less its
    opponent's; in others it is its return less its usual one.
    """

    def __init__(self, spec: GameSpec) -> None:
        shares = shares_of(list(spec.sides.values()))
        self._decided = spec.win_or_lose and spec.setting != "cooperative" and len(shares) > 1
        self._opposed = self._decided or spec.setting == "adversarial"
        self._weights = margin_weights(shares) if self._opposed else shares
        self._margins = np.zeros(0)
        self._moments = np.zeros(2)

    def record(self, episodes: Episodes) -> None:
        if not len(episodes.opponents):
            return
        margins = (episodes.returns * self._weights[episodes.sides]).sum(axis=1)
        margins = np.sign(margins.round(9)) if self._decided else margins
        if not self._opposed:
            self._moments[0] += (1 - DECAY ** len(margins)) * (margins.mean() - self._moments[0])
            margins = margins - self._moments[0]
        self._moments[1] += (1 - DECAY ** len(margins)) * ((margins**2).mean() - self._moments[1])
        places = episodes.opponents - MIXTURE
        games = np.bincount(places, minlength=len(self._margins))
        means = np.bincount(places, margins, len(games)) / np.maximum(games, 1)
        self._margins = np.pad(self._margins, (0, len(games) - len(self._margins)))
        self._margins += (1 - DECAY**games) * (means - self._margins)

    def against(self, opponents: Ints) -> Floats:
        margins = np.r_[self._margins, 0].take(opponents - MIXTURE, mode="clip")
        scaled = margins if self._decided else np.tanh(margins / np.sqrt(self._moments[1] + 1e-18))
        return np.asarray((1 + scaled) / 2)

    def state(self) -> State:
        return {"margins": self._margins, "moments": self._moments}

    def restore(self, state: Mapping[str, Array]) -> None:
        self._margins, self._moments = state["margins"].copy(), state["moments"].copy()
