"""Policy improvement with path integrals (PI²): noise that led to low cost is averaged into the parameters.

Each function is pure. K is the number of rollouts, T the number of time steps and P of parameters.
"""

import numpy as np

SHARPNESS = 10.0


def probabilities(costs: np.ndarray) -> np.ndarray:
    """Each rollout's weight, ∝ exp(−10 (S − min S) / (max S − min S)), along the first axis.

    >>> probabilities(np.array([3.0, 3.0]))
    array([0.5, 0.5])
    """
    spread = np.ptp(costs, axis=0)
    weights = np.exp(-SHARPNESS * (costs - costs.min(axis=0)) / np.where(spread > 0, spread, 1))
    return weights / weights.sum(axis=0)


def mirrored_noise(rng: np.random.Generator, rollouts: int, parameters: int) -> np.ndarray:
    """Standard normal noise (K, P): none for the first rollout, then pairs of opposite sign.

    A parameter that makes no difference to the cost then stays where it is instead of wandering.
    """
    half = rng.standard_normal((rollouts // 2, parameters))
    return np.vstack([np.zeros(parameters), half, -half])[:rollouts]


def credited_step(noise: np.ndarray, costs: np.ndarray, credit: np.ndarray) -> np.ndarray:
    """The change (P,) after rollouts with `noise` (K, P) and step `costs` (K, T).

    Parameter j is judged by Σₜ credit[j, t] costs[:, t]. A row of ones judges it by the whole rollout; a row
    that covers only the time when it acts keeps it from being blamed for what the others did.
    """
    return (probabilities(costs @ credit.T) * noise).sum(axis=0)


def cost_to_go_step(noise: np.ndarray, costs: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The classic change (B, D) of a DMP's weights, after rollouts with `noise` (K, B, D) and `costs` (K, T).

    At step i, rollouts are weighted by their cost to go, and noise is projected by M = g gᵀ / (gᵀ g) onto
    the step's row g of `basis` (T, B). The steps are averaged with the weights (T − i) × each basis's share.
    """
    to_go = probabilities(costs[:, ::-1].cumsum(axis=1)[:, ::-1])
    along = np.einsum("kt,ktd->td", to_go, basis @ noise) / (basis**2).sum(axis=1, keepdims=True)
    shares = np.arange(len(basis), 0, -1)[:, None] * basis / basis.sum(axis=1, keepdims=True)
    return (shares * basis).T @ along / shares.sum(axis=0)[:, None]
