"""Features for linear methods: fixed functions of an observation that is scaled to [0, 1]."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, product
from math import comb
from typing import Literal, Self

import numpy as np
from gymnasium import spaces

from envs.arrays import Array, Floats, Ints
from envs.errors import check_range, unknown
from envs.spec import GameSpec

Basis = Literal["fourier", "radial", "plain"]
MOST_FEATURES = 1024
"""A basis leaves out combinations of inputs rather than exceed this."""
MAX_ORDER = 32
UNBOUNDED = 1e6


@dataclass(frozen=True)
class Features:
    """Call it on (M, D) flat observations and their (M,) agents for (M, F) features.

    fourier: cos(π c · s) for whole-number vectors c up to the order.
    radial: exp(−|s − c|² / 2σ²) around order + 1 centres along each axis, scaled to sum to 1.
    plain: s itself, which for a one-hot observation is a table.
    """

    basis: Basis
    low: Floats
    """(A, D)"""
    span: Floats
    """(A, D), and 0 for an input without bounds, which is squashed by tanh."""
    vectors: Floats
    """(F, D) each feature's c; radial centres are divided by σ."""
    sharpness: Floats
    """(1,) 1 / σ"""

    @classmethod
    def of(cls, spec: GameSpec, basis: Basis = "fourier", order: int = 5) -> Self:
        check_range("order", order, 1, MAX_ORDER)
        size, sharpness = spec.observation_size, 1.0
        if basis == "fourier":
            vectors = _frequencies(size, order)
        elif basis == "radial":
            vectors, sharpness = _centres(size, order)
        elif basis == "plain":
            vectors = np.zeros((0, size))
        else:
            raise unknown("basis", basis, ["fourier", "radial", "plain"])
        arrays = *_bounds(spec), vectors * sharpness, np.array([sharpness])
        return cls(basis, *(array.astype(np.float32) for array in arrays))

    @property
    def size(self) -> int:
        return self.vectors.shape[1] if self.basis == "plain" else len(self.vectors)

    @property
    def rates(self) -> Floats:
        """Each feature's share of the step size: a Fourier feature of high frequency gets less."""
        if self.basis != "fourier":
            return np.ones(self.size)
        return np.asarray(1 / np.linalg.norm(self.vectors, axis=1).clip(min=1), np.float64)

    def __call__(self, observations: Array, agents: Ints) -> Floats:
        seen, span = observations.astype(np.float32), self.span[agents]
        scaled: Floats = (1 + np.tanh(seen)) / 2 if not span.all() else seen
        np.divide(seen - self.low[agents], span, out=scaled, where=span > 0)
        if self.basis == "plain":
            return scaled
        products = scaled @ self.vectors.T
        if self.basis == "fourier":
            return np.asarray(np.cos(np.float32(np.pi) * products))
        # |s|² is the same for every centre, so scaling the sum to 1 cancels it.
        closeness = self.sharpness * products - np.square(self.vectors).sum(axis=1) / 2
        bumps = np.exp(closeness - closeness.max(axis=1, keepdims=True))
        return np.asarray(bumps / bumps.sum(axis=1, keepdims=True))

    def arrays(self) -> Mapping[str, Array]:
        return {name: value for name, value in vars(self).items() if name != "basis"}


def _bounds(spec: GameSpec) -> tuple[Floats, Floats]:
    shape = len(spec.agents), spec.observation_size
    low, high = np.zeros(shape), np.ones(shape)
    for index, agent in enumerate(spec.agents):
        box = spaces.flatten_space(agent.observation_space)
        assert isinstance(box, spaces.Box)
        low[index, : box.low.size], high[index, : box.high.size] = box.low, box.high
    bounded = high - low < UNBOUNDED
    return np.where(bounded, low, 0), np.where(bounded, high - low, 0)


def _frequencies(size: int, order: int) -> Floats:
    """Take the constant, each input alone, then pairs, triples and so on, while they all fit."""
    order = min(order, max(1, MOST_FEATURES // size))
    vectors = [np.zeros(size)]
    for coupled in range(1, size + 1):
        if coupled > 1 and len(vectors) + comb(size, coupled) * order**coupled > MOST_FEATURES:
            break
        for inputs in combinations(range(size), coupled):
            for frequencies in product(range(1, order + 1), repeat=coupled):
                vectors.append(np.zeros(size))
                vectors[-1][list(inputs)] = frequencies
    return np.array(vectors)


def _centres(size: int, order: int) -> tuple[Floats, float]:
    """Return centres and 1 / σ: a grid where that fits, and else a fixed random scatter."""
    if (order + 1) ** size <= MOST_FEATURES:
        return np.array(list(product(np.linspace(0, 1, order + 1), repeat=size))), 2.0 * order
    scatter = np.random.default_rng(0).random((MOST_FEATURES, size))
    return scatter, 2.0 * MOST_FEATURES ** (1 / size)
