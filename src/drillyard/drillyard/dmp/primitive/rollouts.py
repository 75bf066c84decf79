"""Integrates batches of DMPs, in a time that runs from 0 to 1 over the motion.

The system is ẍ = K (u − x) − D ẋ + K φ(x, ẋ), critically damped. Its attractor u holds the goal and the
forcing term (see `basis`); φ is the steering term. The batch is the last axis, so the processor's vector
units advance several rollouts at once.
"""

import dataclasses
import functools
import math
from typing import NamedTuple

import numba
import numpy as np

FREQUENCY = 20.0  # √K, and D / 2.
# Steering fades out over this share of the motion, and is gone by the next, so that the goal is met on time.
FADE_LENGTH = 0.15
FADE_END = 0.95
POLYNOMIAL_DEGREE = 9
# These keep the divisions finite at rest, at a ball's centre, and when heading straight for it.
_TINY_SQUARE = 1e-60
_MIN_SQUARED_SINE = 1e-12

# `core.kernels.fast_kernel`, but it also assumes that no value is infinite. That changes the rounding, and with
# it the plan that a seed gives.
_finite_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)


@dataclasses.dataclass(frozen=True, eq=False)
class Steering:
    """φ = λ R ẋ θ exp(−β θ), averaged over `balls` (count, 4), which are rows (x, y, z, radius).

    θ is the angle between ẋ and the direction to a ball, and R turns ẋ a quarter turn away from it. Each
    ball's term is divided by 1 + (d / `reach`)⁴ at a distance d from its surface.
    """

    balls: np.ndarray
    beta: float = 1.0
    reach: float = math.inf


class _SteeringLaw(NamedTuple):
    """How a ball steers, in the form that the kernels take."""

    strengths: np.ndarray  # (batch,): λ, divided by the number of balls
    polynomial: tuple[float, ...]  # As `_angle_polynomial` gives it.
    inverse_reach: float


def roll_out(
    attractors: np.ndarray, steering: Steering | None = None, strengths: np.ndarray | None = None
) -> np.ndarray:
    """Positions (steps + 1, dimensions, batch) from rest at the origin, for `attractors` (steps, ...).

    Steering needs three dimensions, and `strengths` λ (batch,).
    """
    steps, dimensions, batch = attractors.shape
    if steering is None:
        steering = Steering(balls=np.empty((0, 4)))
    if strengths is None:
        strengths = np.zeros(batch)
    if len(steering.balls) and dimensions != 3:
        raise ValueError("steering needs three dimensions")
    law = _SteeringLaw(
        strengths=strengths.reshape(batch) / max(len(steering.balls), 1),
        polynomial=_angle_polynomial(steering.beta),
        inverse_reach=1 / steering.reach,
    )
    positions = np.empty((steps + 1, dimensions, batch))
    attractors = np.ascontiguousarray(attractors, dtype=float)
    balls = np.ascontiguousarray(steering.balls, dtype=float)
    _integrate(attractors, balls, law, positions)
    return positions


@functools.lru_cache(maxsize=8)
def _angle_polynomial(beta: float) -> tuple[float, ...]:
    """θ exp(−β θ) in powers of cos θ / (1 + sin θ), highest first: arccos and exp do not vectorise."""
    chebyshev_nodes = np.cos(np.linspace(0, np.pi, POLYNOMIAL_DEGREE + 1))
    angles = np.pi / 2 - 2 * np.arctan(chebyshev_nodes)
    coefficients = np.polyfit(chebyshev_nodes, angles * np.exp(-beta * angles), POLYNOMIAL_DEGREE)
    return tuple(coefficients.tolist())


@_finite_kernel
def _integrate(attractors: np.ndarray, balls: np.ndarray, law: _SteeringLaw, positions: np.ndarray) -> None:
    """Fill `positions` (steps + 1, dimensions, batch)."""
    steps, dimensions, batch = attractors.shape
    velocities = np.zeros((dimensions, batch))
    pushes = np.zeros((dimensions, batch))

    # The exact solution over one step, during which the attractor stands still, is linear in the offset
    # from the attractor and in the velocity.
    angle = FREQUENCY / steps
    decay = math.exp(-angle)
    offset_to_offset = decay * (1 + angle)
    velocity_to_offset = decay / steps
    offset_to_velocity = -decay * FREQUENCY * angle
    velocity_to_velocity = decay * (1 - angle)

    positions[0] = 0.0
    for step in range(steps):
        fade = min(1.0, (FADE_END - step / steps) / FADE_LENGTH)
        if fade > 0:
            for ball in range(len(balls)):
                _add_steering(positions[step], velocities, balls[ball], law, pushes)
        for axis in range(dimensions):
            for k in range(batch):
                attractor = attractors[step, axis, k] + fade * pushes[axis, k]
                offset = positions[step, axis, k] - attractor
                positions[step + 1, axis, k] = (
                    attractor + offset_to_offset * offset + velocity_to_offset * velocities[axis, k]
                )
                velocities[axis, k] = offset_to_velocity * offset + velocity_to_velocity * velocities[axis, k]
                pushes[axis, k] = 0.0


@_finite_kernel
def _add_steering(
    positions: np.ndarray, velocities: np.ndarray, ball: np.ndarray, law: _SteeringLaw, pushes: np.ndarray
) -> None:
    """Add one ball's φ to `pushes`. It, `positions` and `velocities` are (3, batch)."""
    ball_x = ball[0]
    ball_y = ball[1]
    ball_z = ball[2]
    radius = ball[3]
    for k in range(len(law.strengths)):
        # r leads from the rollout to the ball, and v is the rollout's velocity.
        rx = ball_x - positions[0, k]
        ry = ball_y - positions[1, k]
        rz = ball_z - positions[2, k]
        vx = velocities[0, k]
        vy = velocities[1, k]
        vz = velocities[2, k]
        speed = math.sqrt(vx * vx + vy * vy + vz * vz + _TINY_SQUARE)
        ahead = (rx * vx + ry * vy + rz * vz) / speed  # |r| cos θ
        distance = math.sqrt(rx * rx + ry * ry + rz * rz + _TINY_SQUARE)
        squared_aside = max(distance * distance - ahead * ahead, _MIN_SQUARED_SINE * distance * distance)
        aside = math.sqrt(squared_aside)  # |r| sin θ

        # θ exp(−β θ), by Horner's rule.
        variable = ahead / (distance + aside)
        gain = 0.0
        for power in range(POLYNOMIAL_DEGREE + 1):
            gain = gain * variable + law.polynomial[power]

        # R v = (ahead v − speed r) / aside is as long as v, square to it, and points away from the ball.
        far = max(distance - radius, 0.0) * law.inverse_reach
        gain *= law.strengths[k] / (aside * (1 + far * far * far * far))
        pushes[0, k] += gain * (ahead * vx - speed * rx)
        pushes[1, k] += gain * (ahead * vy - speed * ry)
        pushes[2, k] += gain * (ahead * vz - speed * rz)
