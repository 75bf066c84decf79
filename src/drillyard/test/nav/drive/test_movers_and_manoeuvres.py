import numpy as np
import pytest

from drillyard.nav.drive.giving_way import GivingWay
from drillyard.nav.drive.steering import Situation
from drillyard.nav.drive.stop_rule import StopRule
from drillyard.nav.perception.local_map import LocalMap
from drillyard.nav.robot.frames import compose
from drillyard.nav.robot.model import Robot, find_robot
from drillyard.nav.robot.scans import robot_scan
from drillyard.nav.routes.courses import Courses
from drillyard.nav.routes.lattice import find_manoeuvre
from drillyard.nav.world.moving import MOVER

JACKAL = find_robot("jackal")
CART = Robot(footprint=((0.6, 0.2), (0.6, -0.2), (-0.4, -0.2), (-0.4, 0.2)), max_speed=0.6)
NO_POINTS = np.empty(0, complex)


def watched(world_of, path, poses, robot=JACKAL, speed=0.5):
    """The local map of a robot that takes these poses, one a period, beside a post and a mover."""
    world = {
        "posts": [{"center": [2, -2], "radius": 0.3}],
        "movers": [{"radius": 0.25, "speed": speed, "path": path}],
    }
    worlds = world_of(world | {"goals": {"area": [[-5, -5], [5, 5]]}}).worlds
    local_map = LocalMap(robot)
    rng = np.random.default_rng(0)
    for step, pose in enumerate(np.array(poses, float)):

        def cast(angles, pose=pose, clock=robot.period * step):
            return worlds.cast_from(compose(pose, robot.lidar.mount), angles, 30.0, clock)[0]

        local_map.update(robot_scan(robot.lidar.scan(cast, 0.01, rng), None, robot.lidar), pose, robot.period)
    return local_map


def test_a_slow_robot_follows_what_only_creeps(world_of):
    local_map = watched(world_of, [[1, 0], [0, 0]], [(0, 0, 0)] * 41, find_robot("burger"), speed=0.045)
    (found,) = local_map.movers.known
    assert found["velocity"] == pytest.approx(-0.045, abs=0.02)


def test_a_mover_is_followed_from_a_moving_robot_and_leaves_no_trail(world_of):
    local_map = watched(world_of, [[3, 2], [3, -3]], [(0.04 * step, 0, 0.02 * step) for step in range(31)])
    (found,) = local_map.movers.known
    assert (found["center"], found["radius"]) == pytest.approx((3 + 0.5j, 0.25), abs=0.05)
    assert found["velocity"] == pytest.approx(-0.5j, abs=0.08)
    assert np.abs(local_map.fixed - (2 - 2j)).max() < 0.35


def test_a_mover_that_leaves_the_view_is_expected_to_go_on(world_of):
    (found,) = watched(world_of, [[0.5, 1], [-5, 1]], [(0, 0, 0)] * 61).movers.known
    assert found["center"] == pytest.approx(-2.5 + 1j, abs=0.4)


def test_what_routes_may_doubt_the_stop_rule_still_knows(world_of):
    """The post is behind the robot, out of its lidar's view, from the second scan on."""
    far_off = [[40, 0], [41, 0]]
    local_map = watched(world_of, far_off, [(0, 0, -np.pi / 4), (0, 0, 3 * np.pi / 4)])
    known = len(local_map.fixed)
    local_map.doubt_distant(0j)
    scan = JACKAL.lidar.scan(lambda angles: np.full(len(angles), np.inf), 0, np.random.default_rng(0))
    local_map.update(robot_scan(scan, None, JACKAL.lidar), np.array([0, 0, 3 * np.pi / 4]), 0.1)
    assert not len(local_map.fixed) and len(local_map.points) == known > 10


def mover(center, velocity):
    return np.array([(center, velocity, 0.25, abs(velocity))], MOVER)


def given_way(wish, movers, fixed=NO_POINTS):
    courses = Courses(1, spacing=0.1, longest_step=0.2)
    courses.set_route(0, np.linspace(0, 9 + 0j, 91))
    standing = Situation(
        np.zeros(3), np.zeros(2), np.zeros(2), fixed, movers, True, None, courses, None, None
    )
    return GivingWay(JACKAL)(np.array(wish, float), standing, fixed)


def test_a_wish_is_changed_only_if_it_would_meet_the_mover():
    assert given_way((1, 0), mover(1.5 + 0.8j, 0.5j)).tolist() == [1, 0]
    assert given_way((1, 0), mover(1.5 + 0.8j, -0.5j)).tolist() != [1, 0]


def test_the_stop_rule_brakes_for_one_that_it_would_drive_into_and_not_for_one_that_chases_it():
    def allowed(movers):
        cruising = np.array([1.0, 0.0])
        return StopRule(JACKAL, reaction_time=0.25).nearest_safe(cruising, cruising, NO_POINTS, movers)[0]

    assert allowed(mover(1.3, 0)) == 1  # it needs 0.39 m, and has 0.82
    assert allowed(mover(1.3, -1.2)) < 0.7
    assert allowed(mover(-0.6, 2)) == 1


def test_a_standing_robot_steps_aside_but_not_through_a_wall():
    coming = mover(1.2j, -0.5j)
    wall_ahead = 0.3 + 1j * np.linspace(-2, 2, 400)
    assert given_way((0, 0), coming)[0] != 0
    assert given_way((0, 0), coming, wall_ahead)[0] < 0


def wall_with_door(x, y, width):
    along = np.linspace(width / 2, 2, 150)
    return x + 1j * (y + np.r_[along, -along])


def test_a_long_robot_is_lined_up_for_a_door_beside_its_way():
    points = wall_with_door(0.9, 0.3, width=0.48)
    route = np.r_[np.linspace(0, 0.4 + 0.3j, 8), np.linspace(0.45, 2, 24) + 0.3j]
    positions, headings, _ = find_manoeuvre(CART.shape, points, route, margin=0.015, may_reverse=True)
    assert abs(positions[-1] - route[-1]) < 0.35
    assert CART.shape.distance((points - positions[:, None]) * np.exp(-1j * headings[:, None])).min() > 0.01


def test_no_manoeuvre_leads_through_a_door_that_is_too_narrow():
    points = np.r_[
        wall_with_door(0.9, 0, width=0.41), np.add.outer(np.linspace(-2, 0.9, 99), [2j, -2j]).ravel()
    ]
    assert (
        find_manoeuvre(CART.shape, points, np.linspace(0, 2 + 0j, 30), margin=0.015, may_reverse=False)
        is None
    )
