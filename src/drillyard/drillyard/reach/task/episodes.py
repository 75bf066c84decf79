"""Where episodes start, and targets that the arm is known to reach."""

import numpy as np

from drillyard.arm import Arm
from drillyard.arm.model import REACHED
from drillyard.core.errors import InputError
from drillyard.reach.guard import MARGIN
from drillyard.reach.settings import ReachSettings

GUESSES = (1, 3, 12, 112)  # for inverse kinematics; each batch is tried on the points that are still open
TABLE_GUESSES = GUESSES[:3]
# Blocks of episodes grow, so that a new seed costs little and a long stream has few.
FIRST_BLOCK = 16
DOUBLINGS = 7
GIVE_UP_AFTER = 2000  # draws in a row with no episode
GUARD_ROUNDING = 0.001  # m; so that a posture at which the guard held an arm can start an episode


def episode_type(arm: Arm) -> np.dtype:
    """The joints' start, and the tip's target."""
    return np.dtype([("start", float, (arm.dof,)), ("target", float, 3)])


def is_clear(arm: Arm, joints: np.ndarray) -> np.ndarray:
    """Whether each posture keeps the guard's margin from the table and from itself."""
    return arm.clearance(joints, horizon=MARGIN).least >= MARGIN


def reachable(arm: Arm, points: np.ndarray, guesses: tuple[int, ...] = GUESSES) -> np.ndarray:
    """Whether a clear posture within the limits was found that puts the tip at each of `points` (count, 3)."""
    rng = np.random.default_rng(0)
    is_found = np.zeros(len(points), bool)
    is_in_range = (np.abs(points).max(axis=1) <= arm.reach) & (points[:, 2] >= 0)
    for count in guesses:
        still_open = np.flatnonzero(is_in_range & ~is_found)
        if not len(still_open):
            break
        postures = arm.home[None] if count == 1 else arm.random_joints(rng, count)
        joints, misses = arm.solve(points[still_open, None], postures, match="position")
        is_found[still_open] = ((misses < REACHED) & is_clear(arm, joints)).any(axis=1)
    return is_found


def require_starts(arm: Arm, starts: np.ndarray) -> None:
    """Refuse (count, dof) joints from `reset`'s options that the guard would never allow."""
    is_beyond = (starts < arm.lower) | (starts > arm.upper)
    if is_beyond.any():
        row, joint = np.argwhere(is_beyond)[0]
        raise InputError(
            f"reset option start: {arm.joint_names[joint]} goes from {arm.lower[joint]:g} to "
            f"{arm.upper[joint]:g}, got {starts[row, joint]:g}"
        )
    clearances = arm.clearance(starts, horizon=MARGIN).least
    if clearances.min() < MARGIN - GUARD_ROUNDING:
        raise InputError(
            f"reset option start: at {starts[clearances.argmin()].round(3).tolist()} the arm is within "
            f"{MARGIN:g} m of the table or of itself"
        )


def require_targets(arm: Arm, targets: np.ndarray) -> None:
    """Refuse (count, 3) points from `reset`'s options that the tip cannot get to."""
    distinct = np.unique(targets, axis=0)
    is_reachable = reachable(arm, distinct)
    if not is_reachable.all():
        raise InputError(
            f"reset option goal: found no posture in which {arm.name} reaches "
            f"{distinct[is_reachable.argmin()].tolist()} without touching the table or itself"
        )


class ReachEpisodes:
    """Draws blocks of episodes for a stream. It refuses a task in which it finds none."""

    def __init__(self, arm: Arm, settings: ReachSettings) -> None:
        self._arm = arm
        self._settings = settings
        self._fruitless_tries = 0

    def __call__(self, rng: np.random.Generator, block: int) -> np.ndarray:
        tries = FIRST_BLOCK << min(block, DOUBLINGS)
        draw = self._on_table if self._settings.task == "table" else self._in_workspace
        starts, targets = draw(rng, tries)
        self._fruitless_tries = 0 if len(targets) else self._fruitless_tries + tries
        if self._fruitless_tries > GIVE_UP_AFTER:
            raise self._no_targets()
        episodes = np.empty(len(targets), episode_type(self._arm))
        episodes["start"] = starts
        episodes["target"] = targets
        return episodes

    def _on_table(self, rng: np.random.Generator, tries: int) -> tuple[np.ndarray, np.ndarray]:
        targets = rng.uniform(self._settings.box_low, self._settings.box_high, (tries, 3))
        return self._arm.home, targets[reachable(self._arm, targets, TABLE_GUESSES)]

    def _in_workspace(self, rng: np.random.Generator, tries: int) -> tuple[np.ndarray, np.ndarray]:
        """From one clear posture to the tip of another."""
        postures = self._arm.random_joints(rng, 2 * tries)
        postures = postures[is_clear(self._arm, postures)]
        count = len(postures) // 2
        starts = postures[:count]
        targets, _ = self._arm.tool_pose(postures[count : 2 * count])
        is_high_enough = targets[:, 2] > self._settings.min_height
        return starts[is_high_enough], targets[is_high_enough]

    def _no_targets(self) -> InputError:
        settings = self._settings
        if settings.task == "table":
            where = f"between box_low {settings.box_low} and box_high {settings.box_high}"
        else:
            where = f"above min_height {settings.min_height}"
        return InputError(f"{self._arm.name} reaches no target {where} without touching the table or itself")
