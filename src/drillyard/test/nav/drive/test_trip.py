import numpy as np
import pytest

import drillyard
from drillyard.nav.drive.status import Command
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.scans import Scan
from drillyard.nav.trips.orders import Leg, Order
from drillyard.nav.trips.trip import Ending, GaveUp, Trip
from drillyard.nav.trips.watch import Watch


def leg(points, frame=""):
    return Leg(np.pad(np.array(points, float), ((0, 0), (0, 1))), None, frame)


class StandingRobot:
    """It stands at (1, 1) in odom, facing +x, and `map` is the same frame as odom."""

    odometry_frame = "odom"
    scan_fault = ""

    def __init__(self, **options):
        self.pilot = drillyard.load_pilot("burger", **options)
        self.watch = Watch(self.pilot)
        self.frames = {"odom": (0, 0), "map": (0, 0), "base": (1, 1)}
        self.listens = True

    def trip(self, x, y, frame="", map_frame=""):
        return Trip(self.watch, self, Order([leg([(x, y)], frame)]), 0.0, map_frame)

    def sense(self, now, ahead=3.0):
        ranges = np.full(360, 2.0)
        ranges[:] = ahead
        self.watch.note_odometry(np.array([1.0, 1, 0]), now, now)
        self.watch.note_scan(
            Scan(RawScan(ranges, 0, np.radians(1), 0.12, 3.5), self.pilot.robot.lidar), now, now
        )

    def command_fault(self):
        return "" if self.listens else "nobody listens"

    def is_local(self, frame):
        return frame in ("odom", "base")

    def pose_in(self, frame):
        return np.array([1.0, 1, 0]) if frame in self.frames else None

    def frame_in(self, frame, seen_from):
        if frame not in self.frames:
            return None
        pose = np.eye(4)
        pose[:2, 3] = self.frames[frame]
        return pose

    def why_missing(self, frame, seen_from):
        return f"{frame} is unknown"


def ending_of(trip, now):
    with pytest.raises(GaveUp) as ended:
        trip.command(now)
    return ended.value.ending, str(ended.value)


def test_a_goal_on_the_robot_is_anchored_where_it_first_was():
    robot = StandingRobot()
    trip = robot.trip(2, 0, "base")
    robot.sense(0.0)
    assert trip.command(0.0).speed > 0
    robot.frames["base"] = (5, 5)
    trip.command(0.1)
    assert (trip.status, trip.distance, trip.has_arrived) == ("Driving to (3.00, 1.00) in odom.", 2, False)


def test_a_robot_at_its_goal_stands():
    robot = StandingRobot()
    trip = robot.trip(1.01, 1)
    robot.sense(0.0)
    assert trip.command(0.0) == Command() and trip.has_arrived


@pytest.mark.parametrize(
    ("ahead", "listens", "ending", "reason"),
    [(-np.inf, True, Ending.BLOCKED, "an obstacle"), (2.0, False, Ending.SENSOR_FAULT, "nobody listens")],
)
def test_it_waits_for_its_patience_and_then_gives_up(ahead, listens, ending, reason):
    robot = StandingRobot(patience=3)
    robot.listens = listens
    trip = robot.trip(3, 1)
    for now in np.arange(0, 3, 0.2):
        robot.sense(now, ahead)
        assert trip.command(now) == Command() and reason in trip.stopped_for
    robot.sense(3.1, ahead)
    assert ending_of(trip, 3.1) == (ending, f"gave up: {trip.stopped_for}")


def test_an_unknown_frame_gets_its_own_wait_whatever_the_patience():
    robot = StandingRobot(patience=1)
    trip = robot.trip(3, 1, "kitchen")
    robot.sense(6.9)
    assert trip.command(6.9) == Command() and trip.status == "Stopped: kitchen is unknown."
    assert ending_of(trip, 7.1) == (Ending.UNKNOWN_FRAME, "kitchen is unknown")


def test_a_goal_has_a_time_limit_and_must_be_finite():
    robot = StandingRobot(time_limit=5)
    assert ending_of(robot.trip(3, 1), 5.1)[0] is Ending.TIMED_OUT
    with pytest.raises(GaveUp, match="not finite"):
        robot.trip(np.nan, 1)


def test_a_goal_that_the_map_has_no_way_to(map_of, two_rooms):
    two_rooms[:, 59:61] = 0
    robot = StandingRobot(map=map_of(two_rooms).settings.world)
    robot.sense(0.0)
    assert robot.trip(2, 2, map_frame="map").command(0.0).speed > 0
    assert ending_of(robot.trip(5, 1, map_frame="map"), 0.1)[0] is Ending.NO_ROUTE


def test_each_waypoint_has_its_own_frame_and_counts_towards_what_remains():
    robot = StandingRobot()
    trip = Trip(
        robot.watch, robot, Order([leg([(0.1, 0)], "base"), leg([(2, 1)], "map"), leg([(2, 4)])]), 0.0
    )
    robot.sense(0.0)
    trip.command(0.0)
    assert (trip.status, len(trip.legs)) == ("Driving to (2.00, 1.00) in odom.", 2)
    assert trip.command(0.1).speed > 0 and trip.remaining == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(
    ("frame", "ahead", "ending", "seconds"),
    [("map", -np.inf, Ending.BLOCKED, 3), ("kitchen", 3.0, Ending.UNKNOWN_FRAME, 7)],
)
def test_a_planners_new_paths_do_not_renew_the_patience(frame, ahead, ending, seconds):
    robot = StandingRobot(patience=3)
    order = Order([leg([(1, 1), (3, 1)], frame)], is_path=True)
    trip = Trip(robot.watch, robot, order, 0.0)
    for now in np.arange(0, seconds, 0.25):
        trip.change(order, now)
        robot.sense(now, ahead)
        assert trip.command(now) == Command()
    robot.sense(seconds + 0.1, ahead)
    assert ending_of(trip, seconds + 0.1)[0] is ending


def test_a_localiser_that_falls_silent_is_told_from_an_unknown_frame():
    robot = StandingRobot(patience=1)
    trip = robot.trip(3, 1, "map")
    robot.sense(0.0)
    trip.command(0.0)
    del robot.frames["map"]
    robot.sense(1.1)
    assert ending_of(trip, 1.1)[0] is Ending.LOST_FRAME


def test_a_scan_that_is_read_late_is_placed_where_it_was_taken():
    """At 2 m/s towards a wall at x = 8, a tenth of a second would move the wall by 20 cm."""
    watch = Watch(drillyard.load_pilot("jackal"))
    lidar = watch.pilot.robot.lidar
    angles = np.radians(np.arange(-135, 136))
    rng = np.random.default_rng(0)
    now = 0.0
    for tick in range(120):
        sent = 0.02 * tick
        now = max(now, sent + rng.choice([0.0, 0.1], p=[0.9, 0.1]))
        x = 2 * sent
        watch.note_odometry(np.array([x, 0, 0]), 100 + sent, now)
        if tick % 5 == 4:
            ranges = np.where(np.abs(angles) < 1, (8 - x - lidar.position[0]) / np.cos(angles), np.inf)
            watch.note_scan(Scan(RawScan(ranges, angles[0], np.radians(1), 0.1, 30), lidar), 100 + sent, now)
            assert watch.pilot.local_map[:, 0] == pytest.approx(8, abs=0.02)
    assert len(watch.pilot.local_map) > 50


@pytest.mark.parametrize("is_path", [False, True])
def test_a_robot_that_did_not_move_is_tried_again_for_a_new_goal_but_not_for_each_path(is_path):
    robot = StandingRobot()
    order = Order([leg([(1, 1), (3, 1)])], is_path)
    trip = Trip(robot.watch, robot, order, 0.0)
    for now in np.arange(0, 4, 0.1):
        robot.sense(now)
        trip.command(now)
    assert "the odometry lags" in trip.stopped_for
    trip.change(order, 4.0)
    robot.sense(4.0)
    assert (trip.command(4.0) == Command()) == is_path
