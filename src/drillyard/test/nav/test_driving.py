import subprocess
import sys

import numpy as np
import pytest

import drillyard
from drillyard.errors import InputError
from drillyard.nav.config import NavSettings
from drillyard.nav.driving import GENERAL_POLICY, Command, Hold, Pilot, SafetySettings, driving_settings
from drillyard.nav.scans import Scan


def pilot_seeing(changes):
    """In a round room of 2 m, but for these {degrees: range}, at time 0."""
    pilot, ranges = (
        Pilot(drillyard.load_policy(GENERAL_POLICY), NavSettings(), SafetySettings()),
        np.full(360, 2.0),
    )
    ranges[list(changes)] = list(changes.values())
    pilot.note_scan(Scan(ranges, 0, np.radians(1), 0.12, 3.5), 0)
    pilot.note_odometry(0)
    return pilot


@pytest.mark.parametrize(
    ("changes", "hold"),
    [
        ({0: 0.22}, None),  # 0.15 m, and 0.064 m to react and brake
        ({0: 0.21}, Hold.OBSTACLE),
        ({90: 0.16}, None),
        ({20: -np.inf}, Hold.OBSTACLE),
        (dict.fromkeys(range(-25, 25), 0.0), None),
        (dict.fromkeys(range(-35, 35), np.nan), Hold.BLIND),
        (dict.fromkeys(range(-35, 35), 0.0) | {35: 3.45}, None),  # a corridor that outruns the lidar
        (dict.fromkeys(range(-90, 90), np.inf), None),
    ],
)
def test_what_a_scan_allows(changes, hold):
    pilot = pilot_seeing(changes)
    assert pilot.hold(0.1) is hold
    assert (pilot.command(np.zeros(3), np.array([1.0, 0]), 0.1) == Command()) == bool(hold)


def test_readings_go_stale():
    pilot = pilot_seeing({0: 2})
    assert (pilot.hold(0.49), pilot.hold(0.51)) == (None, Hold.STALE_ODOMETRY)
    pilot.note_odometry(0.5)
    assert pilot.hold(0.51) is Hold.STALE_SCAN


def test_the_shipped_policy_does_not_drive_another_robot():
    with pytest.raises(InputError, match="--robot waffle"):
        driving_settings(drillyard.load_policy(GENERAL_POLICY), {"robot": "waffle"}, is_shipped=True)


@pytest.mark.parametrize("stage", [1, 2, 3, 4])
def test_the_shipped_policy_masters_stages_that_it_never_saw(stage):
    assert drillyard.evaluate(GENERAL_POLICY, stage=stage)["success_rate"] >= 0.95


def test_the_shipped_policy_masters_new_rooms():
    scores = drillyard.evaluate(GENERAL_POLICY)
    assert scores["world"] == "random" and scores["success_rate"] >= 0.97


def test_driving_needs_no_heavy_library():
    code = """
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "numba", "scipy", "gymnasium", "h5py", "matplotlib"]))
import drillyard.nav.driving
print(drillyard.load_policy(drillyard.nav.driving.GENERAL_POLICY).act([[1, 1.5] + [3] * 24]))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[0]\n"  # hard left
