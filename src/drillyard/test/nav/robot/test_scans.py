import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drillyard.core.errors import InputError
from drillyard.nav import resample_scan
from drillyard.nav.robot.beams import beam_angles
from drillyard.nav.robot.lidar import Lidar, RawScan
from drillyard.nav.robot.scans import Scan, robot_scan

DEGREE = np.radians(1)


def scan_of(*fields):
    return Scan(RawScan(*fields), Lidar(range=(0.12, 3.5)))


def post_scan(angles, direction, radius, background=3.0):
    """A post whose surface is 1 m away, in a round room."""
    along, across = (1 + radius) * np.cos(angles - direction), (1 + radius) * np.sin(angles - direction)
    hit = (abs(across) < radius) & (along > 0)
    return np.where(hit, along - np.sqrt(abs(radius**2 - across**2)), background)


def test_zeros_are_neither_a_collision_nor_an_obstacle():
    scan = scan_of([1.905, 0, 0, 0, 0, 0, 1.563] + [2.0] * 353, 0, DEGREE, 0.12, 3.5)
    assert scan.nearest == 1.563
    assert scan.resample()[0] == pytest.approx(1.905) and scan.resample().min() >= np.float32(1.563)


@pytest.mark.parametrize(("count", "first"), [(243, 0.02), (258, 0.6), (251, 0.3)])
def test_a_post_stays_at_40_degrees_while_the_scan_changes_shape(count, first):
    increment = (2 * np.pi - first) / count
    ranges = post_scan(first + increment * np.arange(count), np.radians(40), 0.05)
    ranges[np.random.default_rng(count).random(count) < 0.1] = np.nan
    beams = resample_scan(ranges, first, increment, 0, 100)
    assert beams.argmin() == 5 and beams[5] == pytest.approx(1, abs=0.02)  # beam 5 is at 38.3°
    assert np.delete(beams, [5, 6]).min() >= 3


@given(
    st.floats(0.1, 6.1), st.sampled_from([0, -np.pi, 1.0]), st.sampled_from([1, -1]), st.integers(240, 2000)
)
def test_a_thin_leg_is_never_lost_however_the_lidar_sweeps(direction, first, sense, count):
    increment = sense * 2 * np.pi / count
    ranges = post_scan(first + increment * np.arange(count), direction, 0.015)
    beams = resample_scan(ranges, first, increment, 0.1, 100)
    assert beams.min() == pytest.approx(1, abs=0.016)
    assert abs(beam_angles(48)[beams.argmin()] - direction) < np.radians(5)


def test_our_own_beams_pass_unchanged():
    ranges = np.random.default_rng(0).uniform(0.2, 3.4, 48).astype(np.float32)
    assert (resample_scan(ranges, 0, 6.28 / 47, 0.12, 3.5) == ranges).all()


@pytest.mark.parametrize(
    ("reading", "expected"), [(np.inf, 3.5), (50.0, 3.5), (np.nan, 3.5), (0.05, 3.5), (-np.inf, 0.12)]
)
def test_special_readings(reading, expected):
    assert resample_scan([reading] * 360, 0, DEGREE, 0.1, 100) == pytest.approx([expected] * 48)


def test_an_empty_scan_shows_nothing_and_counts_as_blind():
    scan = scan_of([], 0, 0, 0, 0)
    assert (scan.resample() == 3.5).all() and scan.blind_share(1) == 1


@pytest.mark.parametrize("header", [(0, 0, 0.1, 3), (np.nan, 0.1, 0.1, 3), (0, 0.1, 3, 0.1)])
def test_a_senseless_header_is_refused(header):
    with pytest.raises(InputError, match="the scan's"):
        resample_scan([1, 1, 1], *header)


def test_a_scan_is_seen_from_where_the_policy_has_its_lidar():
    # Upside down, facing left, at (-0.1, 0.05). Its reading at 90° therefore looks straight ahead.
    mount = np.array([[0, 1, 0, -0.1], [1, 0, 0, 0.05], [0, 0, -1, 0.2], [0, 0, 0, 1]])
    ranges = np.zeros(360)
    ranges[[0, 90]] = 1.0, 0.5
    scan = scan_of(ranges, 0, DEGREE, 0.12, 3.5).mounted(mount)
    assert scan.points == pytest.approx([0.4 + 0.05j, -0.1 + 1.05j])
    assert scan.moved(np.array([0.4, 0, np.pi / 2])).points == pytest.approx([0.05, 1.05 + 0.5j])


def test_a_scan_is_resampled_to_the_range_and_the_heading_of_the_policys_own_lidar():
    ranges = np.full(360, 6.0)
    ranges[85:96] = 0.2
    lidar = Lidar(yaw=-np.pi / 2, range=(0.3, 5.0))  # it faces right, so its 90° is ahead
    beams = robot_scan(RawScan(ranges, 0, DEGREE, 0.1, 30), None, lidar).resample()
    assert beams == pytest.approx([0.3] + [5] * 46 + [0.3])
