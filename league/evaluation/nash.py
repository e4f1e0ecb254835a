"""Equilibria of a payoff table, and how cyclic it is."""

import numpy as np
from scipy import linalg, optimize

from envs.adapters.containment import printing_to_stderr
from envs.arrays import Floats


def zero_sum_mixture(payoffs: Floats) -> Floats:
    """Return the row player's mixture that guarantees the most, by linear program."""
    rows, columns = payoffs.shape
    solution = optimize.linprog(
        c=np.r_[np.zeros(rows), -1],
        A_ub=np.c_[-_unit_range(payoffs).T, np.ones(columns)],
        b_ub=np.zeros(columns),
        A_eq=np.r_[np.ones(rows), 0][None],
        b_eq=[1],
    )
    assert solution.x is not None
    return _cleaned(solution.x[:rows])


@printing_to_stderr()  # The solver sometimes prints, which would spoil --json.
def general_sum_mixtures(*payoffs: Floats) -> list[Floats]:
    """Return the Nash equilibrium with the highest total payoff, by mixed-integer program.

    Given one (own, other's) table, the equilibrium is symmetric. Given one for each of two sides,
    it has a mixture for each. A strategy is either unused, or earns its side's value.
    """
    tables = np.split(_unit_range(np.concatenate(payoffs)), len(payoffs))
    count, groups = len(tables[0]) * len(tables), len(tables)
    earnings = np.roll(linalg.block_diag(*tables), len(tables[0]), axis=1)
    member, one = np.repeat(np.eye(groups), len(tables[0]), axis=0), np.eye(count)
    # The variables: each strategy's weight, whether it is used, and each side's value.
    constraints = [
        optimize.LinearConstraint(np.c_[-earnings, 0 * one, member], 0, np.inf),
        optimize.LinearConstraint(np.c_[-earnings, one, member], -np.inf, 1),
        optimize.LinearConstraint(np.c_[one, -one, 0 * member], -np.inf, 0),
        optimize.LinearConstraint(np.c_[member.T, 0 * member.T, np.zeros((groups, groups))], 1, 1),
    ]
    kinds = np.repeat([0, 1, 2], [count, count, groups])
    solution = optimize.milp(
        -1.0 * (kinds == 2),
        constraints=constraints,
        integrality=(kinds == 1).astype(np.int64),
        bounds=optimize.Bounds(0, 1),
    )
    assert solution.x is not None
    return [_cleaned(weights) for weights in np.split(solution.x[:count], groups)]


def cyclicity(payoffs: Floats) -> float:
    """The share of the margins' squared size that no ranking explains (Hodge decomposition).

    It is 0 where margins are differences of ratings, and 1 for rock-paper-scissors.
    """
    margins = payoffs - payoffs.T
    ratings = margins.mean(axis=1)
    cycles = margins - (ratings[:, None] - ratings)
    return float((cycles**2).sum() / (margins**2).sum()) if margins.any() else 0.0


def _unit_range(payoffs: Floats) -> Floats:
    return np.asarray((payoffs - payoffs.min()) / (np.ptp(payoffs) or 1))


def _cleaned(weights: Floats) -> Floats:
    kept = np.where(weights > 1e-6, weights, 0)
    return np.asarray(kept / kept.sum())
