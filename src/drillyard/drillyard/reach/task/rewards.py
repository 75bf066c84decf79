"""The rewards of Yang and Peng's stage incentive mechanism, for a batch. Numbers are the paper's equations."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

HARD_BOUNDARY = 0.5  # m


class ArmStep(NamedTuple):
    """What a step of each arm led to."""

    distance: np.ndarray  # D, from the tip to the target
    reached: np.ndarray
    angle: np.ndarray  # φ, between the way to the target and the tip's direction
    speeds: np.ndarray  # v, of each joint
    period: float  # Δt


def angle_between(wanted: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """φ (5), for rows of three. With no direction it is a right angle, so standing still earns nothing."""
    lengths = np.sqrt((wanted * wanted).sum(axis=-1) * (actual * actual).sum(axis=-1))
    return np.arccos(np.clip((wanted * actual).sum(axis=-1) / np.maximum(lengths, 1e-12), -1, 1))


def rotation_axis(rotations: np.ndarray) -> np.ndarray:
    """A vector along the axis of each rotation matrix (4), of either sign; zero where there is no rotation."""
    # R + Rᵀ - (trace - 1) I = 2 (1 - cos θ) n nᵀ, which unlike R - Rᵀ does not vanish at half a turn.
    trace = np.trace(rotations, axis1=1, axis2=2)[:, None, None]
    outer = rotations + rotations.swapaxes(1, 2) - (trace - 1) * np.eye(3)
    return outer[np.arange(len(outer)), np.diagonal(outer, axis1=1, axis2=2).argmax(axis=1)]


def sparse(step: ArmStep) -> np.ndarray:
    """1 at the target and 0 elsewhere (1)."""
    return step.reached.astype(float)


def position(step: ArmStep) -> np.ndarray:
    """The sparse reward, less the distance to the target (2)."""
    return sparse(step) - step.distance


def posture(step: ArmStep) -> np.ndarray:
    """The position reward, less the angle φ folded at π/2 (6, 7)."""
    return position(step) - np.minimum(step.angle, np.pi - step.angle)


def stride(step: ArmStep) -> np.ndarray:
    """The position reward, less the joints' motion Δt (v·v) / N (9, 10)."""
    return position(step) - step.period * np.square(step.speeds).mean(axis=-1)


def hard_incentive(step: ArmStep) -> np.ndarray:
    """Posture far from the target and stride near it (11, 12)."""
    return np.where(step.distance > HARD_BOUNDARY, posture(step), stride(step))


def soft_incentive(step: ArmStep) -> np.ndarray:
    """A blend that moves from posture to stride over the last metre (13 to 15, with σ₁ = σ₂ = 1)."""
    far = np.minimum(step.distance, 1)
    return (1 - far) * stride(step) + far * posture(step)


REWARDS: dict[str, Callable[[ArmStep], np.ndarray]] = {
    "sparse": sparse,
    "posture": posture,
    "stride": stride,
    "har": hard_incentive,
    "sar": soft_incentive,
}
