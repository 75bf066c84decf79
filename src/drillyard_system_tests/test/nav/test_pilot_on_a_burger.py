"""The pilot against a Burger with the real one's habits, in simulated time, so that many cases run quickly."""

import itertools
import re

import numpy as np
import pytest

import drillyard
from drillyard.nav.drive.loading import make_pilot
from drillyard.nav.drive.status import Hold, SafetySettings
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.scans import Scan
from drillyard.nav.trips.watch import Watch
from drillyard_system_tests.checks.nav import MANUAL_POLICY
from drillyard_system_tests.real_burger import Link, RealBurger

POLICY = drillyard.load_policy("burger")
POSTS = [(1.0, 0.0, 0.1), (1.8, 0.7, 0.05)]
GOAL = np.array([2.0, 0.0])
START = 4.0  # by then even a late stream has begun to arrive
DAY = 86_400.0
LATE = (Hold.LATE_SCAN, Hold.LATE_ODOMETRY)


class Ride:
    def __init__(self, burger, policy=POLICY, **settings):
        self.burger = burger
        self.watch = Watch(make_pilot(policy, settings, "", SafetySettings()))
        self.holds = []
        self.run(START, is_driving=False)
        self.watch.begin(burger.time)
        self.watch.pilot.go_to(*GOAL)

    @property
    def has_arrived(self):
        return self.watch.pilot.has_arrived and np.hypot(*(GOAL - self.burger.pose[:2])) < 0.05

    def run(self, seconds, is_driving=True):
        """Until the time is up or the robot has arrived. Returns the last hold."""
        burger = self.burger
        watch = self.watch
        for step in range(round(100 * seconds)):
            burger.step()
            for stamp, pose in burger.odometry.receive(burger.time):
                watch.note_odometry(pose, stamp, burger.time)
            for stamp, ranges in burger.scans.receive(burger.time):
                message = RawScan(ranges, 0, np.radians(1), 0.12, 3.5)
                watch.note_scan(Scan(message, watch.pilot.robot.lidar), stamp, burger.time)
            if is_driving and not step % 5:
                burger.command(*watch.command(burger.time))
                self.holds.append(watch.pilot.hold)
                if watch.pilot.has_arrived:
                    break
        return self.holds[-1] if self.holds else None


@pytest.mark.parametrize(
    ("odometry", "scans"),
    [
        (Link(0.1, 21 * DAY), Link(0.1, 21 * DAY)),
        (Link(0.1, DAY), Link(0.1, DAY - 1.5)),
        (Link(0.1, DAY), Link(0.1, DAY - 0.2)),
        (Link(0.1, DAY), Link(0.1, DAY + 0.1)),
        (Link(0.0, DAY - 2), Link(0.4, DAY)),
        (Link(0.45), Link(0.0, 3 * DAY)),
    ],
)
def test_offset_clocks_and_a_slow_link_do_not_keep_it_from_arriving(odometry, scans):
    ride = Ride(burger := RealBurger(posts=POSTS, odometry=odometry, scans=scans))
    ride.run(30)
    assert ride.has_arrived and not burger.refused and burger.least_clearance > 0.02
    assert not set(LATE) & set(ride.holds) and np.mean([bool(hold) for hold in ride.holds]) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_it_rounds_a_thin_post_without_a_stop(seed):
    """Only simulated time can show this: after a hitch, the stop rule rightly wants more room, and may brake."""
    prompt = {"odometry": Link(0.0), "scans": Link(0.0)}
    burger = RealBurger((-2, -1.5, 2.8, 1.5), [(0.7, 0, 0.04)], lost_share=0.02, seed=seed, **prompt)
    (ride := Ride(burger)).run(30)
    assert ride.has_arrived and Hold.OBSTACLE not in ride.holds and burger.least_clearance > 0.02


@pytest.mark.parametrize("wall", [0.3, 4.5])
@pytest.mark.parametrize(("odometry", "scans"), [(0.1, 1), (0.1, 2), (1, 0.1), (2, 0.1), (1, 1), (2, 2)])
def test_a_steady_lag_stops_it_and_is_named(odometry, scans, wall):
    burger = RealBurger((-1, -1.5, wall, 1.5), odometry=Link(odometry, DAY), scans=Link(scans, DAY))
    hold = (ride := Ride(burger)).run(8)
    assert hold is (Hold.LATE_ODOMETRY if odometry >= 1 else Hold.LATE_SCAN)
    named = float(re.search(r"about ([\d.]+) s late", ride.watch.explain(hold))[1])
    tolerance = 0.5 if wall < 1 else 0.25  # before a wall it hardly moves, so more lags fit its scans
    assert named == pytest.approx(max(odometry, scans) + burger.commands.lag, abs=tolerance)
    assert burger.stands and burger.least_clearance > 0.02 and np.hypot(*burger.pose[:2]) < 0.25


@pytest.mark.parametrize("stream", ["odometry", "scans"])
def test_a_lag_that_sets_in_stops_it_until_the_link_recovers(stream):
    ride = Ride(burger := RealBurger(posts=POSTS, odometry=Link(offset=DAY), scans=Link(offset=DAY)))
    ride.run(2)
    getattr(burger, stream).lag = 1.5
    assert ride.run(7) in LATE and burger.stands
    getattr(burger, stream).lag = 0.1
    ride.run(30)
    assert ride.has_arrived and burger.least_clearance > 0.02


@pytest.mark.parametrize("stream", ["odometry", "scans"])
def test_a_stream_that_freezes_while_its_stamps_go_on_stops_it_for_good(stream):
    ride = Ride(burger := RealBurger(posts=POSTS))
    ride.run(2)
    link = getattr(burger, stream)
    send, frozen = link.send, link.queue[-1][1]
    link.send = lambda time, _: send(time, frozen)
    assert ride.run(2.5) in LATE and burger.stands
    stood_at = burger.pose
    assert "frozen" in ride.watch.explain(ride.run(12)) and (burger.pose == stood_at).all()


def test_a_clock_that_is_set_back_costs_only_a_pause():
    ride = Ride(burger := RealBurger(posts=POSTS, odometry=Link(offset=DAY), scans=Link(offset=DAY)))
    ride.run(2)
    burger.odometry.offset = burger.scans.offset = DAY - 1.5
    ride.run(30)
    assert ride.has_arrived and not set(LATE) & set(ride.holds)


@pytest.mark.parametrize("ahead", [0.12, 0.15])
@pytest.mark.parametrize("seed", range(4))
def test_a_rod_that_is_put_too_near_to_read_is_not_touched(ahead, seed):
    """At 0.15 m, noise lets the lidar read it now and then, but only as further off than it is."""
    burger = RealBurger((-1, -1.5, 2.8, 1.5), nearest_readable=0.16, lost_share=0.03, seed=seed)
    (ride := Ride(burger)).run(2, is_driving=False)
    rod = burger.place_of(ahead - 0.032 + 0.015, 0)
    burger.posts = [(rod.real, rod.imag, 0.015)]
    ride.run(1, is_driving=False)
    hold = ride.run(5)
    assert hold in (Hold.COVERED, Hold.OBSTACLE) and not burger.pose.any()
    burger.posts = []
    ride.run(30)
    assert ride.has_arrived


@pytest.mark.parametrize(("period", "scan_period"), [(0.2, 0.02), (0.4, 0.1), (0.1, 0.2), (0.2, 0.14)])
def test_the_policy_acts_at_its_own_period_whatever_the_lidars_rate(period, scan_period):
    burger, asked = RealBurger(scan_period=scan_period), []

    policy = drillyard.load_policy(MANUAL_POLICY)

    class Timed:
        about = policy.about
        require_fit = policy.require_fit

        def act(self, states):
            asked.append(burger.time)
            return policy.act(states)

    Ride(burger, Timed(), period=period).run(3)
    intervals = [after - before for before, after in itertools.pairwise(asked[1:])]
    assert np.mean(intervals) == pytest.approx(period, abs=0.01) and np.ptp(intervals) < 0.11
