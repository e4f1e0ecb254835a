"""Ratings, each fitted to all results at once, so that the order of matches cannot matter."""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from envs.arrays import Floats, Ints
from league.evaluation.payoffs import Payoffs
from league.store.origin import Traits

ELO = 400 / math.log(10)
PRIOR_PRECISION = (ELO / 1000) ** 2
"""A normal prior, 1,000 Elo wide, keeps an unbeaten player's rating finite."""
EMPHASIS = 6.0
ROUNDS = 12


class Ratings(NamedTuple):
    """Each array is by player id − 1. NaN marks a player without results."""

    scale: str
    values: Floats
    variances: Floats


def rate(payoffs: Payoffs, players: int, traits: Traits) -> Ratings:
    values, variances = np.full((2, players), np.nan)
    alone = payoffs.players == payoffs.opponents
    if traits.setting == "cooperative" or len(traits.sides) == 1:
        rated = payoffs.players[alone] - 1
        values[rated], variances[rated] = payoffs.means[alone], payoffs.variances[alone]
        return Ratings("return in self-play", values, variances)
    if traits.setting != "adversarial" and not traits.win_or_lose:
        scale, fit, rows = "return against an average opponent", _own_returns, np.arange(len(alone))
    else:
        scale, fit = ("Elo", _bradley_terry) if traits.win_or_lose else ("return", _margins)
        rows = np.flatnonzero(payoffs.players < payoffs.opponents)
    if len(rows):
        rated, places = np.unique(
            [payoffs.players[rows], payoffs.opponents[rows]], return_inverse=True
        )
        values[rated - 1], variances[rated - 1] = fit(payoffs, rows, places.reshape(2, -1))
    return Ratings(scale, values, variances)


def _bradley_terry(payoffs: Payoffs, rows: Ints, places: Ints) -> tuple[Floats, Floats]:
    """P(a beats b) = 1 / (1 + exp(r_b − r_a)), by Newton's method; the ratings average 0."""
    design, reverse = _design(places, -1), payoffs.reverse[rows]
    scores = (payoffs.scores[rows] + 1 - payoffs.scores[reverse]) / 2
    games = (payoffs.episodes[rows] + payoffs.episodes[reverse]) / 2
    ratings = np.zeros(design.shape[1])
    for _ in range(200):
        expected = expit(design @ ratings)
        curvature = _gram(design, games * expected * (1 - expected))
        curvature += PRIOR_PRECISION * np.eye(len(ratings))
        slope = design.T @ (games * (scores - expected)) - PRIOR_PRECISION * ratings
        step = linalg.cho_solve(linalg.cho_factor(curvature), slope)
        ratings += step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-7:
            break
    # The prior alone sets the common level, which centring removes.
    variances = np.diag(np.linalg.inv(curvature)) - 1 / (PRIOR_PRECISION * len(ratings))
    return ELO * ratings, ELO**2 * variances.clip(min=0)


def _margins(payoffs: Payoffs, rows: Ints, places: Ints) -> tuple[Floats, Floats]:
    """Return of a against b ≈ r_a − r_b, by least squares; the ratings average 0.

    A pairing counts for more the stronger its weaker player is. Otherwise a reckless player who
    crushes the weak would outrank one whom nobody beats.
    """
    design, reverse = _design(places, -1), payoffs.reverse[rows]
    margins = (payoffs.means[rows] - payoffs.means[reverse]) / 2
    noise = (np.sqrt(payoffs.variances[rows]) + np.sqrt(payoffs.variances[reverse])) ** 2 / 4
    level = np.full((design.shape[1],) * 2, 1 / design.shape[1])
    weights = np.ones(len(rows))
    for _ in range(ROUNDS):
        normal = linalg.cho_factor(_gram(design, weights) + level + 1e-12 * np.eye(len(level)))
        ratings = linalg.cho_solve(normal, design.T @ (weights * margins))
        weaker = ratings[places].min(axis=0)
        used, wanted = weights, np.exp(EMPHASIS * (weaker - weaker.max()) / (np.ptp(ratings) or 1))
        weights = np.sqrt(used * wanted)  # Half a step, so that the two settle.
    inverse = linalg.cho_solve(normal, np.eye(len(level)))
    return ratings, _spread(inverse, _gram(design, used**2 * noise))


def _own_returns(payoffs: Payoffs, rows: Ints, places: Ints) -> tuple[Floats, Floats]:
    """Return of a against b ≈ r_a + e_b, by least squares, where the effects e average 0."""
    players = places.max() + 1
    design = _design(places + np.array([[0], [players]]), 1)
    normal = _gram(design, np.ones(len(rows)))
    normal[players:, players:] += 1 / players
    inverse = np.linalg.inv(normal + 1e-12 * np.eye(len(normal)))[:players]
    noise = _gram(design, payoffs.variances[rows])
    return inverse @ (design.T @ payoffs.means[rows]), _spread(inverse, noise)


def _design(places: Ints, sign: int) -> sparse.csr_array:
    """One row per pairing: 1 in the player's column, and `sign` in the opponent's."""
    count = places.shape[1]
    entries = np.repeat([1.0, sign], count), (np.tile(np.arange(count), 2), places.ravel())
    return sparse.csr_array(entries)


def _gram(design: sparse.csr_array, weights: Floats) -> Floats:
    return np.asarray((design.T @ (design * weights[:, None])).toarray())


def _spread(inverse: Floats, noise: Floats) -> Floats:
    """The variances that sampling noise in the payoffs gives a linear fit."""
    return np.asarray(((inverse @ noise) * inverse).sum(axis=1).clip(min=0))
