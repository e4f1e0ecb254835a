"""The learners, and which one a game's traits call for."""

import pkgutil
from typing import TYPE_CHECKING

from envs.errors import unknown

if TYPE_CHECKING:
    from marl.learners.learner import LearnerClass

LEARNERS = {
    "ppo": "marl.learners.ppo:Ppo",
    "regret": "marl.learners.regret:Regret",
}


def learner_class(name: str) -> "LearnerClass":
    if name not in LEARNERS:
        raise unknown("learner", name, LEARNERS)
    found: LearnerClass = pkgutil.resolve_name(LEARNERS[name])
    return found
