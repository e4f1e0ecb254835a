"""The learners, each imported when it is first named."""

import pkgutil
from typing import TYPE_CHECKING

from envs.errors import unknown

if TYPE_CHECKING:
    from marl.learners.learner import LearnerClass

LEARNERS = {
    "ppo": "marl.learners.ppo:Ppo",
    "regret": "marl.learners.regret:Regret",
    "alphazero": "marl.learners.alphazero:AlphaZero",
    "dqn": "marl.learners.dqn:Dqn",
    "reinforce": "marl.learners.reinforce:Reinforce",
    "a2c": "marl.learners.a2c:A2c",
    "trpo": "marl.learners.trpo:Trpo",
    "vtrace": "marl.learners.vtrace:Vtrace",
    "cem": "marl.learners.cem:Cem",
    "imitation": "marl.learners.imitation:Imitation",
    "epsilon_greedy": "marl.tabular.bandits:EpsilonGreedy",
    "ucb": "marl.tabular.bandits:Ucb",
    "regret_matching": "marl.tabular.bandits:RegretMatching",
    "monte_carlo": "marl.tabular.monte_carlo:MonteCarlo",
    "sarsa": "marl.tabular.temporal_difference:Sarsa",
    "q_learning": "marl.tabular.temporal_difference:QLearning",
    "dyna_q": "marl.tabular.dyna:DynaQ",
    "linear_sarsa": "marl.tabular.linear:LinearSarsa",
    "policy_iteration": "marl.tabular.dynamic_programming:PolicyIteration",
    "value_iteration": "marl.tabular.dynamic_programming:ValueIteration",
}


def learner_class(name: str) -> "LearnerClass":
    if name not in LEARNERS:
        raise unknown("learner", name, LEARNERS)
    found: LearnerClass = pkgutil.resolve_name(LEARNERS[name])
    return found
