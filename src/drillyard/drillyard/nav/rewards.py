"""Reward functions. Each takes the `Step` of n robots and returns n rewards."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from drillyard.core.errors import InputError
from drillyard.settings import unknown
from drillyard.settings.user_code import load_named

NO_ACTION = -1


class Step(NamedTuple):
    """What n robots did and sensed in one step. Arrays are (n,) unless said otherwise."""

    action: np.ndarray
    goal_distance: np.ndarray
    goal_angle: np.ndarray  # in [-π, π], positive to the left
    progress: np.ndarray  # metres nearer to the goal than before the step
    ranges: np.ndarray  # (n, b): the front beams
    angles: np.ndarray  # (b,): their directions
    margin: np.ndarray  # metres from a collision, in any direction
    reached: np.ndarray
    collided: np.ndarray
    timed_out: np.ndarray
    last_action: np.ndarray  # the one before `action`; at first NO_ACTION, or zeros for continuous ones
    pose: np.ndarray  # (n, 3): x, y and yaw in the world
    speeds: np.ndarray  # (n, 2): the measured speed and turn rate
    scan: np.ndarray  # (n, beams): the ranges all round
    scan_angles: np.ndarray  # (beams,): their directions, counter-clockwise from ahead
    # Only for a pilot:
    stopped: np.ndarray | None = None  # by the stop rule
    movers: np.ndarray | None = (
        None  # (n, k): the nearest's center, velocity and radius, in the robot's frame
    )
    command: np.ndarray | None = None  # (n, 2): the speed and the turn rate, as shares of the top ones
    command_change: np.ndarray | None = None  # (n, 2): as shares of the most that one period allows


Reward = Callable[[Step], np.ndarray]

MANUAL_GOAL = 100.0
MANUAL_FAILURE = -50.0

METRE_GAINED = 0.8
STEP_COST = 0.01
GOAL_REWARD = 4.0
NEAR_MARGIN = 0.3  # m; nearness costs from here on


def yaw_reward(goal_angle: np.ndarray) -> np.ndarray:
    """1 when facing the goal, -1 when facing away."""
    return 1 - 2 * np.abs(goal_angle) / np.pi


def obstacle_reward(ranges: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """-(1 + 4 d) where any beam is within 0.5 m, else 0.

    d is the mean over those beams of exp(-3 max(range - 0.25, 0.01)), weighted by cos⁶(angle) + 0.1.
    """
    weights = (np.cos(angles) ** 6 + 0.1).astype(ranges.dtype)
    near = (ranges <= 0.5).astype(ranges.dtype)
    total = near @ weights
    decay = (near * np.exp(-3 * np.maximum(ranges - 0.25, 0.01))) @ weights
    return np.where(total > 0, -1 - 4 * decay / np.maximum(total, 1e-6), 0)


def manual(step: Step) -> np.ndarray:
    """The TurtleBot3 manual's reward."""
    rewards = yaw_reward(step.goal_angle) + obstacle_reward(step.ranges, step.angles)
    rewards[step.reached] = MANUAL_GOAL
    rewards[step.collided | step.timed_out] = MANUAL_FAILURE
    return rewards


def progress(step: Step, nearness_cost: float = 0.6, collision_cost: float = 10.0) -> np.ndarray:
    """Pays for metres gained and for arriving; charges for time, for nearness and for a collision."""
    nearness = np.maximum(1 - step.margin / NEAR_MARGIN, 0) ** 2
    rewards = METRE_GAINED * step.progress - STEP_COST - nearness_cost * nearness
    rewards[step.reached] = GOAL_REWARD
    rewards[step.collided] = -collision_cost
    return rewards


def wary(step: Step) -> np.ndarray:
    """A wide berth saves a robot from movers that it cannot see, but keeps it out of narrow gaps."""
    # A collision must cost more than a long near miss, or it becomes the cheaper way out of one.
    return progress(step, nearness_cost=1.5, collision_cost=20.0)


REWARDS: dict[str, Reward] = {"progress": progress, "wary": wary, "manual": manual}


def find_reward(name: str, built_in: Mapping[str, Reward] = REWARDS) -> Reward:
    """A built-in reward, or a user's as `FILE.py:NAME` or `MODULE:NAME`, whose code this runs."""
    if ":" in name:
        return checked(load_named("reward", name))
    if name not in built_in:
        raise unknown("reward", name, built_in)
    return built_in[name]


def checked(reward: Reward) -> Reward:
    """A user's reward, whose failures and wrong results are named before they can spoil a run."""
    if not callable(reward):
        raise InputError(f"reward: expected a function of the step, got {type(reward).__name__}")
    name = getattr(reward, "__name__", "function")

    def call(step: Step) -> np.ndarray:
        try:
            rewards = np.asarray(reward(step), float)
        except Exception as error:
            raise InputError(f"reward {name} failed: {type(error).__name__}: {error}") from error
        if rewards.shape != step.reached.shape:
            raise InputError(f"reward {name} must return one number a robot, got shape {rewards.shape}")
        if not np.isfinite(rewards).all():
            raise InputError(f"reward {name} returned a value that is not finite")
        return rewards

    return call
