"""What a real robot's scans and odometry allow."""

import dataclasses

import numpy as np
import pytest
import yaml

import drillyard
from drillyard.core.errors import InputError
from drillyard.nav.drive.loading import make_pilot, shipped_pilot_for
from drillyard.nav.drive.status import Command, Hold, SafetySettings
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.model import ROBOT_FILES
from drillyard.nav.robot.scans import Scan
from drillyard.nav.trips.watch import Watch
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy

ROOM = np.full(360, 2.0)


def always(action, **settings):
    """A watch over a policy of the manual's task that knows one action. 2 is straight on."""
    policy = Policy([Layer(np.zeros((26, 5), np.float32), np.eye(5, dtype=np.float32)[action], "linear")])
    watch = Watch(make_pilot(policy, settings, "", SafetySettings(patience=1000)))
    watch.pilot.go_to(1, 0)
    return watch


def new_watch():
    return always(2)


def show(watch, changes, now=0.0, room=ROOM):
    """A standing robot sees the room, but for these {degrees: range}. Returns why it would not drive on."""
    ranges = room.copy()
    ranges[list(changes)] = list(changes.values())
    watch.note_odometry(np.zeros(3), 100 + now, now)
    watch.note_scan(
        Scan(RawScan(ranges, 0, np.radians(1), 0.12, 3.5), watch.pilot.robot.lidar), 100 + now, now
    )
    return hold_of(watch, now)


def hold_of(watch, now):
    """The command is not sent, so the watch does not expect the robot to move."""
    watch.pilot.stand(None)
    watch.pilot.decide(np.zeros(3), np.zeros(2), now)
    return watch.fault(now) or watch.pilot.hold


def holds_for(*scans, room=ROOM):
    watch = new_watch()
    return [show(watch, changes, 0.2 * index, room) for index, changes in enumerate(scans)]


def patch(first, last, reading):
    return dict.fromkeys(range(first, last + 1), reading)


@pytest.mark.parametrize(
    ("changes", "hold"),
    [
        ({0: 0.13}, None),  # 6 cm before the body, so it may creep on
        ({90: 0.16}, None),
        ({20: -np.inf}, Hold.OBSTACLE),
        (patch(-25, 25, 0.0), None),
        (patch(-35, 35, np.nan), Hold.BLIND),
        (patch(-35, 35, 0.0) | {36: 3.45}, None),  # a corridor that outruns the lidar
        (patch(-35, 35, 0.0) | {36: 4.1}, None),  # as an LDS-01 reports it, beyond its own range_max
        (patch(-90, 90, np.inf), None),
    ],
)
def test_what_a_first_scan_allows(changes, hold):
    watch = new_watch()
    assert show(watch, changes) is hold
    assert (watch.command(0.1) == Command()) == bool(hold)


def test_readings_go_stale():
    watch = new_watch()
    show(watch, {})
    assert (watch.fault(0.49), watch.fault(0.51)) == (None, Hold.STALE_ODOMETRY)
    watch.note_odometry(np.zeros(3), 100.5, 0.5)
    assert watch.fault(0.51) is Hold.STALE_SCAN


def test_open_space_that_comes_into_view_is_not_blindness_and_a_cover_is():
    widening = [patch(-half, half, 0.0) for half in range(20, 90, 2)]
    assert holds_for(*widening, patch(0, 356, 0.0), widening[-1]) == [None] * 35 + [Hold.BLIND, None]


def test_a_scan_that_begins_late_is_not_taken_for_a_cover():
    watch = new_watch()
    show(watch, {})
    late = RawScan(ROOM[:328], np.radians(32), np.radians(1), 0.12, 3.5)
    watch.note_scan(Scan(late, watch.pilot.robot.lidar), 100.2, 0.2)
    assert hold_of(watch, 0.2) is None


def test_a_lidar_that_looks_backwards_is_blind():
    watch = new_watch()
    watch.note_odometry(np.zeros(3), 1, 0)
    watch.note_scan(
        Scan(RawScan(ROOM[:180], np.pi / 2, np.radians(1), 0.12, 3.5), watch.pilot.robot.lidar), 1, 0
    )
    assert hold_of(watch, 0) is Hold.BLIND


def nearest_known(watch):
    """From the lidar."""
    return np.linalg.norm(watch.pilot.local_map - watch.pilot.robot.lidar.position, axis=1).min()


def test_a_single_near_reading_counts_once_it_is_there_twice():
    watch = new_watch()
    nearest = []
    for index, changes in enumerate([{}, {-3: 0.128}, {}, {0: 0.2}, {0: 0.2}]):
        show(watch, changes, 0.2 * index)
        nearest.append(nearest_known(watch))
    assert nearest == pytest.approx([2, 2, 2, 2, 0.2])


@pytest.mark.parametrize("invalid", [0.0, np.nan, 0.05])
def test_a_new_invalid_patch_dead_ahead_holds_until_it_is_gone(invalid):
    narrow, wide = patch(-5, 5, invalid), patch(-50, 50, invalid)
    assert holds_for({}, narrow, {}, {}) == [None] * 4  # lost by chance
    assert holds_for({}, *[narrow] * 20, {}) == [None] * 2 + [Hold.COVERED] * 19 + [None]
    assert holds_for({}, *[wide] * 20, {}) == [None] + [Hold.COVERED] * 20 + [None]
    assert not any(holds_for({}, *[patch(80, 110, invalid)] * 5))


def test_a_rod_that_comes_too_near_to_read_is_not_forgotten_even_in_open_space():
    hall = np.where(np.abs(np.arange(360) - 180) < 155, 2.0, 0.0)
    coming = [patch(-2, 2, distance) for distance in (0.5, 0.4, 0.3, 0.2)]
    watch = new_watch()
    nearest = []
    for index, changes in enumerate([{}, *coming, *[{}] * 20, patch(-2, 2, 0.3)]):
        show(watch, changes, 0.2 * index, hall)
        nearest.append(nearest_known(watch))
    assert nearest == pytest.approx([2, 0.5, 0.4, 0.3, *[0.2] * 21, 0.3])


def test_legs_that_cross_open_space_leave_nothing_behind():
    hall = np.where(np.abs(np.arange(360) - 180) < 155, 2.0, 0.0)
    crossing = [patch(middle - 7, middle + 7, 0.5) for middle in range(-60, 61, 20)]
    holds = holds_for({}, *crossing, {}, {}, {}, room=hall)
    assert Hold.COVERED not in holds and not any(holds[-5:])  # it stands for them only at first


def test_under_one_percent_of_a_real_lidars_scans_stop_the_robot(lds01_recording):
    watch = new_watch()
    holds = []
    for arrival, topic, message in lds01_recording:
        stamp = message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
        if topic == "/odom":
            place, turn = message.pose.pose.position, message.pose.pose.orientation
            watch.note_odometry(np.array([place.x, place.y, 2 * np.arctan2(turn.z, turn.w)]), stamp, arrival)
        else:
            watch.note_scan(Scan(message, watch.pilot.robot.lidar), stamp, arrival)
            holds.append(hold_of(watch, arrival))
    # The lidar garbled two whole scans. The recorder also dozed off once, which is no fault of the scans.
    assert len(holds) == 339
    assert [hold for hold in holds if hold not in (None, Hold.STALE_ODOMETRY)] == [Hold.BLIND] * 2


@pytest.mark.parametrize(
    ("robot", "limit", "separation"), [("burger", 0.2097, 0.16), ("waffle", 0.26, 0.287)]
)
def test_the_hardest_turn_keeps_its_curve_within_the_wheels_limit(robot, limit, separation):
    watch = always(0, robot=robot)
    show(watch, {})
    speed, turn_rate = watch.command(0)
    assert turn_rate / speed == pytest.approx(1.5 / 0.15)
    assert limit - 1e-4 < speed + turn_rate * separation / 2 < limit


def test_a_policy_brings_its_period_and_random_rooms_are_no_map(manual_policy):
    slow = dataclasses.replace(drillyard.load_policy(manual_policy), about={"settings": {"period": 0.4}})
    assert make_pilot(slow, {}, "", SafetySettings()).period == 0.4
    with pytest.raises(InputError, match="world: random rooms are for training"):
        drillyard.load_pilot("burger", map="random")


def test_a_shipped_pilot_is_the_default_only_for_its_own_robot(tmp_path):
    described = yaml.safe_load(ROBOT_FILES["waffle"].read_text())
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(described))
    assert shipped_pilot_for(str(tmp_path / "mine.yaml")) == "waffle"
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(described | {"max_speed": 0.2}))
    with pytest.raises(InputError, match="train one with `drillyard train pilot --robot"):
        shipped_pilot_for(str(tmp_path / "mine.yaml"))
