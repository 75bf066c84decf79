"""`load_pilot` as a user's program calls it, with a simulated robot."""

import math
import subprocess
import sys

import numpy as np
import pytest
import yaml

import drillyard
from drillyard.core.errors import InputError
from drillyard.nav.drive.status import Hold
from drillyard.nav.robot.frames import as_points
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.real_lidars import LIDARS
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.sim.sweeps import swept_clearance
from drillyard.nav.world.files import read_world
from drillyard.nav.world.world import WorldSet

ONE = np.zeros(1, int)


def wall(x, y, length, thickness):
    return {"center": [x, y], "size": [length, thickness]}


def room(half_x, half_y, *inner):
    along = [wall(0, side * half_y, 2 * half_x, 0.1) for side in (-1, 1)]
    across = [wall(side * half_x, 0, 0.1, 2 * half_y) for side in (-1, 1)]
    return {"walls": [*along, *across, *inner]}


class Ride:
    """The robot starts at the origin, and answers late and sluggishly."""

    def __init__(self, folder, name, world, has_map=False, lidar=None, **safety):
        self._folder = folder
        worlds = self._worlds_of(world)
        self.pilot = drillyard.load_pilot(name, map=folder / "world.yaml" if has_map else None, **safety)
        robot = self.pilot.robot
        self.lidar = robot.lidar.replaced_by(LIDARS[lidar]) if lidar else robot.lidar
        self.simulator = EmbeddedSimulator(worlds, robot, beams=4, count=1)
        episodes = np.zeros(1, EPISODE)
        fields = {
            "period": self.pilot.period,
            "delay": 0.05,
            "lag": 0.05,
            "wheel_gain": 1,
            "lidar_noise": 0.01,
        }
        for field, value in (fields | {"turn_acceleration": robot.max_turn_acceleration}).items():
            episodes[field] = value
        self.simulator.place(ONE, episodes)
        self.poses = [np.zeros(3)]
        self.commands = []
        self._rng = np.random.default_rng(0)

    def change_world(self, world):
        self.simulator.worlds = self._worlds_of(world)

    def run(self, seconds=90):
        """Until it has arrived. Returns the status."""
        for _ in range(round(seconds / self.pilot.period)):
            scan = self.simulator.raw_scan(0, self._rng, self.lidar)
            (velocity,) = self.simulator.velocities(ONE)
            time = len(self.commands) * self.pilot.period
            self.commands.append(self.pilot.command(scan, tuple(self.poses[-1]), tuple(velocity), time))
            readings = self.simulator.advance(ONE, np.array(self.commands[-1:]))
            assert swept_clearance(self.simulator, ONE, self.poses[-1], self.pilot.robot.shape) > 0
            self.poses.append(readings.pose[0])
            if self.pilot.status == "arrived":
                break
        return self.pilot.status

    def reaches(self, x, y, yaw=None):
        self.pilot.go_to(x, y, yaw)
        assert self.run() == "arrived"
        self.run(1)
        pose = self.poses[-1]
        is_aligned = yaw is None or abs(math.remainder(pose[2] - yaw, math.tau)) < 0.1
        return math.dist(pose[:2], (x, y)) < 0.05 and is_aligned and self.commands[-1] == (0, 0)

    @property
    def path(self):
        return as_points(np.array(self.poses))

    def _worlds_of(self, world):
        (self._folder / "world.yaml").write_text(yaml.safe_dump(world))
        return WorldSet([read_world(self._folder / "world.yaml")])


@pytest.mark.parametrize("name", ["burger", "waffle", "jackal"])
def test_it_ends_at_its_goal_with_its_heading_and_within_its_limits(tmp_path, name):
    ride = Ride(tmp_path, name, room(3, 2) | {"posts": [{"center": [1, 0], "radius": 0.2}]})
    assert ride.reaches(2, 0.1, yaw=2.5) and ride.reaches(2.05, 0.2, yaw=-1) and ride.reaches(0, -1)
    robot = ride.pilot.robot
    speeds, turn_rates = np.abs(ride.commands).T
    assert (speeds + turn_rates * robot.wheel_separation / 2).max() <= robot.max_wheel_speed
    assert np.diff(speeds).max() <= robot.max_acceleration * robot.period + 1e-9


@pytest.mark.parametrize(("width", "lidar"), [(0.7, None), (0.4, None), (0.4, "lds01"), (0.4, "lds02")])
def test_the_burger_enters_a_dead_end_and_comes_out_again(tmp_path, width, lidar):
    sides = [wall(1.9, side * (width / 2 + 0.05), 1.2, 0.1) for side in (-1, 1)]
    door = [wall(0.5, side * 1.2, 0.1, 1.6) for side in (-1, 1)]
    ride = Ride(tmp_path, "burger", room(2.5, 2, *sides, *door), lidar=lidar)
    assert ride.reaches(2.15, 0) and ride.reaches(0, 0)


def test_with_no_map_it_finds_its_way_out_of_a_trap(tmp_path):
    trap = [wall(2, 0, 0.1, 3), wall(1, 1.5, 2, 0.1), wall(1, -1.5, 2, 0.1)]
    assert Ride(tmp_path, "jackal", room(6, 4, *trap)).reaches(4, 0)


def test_with_a_map_it_takes_the_other_door_when_one_is_shut(tmp_path):
    partition = [wall(2, -2.3, 0.1, 3.4), wall(2, 3.3, 0.1, 5.4)]
    ride = Ride(tmp_path, "jackal", room(5, 8, *partition, wall(2, -6, 0.1, 4)), has_map=True)
    ride.change_world(room(5, 8, *partition, wall(2, -6, 0.1, 4), wall(2, 0, 0.1, 1.3)))
    assert ride.reaches(4, 0) and ride.path.imag.max() > 6


def test_it_waits_before_a_shut_door_and_forgets_it_once_it_opens(tmp_path):
    partition = [wall(1.5, side * 1.3, 0.1, 1.4) for side in (-1, 1)]
    ride = Ride(tmp_path, "jackal", room(3, 2, *partition, wall(1.5, 0, 0.1, 1.3)), patience=3)
    ride.pilot.go_to(2.3, 0)
    assert ride.run(25) == "obstacles block every way to the goal" and ride.commands[-1] == (0, 0)
    ride.change_world(room(3, 2, *partition))
    assert ride.run() == "arrived"
    assert not (np.abs(as_points(ride.pilot.local_map) - 1.5) < 0.4).any()


def test_it_follows_a_loop_and_leaves_it_only_for_an_obstacle(tmp_path):
    ride = Ride(tmp_path, "jackal", room(7, 7) | {"posts": [{"center": [0, 6], "radius": 0.2}]})
    loop = 3j - 3j * np.exp(1j * np.linspace(0, 2 * np.pi, 50))
    ride.pilot.follow(np.c_[loop.real, loop.imag])
    assert ride.run() == "arrived" and ride.path.imag.max() > 5
    away_from_post = ride.path[np.abs(ride.path - 6j) > 3]
    assert np.abs(np.abs(away_from_post - 3j) - 3).max() < 0.35


def test_it_enters_a_corner_in_which_it_could_not_turn_at_the_heading_that_it_needs(tmp_path):
    assert Ride(tmp_path, "jackal", room(3, 2)).reaches(2.66, 1.68, yaw=np.pi / 2)
    assert Ride(tmp_path, "jackal", room(3, 2)).reaches(2.66, 1.68, yaw=np.pi)


def test_a_goal_that_was_cramped_for_a_moment_is_driven_to_directly(tmp_path):
    ride = Ride(tmp_path, "jackal", room(4, 3) | {"posts": [{"center": [1.2, 0.35], "radius": 0.08}]})
    ride.pilot.go_to(1.2, 0, yaw=np.pi)
    ride.run(0.2)
    assert ride.pilot.route[-1] != pytest.approx((1.2, 0))
    ride.change_world(room(4, 3))
    ride.run(0.3)
    assert ride.pilot.route[-1] == pytest.approx((1.2, 0))


def test_a_robot_that_cannot_see_behind_does_not_reverse_until_it_has_looked(tmp_path):
    ride = Ride(tmp_path, "jackal", room(3, 2))
    assert ride.reaches(-0.15, 0)
    first_reverse = next((index for index, (speed, _) in enumerate(ride.commands) if speed < 0), None)
    assert first_reverse is None or abs(ride.poses[first_reverse][2]) > 0.3


def scan_of_wall(ahead):
    angles = np.linspace(-2.356, 2.356, 720)
    ranges = np.where(np.cos(angles) > 0.01, ahead / np.cos(angles), np.inf)
    return RawScan(ranges, angles[0], angles[1] - angles[0], 0.1, 30.0)


def test_readings_that_make_no_sense_give_zero_and_a_reason():
    pilot = drillyard.load_pilot("Jackal")
    clear = scan_of_wall(20)
    assert (pilot.command(clear, (0, 0, 0), (0, 0), 0), pilot.status) == ((0, 0), "it has no goal")
    pilot.go_to(5, 0)
    for scan, pose, reason in [
        (clear._replace(angle_increment=0.0), (0, 0, 0), "the scan is unusable: the scan's angles"),
        (clear._replace(ranges=[]), (0, 0, 0), "most of the view ahead is invalid"),
        (clear, (0, np.nan, 0), "the pose, the velocity or the time is not finite"),
    ]:
        assert pilot.command(clear, (0, 0, 0), (0, 0), 0).speed > 0 and pilot.status == "driving"
        assert pilot.command(scan, pose, (0, 0), 0) == (0, 0) and pilot.status.startswith(reason)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pilot: pilot.go_to(np.inf, 0), "the goal is not finite"),
        (lambda pilot: pilot.go_to(1, 0, np.nan), "yaw is not finite"),
        (lambda pilot: pilot.follow([]), "the path must be one or more rows"),
        (lambda pilot: pilot.follow([[0, 0], [1e6, 0]]), "the path is longer than"),
        (lambda pilot: pilot.command(scan_of_wall(3), (0, 0), (0, 0), 0), "the pose holds x, y, yaw"),
        (lambda pilot: drillyard.load_pilot("burgr"), "there is no run or model at burgr"),
        (lambda pilot: drillyard.load_pilot("burger", patients=3), "did you mean 'patience'"),
    ],
)
def test_a_wrong_call_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(drillyard.load_pilot("burger"))


def test_a_policy_of_the_manuals_task_drives_too(tmp_path, manual_policy):
    ride = Ride(tmp_path, manual_policy, room(3, 2) | {"posts": [{"center": [1, 0], "radius": 0.2}]})
    assert ride.reaches(2, 0, yaw=1)


def test_it_routes_and_drives_with_numpy_alone():
    code = """
import sys, types
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "numba", "scipy", "gymnasium", "h5py", "matplotlib", "PIL"]))
import drillyard, drillyard.nav.trips.trip
pilot = drillyard.load_pilot("burger")
pilot.go_to(2, 0)
ranges = [0.6] * 20 + [3.0] * 320 + [0.6] * 20
scan = types.SimpleNamespace(ranges=ranges, angle_min=0, angle_increment=0.017453, range_min=0.12, range_max=3.5)
print(pilot.command(scan, (0, 0, 0), (0, 0), 0).speed > 0, abs(pilot.route[:, 1]).max() > 0.3)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True True\n"


@pytest.mark.parametrize(("name", "world"), [("burger", "random"), ("waffle", "random"), ("jackal", "barn")])
def test_the_shipped_pilots_master_unseen_worlds(name, world):
    scores = drillyard.evaluate(name, 12, seed=2000, world=world)
    assert scores["success_rate"] > 0.9 and scores["path_ratio"] < 1.2 and scores["robot"] == name
    assert (
        scores["mean_seconds"] < scores["baseline"]["mean_seconds"] * 1.2
        and scores["nearest_approach"] > 0.02
    )


def follow_a_planner(ride, goal, yaw=None, seconds=60):
    """It knows of no obstacle, and plans a straight path each second."""
    for _ in range(seconds):
        ride.pilot.update_path(np.linspace(ride.poses[-1][:2], goal, 50), yaw)
        if ride.run(1) in ("arrived", Hold.BLOCKED.value):
            break
    return ride.pilot.status


@pytest.mark.parametrize("name", ["burger", "jackal"])
def test_a_new_path_each_second_does_not_make_it_stutter(tmp_path, name):
    world = room(6, 2) | {"posts": [{"center": [2.5, 0], "radius": 0.2}]}
    once = Ride(tmp_path, name, world)
    once.pilot.follow([(0, 0), (5, 0)], yaw=1.0)
    assert once.run() == "arrived"
    often = Ride(tmp_path, name, world)
    assert follow_a_planner(often, (5, 0), yaw=1.0) == "arrived"
    speeds = np.array(often.commands)[:, 0]
    on_the_way = (often.path[:-1].real > 1) & (often.path[:-1].real < 4)
    assert speeds[on_the_way].min() > 0.3 * often.pilot.robot.top_speed
    assert len(often.commands) < 1.1 * len(once.commands)


def test_new_paths_through_a_wall_do_not_keep_it_from_giving_up(tmp_path):
    ride = Ride(tmp_path, "burger", room(1, 0.6), patience=4)
    assert follow_a_planner(ride, (3, 0), seconds=30) == Hold.BLOCKED.value


@pytest.mark.parametrize(("name", "limit"), [("burger", 0.05), ("jackal", 0.1), ("jackal", 0.8)])
def test_a_speed_limit_is_kept_and_is_no_stall(tmp_path, name, limit):
    ride = Ride(tmp_path, name, room(4, 2) | {"posts": [{"center": [1.2, 0], "radius": 0.15}]})
    ride.pilot.limit_speed(limit)
    assert ride.reaches(2.4, 0) and not ride.pilot.recoveries
    assert np.abs(ride.commands)[:, 0].max() == pytest.approx(limit)
    ride.pilot.limit_speed(None)
    assert ride.reaches(-1, 0) and np.abs(ride.commands)[:, 0].max() > 1.5 * limit
    with pytest.raises(InputError, match="above 0"):
        ride.pilot.limit_speed(math.nan)
