import numpy as np
import pytest

from drillyard.nav.drive.stop_rule import StopRule
from drillyard.nav.perception.local_map import LocalMap
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.model import Robot, find_robot
from drillyard.nav.robot.scans import robot_scan

JACKAL = find_robot("jackal")
CART = Robot(footprint=((0.8, 0.2), (0.8, -0.2), (-0.2, -0.2), (-0.2, 0.2)), max_speed=1.0)
HERE = np.zeros(3)


def wall_at(x):
    return x + 1j * np.linspace(-1, 1, 200)


def is_safe(robot, command, velocity, points):
    return StopRule(robot, reaction_time=0.25).are_safe(
        np.array([command]), np.array(velocity), np.array(points)
    )[0]


def test_the_way_to_a_standstill_is_reaction_and_braking():
    # The nose, 0.25 s at 2 m/s, braking at 3.6 m/s², and a margin of 8 mm and 3% of that way.
    needed = 0.229 + 0.5 + 0.556 + 0.04
    assert is_safe(JACKAL, (2, 0), (2, 0), wall_at(needed + 0.01))
    assert not is_safe(JACKAL, (2, 0), (2, 0), wall_at(needed - 0.01))


def test_it_slows_along_the_same_arc_before_it_stops():
    rule = StopRule(JACKAL, reaction_time=0.25)
    wish = np.array([1.0, 0.1])
    commands = np.array(
        [rule.nearest_safe(wish, np.zeros(2), wall_at(0.229 + gap)) for gap in (1, 0.2, 0.11, 0.005)]
    )
    assert commands[0, 0] == 1 > commands[1, 0] > commands[2, 0] > commands[3, 0] == 0
    assert commands[:3, 1] == pytest.approx(0.1 * commands[:3, 0])


def test_the_whole_footprint_counts_in_a_turn():
    beside_the_nose = [0.7 + 0.3j]
    assert is_safe(CART, (0.5, 0), (0.5, 0), beside_the_nose)
    assert is_safe(CART, (0, -0.5), (0, -0.5), beside_the_nose)
    assert not is_safe(CART, (0, 0.5), (0, 0.5), beside_the_nose)


def test_a_robot_may_leave_what_it_nearly_touches_but_not_what_is_inside_it():
    assert is_safe(JACKAL, (-0.2, 0), (0, 0), wall_at(0.232)) and not is_safe(
        JACKAL, (0.02, 0), (0, 0), wall_at(0.232)
    )
    assert not is_safe(JACKAL, (-0.2, 0), (0, 0), [0.15 + 0j])


def show(local_map, ranges, pose=HERE):
    """To the Jackal's lidar, which sees from -135° to 135°."""
    message = RawScan(np.broadcast_to(ranges, 271), np.radians(-135), np.radians(1), 0.1, 30.0)
    local_map.update(robot_scan(message, None, JACKAL.lidar), np.array(pose), interval=0.1)


def holds(local_map, point):
    return np.abs(local_map.points - point).min(initial=9) < 0.07


def test_the_local_map_keeps_what_is_hidden_or_behind_and_forgets_what_it_sees_through():
    local_map = LocalMap(JACKAL)
    show(local_map, 2.0)
    show(local_map, 1.0)
    assert holds(local_map, 2.055) and holds(local_map, 1.055)
    show(local_map, np.inf, pose=(0, 0, np.pi))
    assert holds(local_map, 1.055) and not holds(local_map, 0.055 + 1j)
    show(local_map, np.inf)
    assert not len(local_map.points)


def test_what_gives_no_reading_is_forgotten_only_after_three_scans():
    local_map = LocalMap(JACKAL)
    show(local_map, 2.0)
    kept = []
    for _ in range(3):
        show(local_map, np.nan)
        kept.append(holds(local_map, 2.055))
    assert kept == [True, True, False]


def test_the_local_map_does_not_grow_with_the_distance_driven():
    local_map = LocalMap(JACKAL)
    corridor = 1 / np.maximum(np.abs(np.sin(np.radians(np.arange(-135, 136)))), 0.01)
    sizes = []
    for x in np.arange(0, 100, 0.25):
        show(local_map, corridor, pose=(x, 0, 0))
        sizes.append(len(local_map.points))
    assert max(sizes[300:]) < 1.1 * max(sizes[100:200])


@pytest.mark.parametrize("earlier_pose", [(0, 0, 2.0), (-1, 0, 0)])
def test_the_space_behind_counts_as_seen_only_once_the_lidar_has_faced_it(earlier_pose):
    local_map = LocalMap(JACKAL)
    show(local_map, 5.0)
    assert not local_map.views.has_seen_behind(HERE, depth=0.2)
    show(local_map, 5.0, earlier_pose)
    show(local_map, 5.0)
    assert local_map.views.has_seen_behind(HERE, depth=0.2)
