import dataclasses
import subprocess
import sys

import numpy as np
import pytest

import drillyard
from drillyard.core.errors import InputError
from drillyard.nav.drive.pilot import GENERAL_POLICY, Command, Hold, Pilot, SafetySettings, driving_settings
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.scans import Scan
from drillyard.nav.settings import NavSettings
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy

ROOM = np.full(360, 2.0)
GOAL = np.array([1.0, 0])


def new_pilot(**settings):
    return Pilot(drillyard.load_policy(GENERAL_POLICY), NavSettings(**settings), SafetySettings())


def show(pilot, changes, now=0.0, room=ROOM):
    """A standing robot sees the room, but for these {degrees: range}. Returns why it holds."""
    ranges = room.copy()
    ranges[list(changes)] = list(changes.values())
    pilot.note_odometry(np.zeros(3), 100 + now, now)
    pilot.note_scan(Scan(RawScan(ranges, 0, np.radians(1), 0.12, 3.5), pilot.robot.lidar), 100 + now, now)
    return pilot.hold(now)


def holds_for(*scans, room=ROOM):
    pilot = new_pilot()
    return [show(pilot, changes, 0.2 * index, room) for index, changes in enumerate(scans)]


def patch(first, last, reading):
    return dict.fromkeys(range(first, last + 1), reading)


@pytest.mark.parametrize(
    ("changes", "hold"),
    [
        ({0: 0.22}, None),  # 0.15 m, and 0.064 m to react and brake
        ({0: 0.21}, Hold.OBSTACLE),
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
    pilot = new_pilot()
    assert show(pilot, changes) is hold
    assert (pilot.command(np.zeros(3), GOAL, 0.1) == Command()) == bool(hold)


def test_readings_go_stale():
    pilot = new_pilot()
    show(pilot, {})
    assert (pilot.hold(0.49), pilot.hold(0.51)) == (None, Hold.STALE_ODOMETRY)
    pilot.note_odometry(np.zeros(3), 100.5, 0.5)
    assert pilot.hold(0.51) is Hold.STALE_SCAN


def test_open_space_that_comes_into_view_is_not_blindness_and_a_cover_is():
    widening = [patch(-half, half, 0.0) for half in range(20, 90, 2)]
    assert holds_for(*widening, patch(0, 356, 0.0), widening[-1]) == [None] * 35 + [Hold.BLIND, None]


def test_a_lidar_that_looks_backwards_is_blind():
    pilot = new_pilot()
    pilot.note_odometry(np.zeros(3), 1, 0)
    pilot.note_scan(Scan(RawScan(ROOM[:180], np.pi / 2, np.radians(1), 0.12, 3.5), pilot.robot.lidar), 1, 0)
    assert pilot.hold(0) is Hold.BLIND


def test_a_single_near_reading_counts_once_it_is_there_twice():
    assert holds_for({}, {-3: 0.128}, {}, {0: 0.2}, {0: 0.2}) == [None] * 4 + [Hold.OBSTACLE]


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
    holds = holds_for({}, *coming, *[{}] * 20, patch(-2, 2, 0.3), room=hall)
    assert holds == [None] * 4 + [Hold.OBSTACLE] * 21 + [None]


def test_legs_that_cross_open_space_leave_nothing_behind():
    hall = np.where(np.abs(np.arange(360) - 180) < 155, 2.0, 0.0)
    crossing = [patch(middle - 7, middle + 7, 0.5) for middle in range(-60, 61, 20)]
    assert not any(holds_for({}, *crossing, {}, {}, {}, room=hall))


def test_under_one_percent_of_a_real_lidars_scans_stop_the_robot(lds01_recording):
    pilot, holds = new_pilot(), []
    for arrival, topic, message in lds01_recording:
        stamp = message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
        if topic == "/odom":
            place, turn = message.pose.pose.position, message.pose.pose.orientation
            pilot.note_odometry(np.array([place.x, place.y, 2 * np.arctan2(turn.z, turn.w)]), stamp, arrival)
        else:
            pilot.note_scan(Scan(message, pilot.robot.lidar), stamp, arrival)
            holds.append(pilot.hold(arrival))
    # The lidar garbled two whole scans. The recorder also dozed off once, which is no fault of the scans.
    assert len(holds) == 339
    assert [hold for hold in holds if hold not in (None, Hold.STALE_ODOMETRY)] == [Hold.BLIND] * 2


@pytest.mark.parametrize(
    ("robot", "limit", "separation"), [("burger", 0.2097, 0.16), ("waffle", 0.26, 0.287)]
)
def test_the_hardest_turn_keeps_its_curve_within_the_wheels_limit(robot, limit, separation):
    always_hard_left = Policy([Layer(np.zeros((26, 5), np.float32), np.float32([1, 0, 0, 0, 0]), "linear")])
    pilot = Pilot(always_hard_left, NavSettings(robot=robot), SafetySettings())
    show(pilot, {})
    speed, turn_rate = pilot.command(np.zeros(3), GOAL, 0)
    assert turn_rate / speed == pytest.approx(1.5 / 0.15)
    assert limit - 1e-4 < speed + turn_rate * separation / 2 < limit


def test_a_policy_brings_its_period_and_random_rooms_are_no_map():
    policy = drillyard.load_policy(GENERAL_POLICY)
    slow = dataclasses.replace(policy, about={"settings": {"period": 0.4}})
    assert driving_settings(slow, {}, is_shipped=False).period == 0.4
    with pytest.raises(InputError, match="world: random rooms are for training"):
        driving_settings(policy, {"world": "random"}, is_shipped=True)


def test_the_shipped_policy_does_not_drive_another_robot():
    with pytest.raises(InputError, match="--robot waffle"):
        driving_settings(drillyard.load_policy(GENERAL_POLICY), {"robot": "waffle"}, is_shipped=True)


@pytest.mark.parametrize("stage", [1, 2, 3, 4])
def test_the_shipped_policy_masters_stages_that_it_never_saw(stage):
    assert drillyard.evaluate(GENERAL_POLICY, stage=stage)["success_rate"] >= 0.95


def test_the_shipped_policy_masters_new_rooms():
    # Its settings were chosen with the rooms of the first few seeds in view.
    sets_of_rooms = [drillyard.evaluate(GENERAL_POLICY, 400, seed) for seed in range(1000, 1020)]
    assert {scores["world"] for scores in sets_of_rooms} == {"random"}
    rate = np.mean([scores["success_rate"] for scores in sets_of_rooms])
    assert rate >= 0.94
    assert rate >= np.mean([scores["baseline"]["success_rate"] for scores in sets_of_rooms]) + 0.02


def test_driving_needs_no_heavy_library():
    code = """
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "numba", "scipy", "gymnasium", "h5py", "matplotlib"]))
import drillyard.nav.drive.trip
print(drillyard.load_policy(drillyard.nav.drive.pilot.GENERAL_POLICY).act([[1, 1.5] + [3] * 24]))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) in ("[0]\n", "[1]\n")  # left
