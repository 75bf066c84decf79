import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from drillyard.reach.settings import ReachSettings
from drillyard.reach.task import rewards
from drillyard.reach.task.task import ReachTask

SPEEDS = [3, -1, 1, 0, 0, 1]  # v·v = 12, so the move is 0.05 × 12 / 6 = 0.1


@pytest.mark.parametrize(
    ("distance", "angle", "sparse", "posture", "stride", "har", "sar"),
    [
        (0.25, 0.5, 0, -0.75, -0.35, -0.35, 0.75 * -0.35 + 0.25 * -0.75),
        (0.5, 0.5, 0, -1.0, -0.6, -0.6, -0.8),
        (0.8, np.pi - 0.3, 0, -1.1, -0.9, -1.1, 0.2 * -0.9 + 0.8 * -1.1),
        (1.5, 1.0, 0, -2.5, -1.6, -2.5, -2.5),
        (0.005, 0.2, 1, 0.795, 0.895, 0.895, 0.8945),
    ],
)
def test_hand_worked_rewards(distance, angle, sparse, posture, stride, har, sar):
    step = rewards.ArmStep(*map(np.array, ([distance], [distance < 0.01], [angle], [SPEEDS])), period=0.05)
    expected = {"sparse": sparse, "posture": posture, "stride": stride, "har": har, "sar": sar}
    assert {name: reward(step)[0] for name, reward in rewards.REWARDS.items()} == pytest.approx(expected)


def test_angles_and_standing_still():
    motions = np.array([[3, 0, 0], [1, 1, 0], [-1, 0, 0], [0, 0, 0]])
    assert np.degrees(rewards.angle_between(np.array([2, 0, 0]), motions)) == pytest.approx([0, 45, 180, 90])


@pytest.mark.parametrize("turn", [0.1, 2.0, np.pi])
def test_the_rotation_axis_is_the_quaternions(turn):
    axis = np.array([2, -1, 2]) / 3
    (found,) = rewards.rotation_axis(Rotation.from_rotvec(turn * axis).as_matrix()[None])
    assert abs(found @ axis) == pytest.approx(np.linalg.norm(found)) and found.any()


def test_the_task_adds_the_bonus_and_measures_the_angle_of_the_motion():
    task = ReachTask(ReachSettings(reward="posture"), 3)
    joints = task.arm.home + np.array([[0] * 6, [0.1, 0, 0, 0, 0, 0]])
    (start, end), _ = task.arm.tool_pose(joints)
    targets = np.array([end, start + 3 * (end - start), start + np.array([0, 0, 0.2])])
    before, after = (task.viewer.look(np.tile(posture, (3, 1)), targets) for posture in joints)
    chord = np.linalg.norm(end - start)
    expected = [21, -2 * chord, -np.hypot(chord, 0.2) - np.pi / 2]
    assert task.rewards(before.tips, np.zeros((3, 6)), after) == pytest.approx(expected, abs=1e-6)
