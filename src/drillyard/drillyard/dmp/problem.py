"""A DMP and a scene, checked against each other and put in the three dimensions that planning uses."""

import dataclasses

import numpy as np

from drillyard.arm import Arm, Obstacles
from drillyard.arm.model import Match
from drillyard.dmp.primitive.model import DMP
from drillyard.dmp.safety.requirements import SafetyRequirements

POSE_JOINTS = 6  # An arm needs this many to meet a whole pose, and one fewer to meet the tool's axis.
HEADINGS = (0, 90, -45, 45, -90, 180)  # Degrees about the vertical, in the order in which they are tried.
# A bare point keeps this many times the motion's size from its start, so no farther obstacle matters.
POINT_RANGE = 4


@dataclasses.dataclass(frozen=True, eq=False)
class PlanningProblem:
    """What the planner solves; `planning.preparation.prepare` makes one. Lengths are in metres."""

    dmp: DMP  # Already adapted to the scene's ends and duration.
    size: float  # The motion's scale, in which noise and costs are measured.
    obstacles: Obstacles
    strays: np.ndarray  # (count, 3): lone points of the clouds, which are not among the obstacles
    clearance: float
    via_shares: np.ndarray  # (via points,): rising shares of the duration
    via_positions: np.ndarray  # (via points, 3)
    fixed_duration: bool  # The motion may not be slowed as a whole.
    arm: Arm | None
    table: float | None  # Its height.
    start_joints: np.ndarray | None  # (n,), unless the planner may choose them
    held_orientation: np.ndarray | None  # (4,): the quaternion to hold, if the DMP's is not followed
    free_heading: bool  # The tool must point down, but nothing says which way it faces.
    long_way: DMP | None  # The same motion, but its tool turns the other way round to the goal's orientation.

    @property
    def dimensions(self) -> int:
        """Of the demonstration: 2 or 3."""
        return len(self.dmp.start)

    @property
    def match(self) -> Match:
        """As much of the tool's pose as the arm has joints for."""
        if self.arm is None or self.arm.dof >= POSE_JOINTS:
            return "pose"
        if self.arm.dof == POSE_JOINTS - 1:
            return "axis"
        return "position"

    def requirements(self) -> SafetyRequirements:
        """The part of the problem that the verifier is told."""
        return SafetyRequirements(
            obstacles=self.obstacles,
            clearance=self.clearance,
            table=self.table,
            via_shares=self.via_shares,
            via_positions=self.via_positions,
            point_range=POINT_RANGE * self.size,
        )

    def variants(self) -> list["PlanningProblem"]:
        """This problem, and the same with the tool turning the long way round or held at other headings."""
        if self.long_way:
            return [self, dataclasses.replace(self, dmp=self.long_way)]
        if not self.free_heading or not self.arm or self.match != "pose":
            return [self]
        return [
            dataclasses.replace(self, held_orientation=_pointing_down(heading))
            for heading in np.radians(HEADINGS)
        ]

    def orientations(self, shares: np.ndarray) -> np.ndarray:
        """The tool's quaternions (samples, 4) at `shares` (samples,) of the duration."""
        if self.held_orientation is not None:
            return np.tile(self.held_orientation, (len(shares), 1))
        learned = self.dmp.at(shares).orientations
        assert learned is not None  # A DMP with no orientation is given one to hold.
        return learned


def _pointing_down(heading: float) -> np.ndarray:
    """The quaternion of half a turn about x, and then `heading` radians about the vertical."""
    return np.array([0, np.cos(heading / 2), np.sin(heading / 2), 0])
