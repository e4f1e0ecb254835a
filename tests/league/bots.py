"""Players written as a user would write them."""

import random

import numpy as np


def rock(observation, mask, agent):
    return 0


def raiser(observation, mask, agent):
    return 2 if mask[2] else 1


def leaning(toward: int = 0, weight: float = 0.5):
    def play(observation, mask, agent):
        probabilities = (1 - weight) * mask / mask.sum()
        probabilities[toward] += weight
        return probabilities

    return play


def dithering(observation, mask, agent):
    return random.choice(np.flatnonzero(mask))


def cheat(observation, mask, agent):
    return 7
