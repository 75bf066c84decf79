"""Where episodes start, and targets that the arm is known to reach."""

import enum

import numpy as np

from drillyard.arm import Arm
from drillyard.arm.model import REACHED
from drillyard.core.errors import InputError
from drillyard.reach.guard import MARGIN
from drillyard.reach.settings import ReachSettings

GUESSES = (1, 3, 12, 112)  # for inverse kinematics; each batch is tried on the points that are still open
FIRST_BLOCK, DOUBLINGS = 16, 7
GIVE_UP_AFTER = 2000  # draws in a row with no episode


class Purpose(enum.IntEnum):
    """No policy is scored on episodes that shaped it."""

    TRAINING = 0
    VALIDATION = 1
    EVALUATION = 2


def is_clear(arm: Arm, joints: np.ndarray) -> np.ndarray:
    return arm.clearance(joints, horizon=MARGIN).least >= MARGIN


def reachable(arm: Arm, points: np.ndarray, batches: int = len(GUESSES)) -> np.ndarray:
    """Whether a clear posture within the limits was found that puts the tip at each of `points` (count, 3)."""
    found, rng = np.zeros(len(points), bool), np.random.default_rng(0)
    in_range = (np.abs(points).max(axis=1) <= arm.reach) & (points[:, 2] >= 0)
    for count in GUESSES[:batches]:
        if not len(still_open := np.flatnonzero(in_range & ~found)):
            break
        guesses = arm.home[None] if count == 1 else arm.random_joints(rng, count)
        joints, misses = arm.solve(points[still_open, None], guesses, match="position")
        found[still_open] = ((misses < REACHED) & is_clear(arm, joints)).any(axis=1)
    return found


def draw(arm: Arm, config: ReachSettings, rng: np.random.Generator, tries: int) -> np.ndarray:
    """At most `tries` episodes, as rows of the joints' start and then the target."""
    if config.task == "table":
        targets = rng.uniform(config.box_low, config.box_high, (tries, 3))
        targets = targets[reachable(arm, targets, batches=3)]
        return np.hstack([np.tile(arm.home, (len(targets), 1)), targets])
    postures = arm.random_joints(rng, 2 * tries)
    postures = postures[is_clear(arm, postures)]
    starts, (targets, _) = postures[: len(postures) // 2], arm.tool_pose(postures[len(postures) // 2 :])
    episodes = np.hstack([starts, targets[: len(starts)]])
    return episodes[episodes[:, -1] > config.min_height]


class EpisodeStream:
    """Episode i depends on the task, seed, purpose and i alone, however many are taken at a time."""

    def __init__(
        self, arm: Arm, config: ReachSettings, seed: int, purpose: int, block: int = 0, used: int = 0
    ):
        self.arm, self.config, self.seed, self.purpose = arm, config, seed, purpose
        self._open(block)
        self._used = used

    @property
    def place(self) -> tuple[int, int, int, int]:
        """The arguments from which another stream goes on alike."""
        return self.seed, self.purpose, self._index, self._used

    def take(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Starts (count, n) and targets (count, 3)."""
        episodes, filled, fruitless = np.empty((count, self.arm.dof + 3)), 0, 0
        while filled < count:
            if self._used >= len(self._block):  # beyond it, if the model changed since `place`
                fruitless = 0 if len(self._block) else fruitless + self._tries
                if fruitless > GIVE_UP_AFTER:
                    raise self._no_targets()
                self._open(self._index + 1)
            part = self._block[self._used : self._used + count - filled]
            episodes[filled : filled + len(part)] = part
            filled, self._used = filled + len(part), self._used + len(part)
        return episodes[:, :-3].copy(), episodes[:, -3:].copy()

    def _open(self, index: int) -> None:
        # Blocks grow, so that a new seed costs little and a long stream has few.
        self._index, self._used, self._tries = index, 0, FIRST_BLOCK << min(index, DOUBLINGS)
        rng = np.random.default_rng([self.seed, self.purpose, index])
        self._block = draw(self.arm, self.config, rng, self._tries)

    def _no_targets(self) -> InputError:
        config = self.config
        where = f"between box_low {config.box_low} and box_high {config.box_high}"
        where = where if config.task == "table" else f"above min_height {config.min_height}"
        return InputError(f"{self.arm.name} reaches no target {where} without touching the table or itself")
