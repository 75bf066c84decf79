"""Integrates batches of DMPs, in a time that runs from 0 to 1 over the motion.

The system is ẍ = K (u − x) − D ẋ + K φ(x, ẋ), critically damped. Its attractor u holds the goal and the
forcing term (see `basis`); φ is the steering term. The batch is the last axis, so the processor's vector
units advance several rollouts at once.
"""

import dataclasses
import functools
import math

import numba
import numpy as np

FREQUENCY = 20.0  # √K, and D / 2.
_DEGREE = 9

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)


@dataclasses.dataclass(frozen=True, eq=False)
class Steering:
    """φ = λ R ẋ θ exp(−β θ), averaged over `balls` (count, 4), which are rows (x, y, z, radius).

    θ is the angle between ẋ and the direction to a ball, and R turns ẋ a quarter turn away from it. Each
    ball's term is divided by 1 + (d / `reach`)⁴ at a distance d from its surface.
    """

    balls: np.ndarray
    beta: float = 1.0
    reach: float = math.inf


def roll_out(
    attractors: np.ndarray, steering: Steering | None = None, strengths: np.ndarray | None = None
) -> np.ndarray:
    """Positions (steps + 1, dimensions, batch) from rest at the origin, for `attractors` (steps, ...).

    Steering needs three dimensions, and `strengths` λ (batch,). It fades out before the end of the motion,
    so that the goal is reached on time.
    """
    steps, dimensions, batch = attractors.shape
    steering = steering or Steering(np.empty((0, 4)))
    if len(steering.balls) and dimensions != 3:
        raise ValueError("steering needs three dimensions")
    positions = np.empty((steps + 1, dimensions, batch))
    _integrate(
        np.ascontiguousarray(attractors, dtype=float),
        np.ascontiguousarray(steering.balls, dtype=float),
        np.ones(batch) * (0 if strengths is None else strengths) / max(len(steering.balls), 1),
        _angle_polynomial(steering.beta),
        1 / steering.reach,
        positions,
    )
    return positions


@functools.lru_cache(maxsize=8)
def _angle_polynomial(beta: float) -> tuple[float, ...]:
    """θ exp(−β θ) in powers of cos θ / (1 + sin θ), highest first: arccos and exp do not vectorise."""
    nodes = np.cos(np.linspace(0, np.pi, _DEGREE + 1))
    angles = np.pi / 2 - 2 * np.arctan(nodes)
    return tuple(np.polyfit(nodes, angles * np.exp(-beta * angles), _DEGREE).tolist())


@_kernel
def _integrate(
    attractors: np.ndarray,
    balls: np.ndarray,
    strengths: np.ndarray,
    polynomial: tuple[float, ...],
    inverse_reach: float,
    positions: np.ndarray,
) -> None:
    steps, dimensions, batch = attractors.shape
    velocities, pushes = np.zeros((dimensions, batch)), np.zeros((dimensions, batch))
    # The exact solution over one step, during which the attractor stands still.
    angle = FREQUENCY / steps
    decay = math.exp(-angle)
    xx, xv, vx, vv = decay * (1 + angle), decay / steps, -decay * FREQUENCY * angle, decay * (1 - angle)
    positions[0] = 0.0
    for step in range(steps):
        fade = min(1.0, (0.95 - step / steps) / 0.15)
        for ball in range(len(balls) if fade > 0 else 0):
            _steer(positions[step], velocities, balls[ball], strengths, polynomial, inverse_reach, pushes)
        for axis in range(dimensions):
            for k in range(batch):
                attractor = attractors[step, axis, k] + fade * pushes[axis, k]
                offset = positions[step, axis, k] - attractor
                positions[step + 1, axis, k] = attractor + xx * offset + xv * velocities[axis, k]
                velocities[axis, k] = vx * offset + vv * velocities[axis, k]
                pushes[axis, k] = 0.0


@_kernel
def _steer(
    x: np.ndarray,
    v: np.ndarray,
    ball: np.ndarray,
    strengths: np.ndarray,
    polynomial: tuple[float, ...],
    inverse_reach: float,
    pushes: np.ndarray,
) -> None:
    ox, oy, oz, radius = ball[0], ball[1], ball[2], ball[3]
    for k in range(len(strengths)):
        rx, ry, rz = ox - x[0, k], oy - x[1, k], oz - x[2, k]
        vx, vy, vz = v[0, k], v[1, k], v[2, k]
        speed = math.sqrt(vx * vx + vy * vy + vz * vz + 1e-60)
        ahead = (rx * vx + ry * vy + rz * vz) / speed
        distance = math.sqrt(rx * rx + ry * ry + rz * rz + 1e-60)
        aside = math.sqrt(max(distance * distance - ahead * ahead, 1e-12 * distance * distance))
        variable, gain = ahead / (distance + aside), 0.0
        for power in range(_DEGREE + 1):
            gain = gain * variable + polynomial[power]
        far = max(distance - radius, 0.0) * inverse_reach
        gain *= strengths[k] / (aside * (1 + far * far * far * far))
        pushes[0, k] += gain * (ahead * vx - speed * rx)
        pushes[1, k] += gain * (ahead * vy - speed * ry)
        pushes[2, k] += gain * (ahead * vz - speed * rz)
