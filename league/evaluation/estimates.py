"""Sampled figures, each with what is needed for its interval."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from envs.arrays import Floats, Ints

Interval = tuple[float, float]
Z95 = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A mean. Independent ones can be added and scaled."""

    mean: float = 0.0
    variance: float = 0.0
    """Of the mean itself."""
    looseness: float = 0.0
    """Σ variance² / degrees of freedom, for the Welch–Satterthwaite equation."""

    @classmethod
    def of(cls, mean: float, episode_variance: float, episodes: int) -> Self:
        """A run of equal returns does not rule out another outcome: allow for 3 in n being 0."""
        variance = episode_variance / episodes or (3 * mean / Z95 / episodes) ** 2
        return cls(mean, variance, variance**2 / (episodes - 1))

    def __add__(self, other: "Estimate") -> "Estimate":
        variance, looseness = self.variance + other.variance, self.looseness + other.looseness
        return Estimate(self.mean + other.mean, variance, looseness)

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.mean * factor, self.variance * factor**2, self.looseness * factor**4)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    @property
    def interval(self) -> Interval:
        """Student's 95% interval."""
        quantile = stdtrit(self.variance**2 / self.looseness, 0.975) if self.looseness else Z95
        margin = float(quantile) * math.sqrt(self.variance)
        return self.mean - margin, self.mean + margin


@dataclass(frozen=True)
class Tally:
    """The returns of any number of episodes of one lineup, in constant space."""

    episodes: int
    means: Floats
    """(A,)"""
    scatter: Floats
    """(A, A) summed products of the deviations from the means."""
    wins: Ints
    """(sides,) episodes in which a side's return per agent was above that of all the others."""
    draws: Ints

    @classmethod
    def of(cls, returns: Floats, shares: Floats) -> Self:
        """`returns` is (E, A); `shares` is (sides, A), and averages each side's agents."""
        by_agent = np.ascontiguousarray(returns.T)
        means = by_agent.mean(axis=1)
        deviations = by_agent - means[:, None]
        margins = np.einsum("sa,ae->se", margin_weights(shares), by_agent)
        wins, draws = (margins > 1e-9).sum(axis=1), (np.abs(margins) <= 1e-9).sum(axis=1)
        return cls(len(returns), means, np.einsum("ae,be->ab", deviations, deviations), wins, draws)

    def __add__(self, other: "Tally") -> "Tally":
        episodes, shift = self.episodes + other.episodes, other.means - self.means
        between = np.outer(shift, shift) * self.episodes * other.episodes / episodes
        return Tally(
            episodes,
            self.means + shift * other.episodes / episodes,
            self.scatter + other.scatter + between,
            self.wins + other.wins,
            self.draws + other.draws,
        )

    def estimate(self, weights: Floats) -> Estimate:
        """Estimate a weighted sum of the agents' returns."""
        variance = max(0.0, float(weights @ self.scatter @ weights)) / (self.episodes - 1)
        return Estimate.of(float(weights @ self.means), variance, self.episodes)


def margin_weights(shares: Floats) -> Floats:
    """Return (sides, A) weights for each side's mean return less that of all the other agents."""
    others = shares == 0
    return np.asarray(shares - others / np.maximum(others.sum(axis=1, keepdims=True), 1))
