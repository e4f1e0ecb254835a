"""Maximum-entropy inverse reinforcement learning: the reward that best explains recorded play.

The demonstrator is taken to be softly optimal, π(a | s) = exp(q(s, a) − v(s)), which is the
policy of greatest causal entropy for its return. The reward is fitted by maximum likelihood.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import splu
from scipy.special import logsumexp

from envs.arrays import Floats
from envs.errors import UnsupportedError, UserError, check_range
from marl.recordings import Recording
from marl.tabular.mdp import Mdp

MAX_DISCOUNT = 0.9999
SETTLED, MAX_IMPROVEMENTS = 1e-10, 200


class RecoveredReward(NamedTuple):
    weights: Floats
    """(F,) each feature's worth; with the default features, the reward for reaching each state."""
    mdp: Mdp
    """The same dynamics with the recovered reward, ready for `value_iteration`."""
    probabilities: Floats
    """(S, K) the softly optimal policy for that reward."""
    log_likelihood: float
    """Of a recorded action under that policy, on average."""


def maximum_entropy(
    mdp: Mdp,
    recording: Recording,
    *,
    features: Floats | None = None,
    discount: float = 0.99,
    prior: float = 10.0,
    iterations: int = 200,
) -> RecoveredReward:
    """Recover a reward w · φ(s') for arriving in s'. No true reward is read.

    `features` is (S, F), by default one for each state. `prior` is the standard deviation of a
    Gaussian prior on each weight, without which a faultless demonstrator's would be infinite.
    """
    check_range("discount", discount, 0, MAX_DISCOUNT)
    check_range("prior", prior, 1e-6, 1e9)
    check_range("iterations", iterations, 1, 10**6)
    if mdp.views.agents.any():
        raise UnsupportedError("Inverse reinforcement learning needs a game of one agent.")
    counts, earned = _counts(mdp, recording), mdp.transitions + mdp.endings
    if features is not None:
        if (
            np.ndim(features) != 2
            or len(features) != len(counts)
            or not np.isfinite(features).all()
        ):
            raise UserError(f"features must be finite, and of shape ({len(counts)}, F).")
        earned = earned @ csr_array(features)
    # Visits that no earlier recorded step accounts for: the starts, and all that γ takes away.
    sources = counts.sum(axis=1) - discount * counts.ravel() @ mdp.transitions
    logs = np.log(mdp.masks / mdp.masks.sum(axis=1, keepdims=True) + ~mdp.masks)

    def rewarded(weights: Floats) -> Mdp:
        return replace(mdp, rewards=(earned @ weights).reshape(counts.shape))

    def loss(weights: Floats) -> tuple[float, Floats]:
        """The gradient is the features that the policy would collect, less those recorded."""
        nonlocal logs
        logs = _soft_optimal(rewarded(weights), logs, discount)
        policy = np.exp(logs) * mdp.masks
        visits = splu(_flow(mdp, policy, discount).T.tocsc()).solve(sources)
        gradient = (visits[:, None] * policy - counts).ravel() @ earned + weights / prior**2
        return float(weights @ weights / (2 * prior**2) - np.vdot(counts, logs)), gradient

    first = np.zeros(earned.shape[1])
    weights = minimize(loss, first, jac=True, method="L-BFGS-B", options={"maxiter": iterations}).x
    logs = _soft_optimal(rewarded(weights), logs, discount)
    likelihood = float(np.vdot(counts, logs) / counts.sum())
    return RecoveredReward(weights, rewarded(weights), np.exp(logs) * mdp.masks, likelihood)


def _counts(mdp: Mdp, recording: Recording) -> Floats:
    """Return (S, K) how often each action was recorded in each state."""
    states = mdp.states_of(recording.decisions())
    if not len(states) or states.min() < 0:
        raise UserError("The recording is empty, or shows states that this model does not have.")
    counts = np.zeros(mdp.masks.shape)
    np.add.at(counts, (states, recording.actions), 1)
    return counts


def _flow(mdp: Mdp, policy: Floats, discount: float) -> csr_array:
    """I − γ P, where P is the (S, S) chance of each next state under the policy."""
    return csr_array(eye_array(len(policy)) - discount * mdp.averaging(policy) @ mdp.transitions)


def _soft_optimal(mdp: Mdp, logs: Floats, discount: float) -> Floats:
    """Soft policy iteration from the policy with these logs, which are 0 for illegal actions."""
    for _ in range(MAX_IMPROVEMENTS):
        policy = np.exp(logs) * mdp.masks
        paid = (policy * (mdp.rewards - logs)).sum(axis=1)
        values = splu(_flow(mdp, policy, discount).tocsc()).solve(paid)
        action_values = np.where(mdp.masks, mdp.action_values(values, discount), -np.inf)
        improved = logsumexp(action_values, axis=1)
        logs = np.where(mdp.masks, action_values - improved[:, None], 0)
        if np.abs(improved - values).max() <= SETTLED * (1 + np.abs(values).max()):
            break
    return logs
