"""A policy of the manual's task that backs up, has a history, or has terms of its user's own."""

import numpy as np
import pytest

import drillyard
from drillyard.core.archive import write_arrays
from drillyard.core.errors import InputError
from drillyard.nav.drive.status import Hold
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.settings import NavSettings
from drillyard.nav.skill import SKILL
from drillyard.nav.task.interface import nav_interface
from drillyard.policy.files import policy_arrays
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy

ACTIONS = [[-0.2, 0], [0.1, 0]]


@pytest.fixture
def saved(tmp_path):
    """The file of a policy that backs up, unless the weighted sum of its observations is positive."""

    def save(weights=0, **settings):
        settings["actions"] = ACTIONS
        interface = nav_interface(NavSettings(**settings))
        kernel = np.zeros((interface.observations.size, 2), np.float32)
        kernel[:, 1] = weights
        layers = [Layer(kernel, np.zeros(2, np.float32), "linear")]
        policy = Policy(layers, "discrete", {"skill": "nav", "settings": settings}, interface)
        write_arrays(tmp_path / "policy.npz", policy_arrays(policy))
        return tmp_path / "policy.npz"

    return save


def speeds(pilot, count, behind=2.0, since=0):
    """Those that a standing robot is told, with walls 2 m from its lidar and perhaps a thing behind."""
    lidar = pilot.robot.lidar
    first, increment = lidar.sweep(lidar.beams)
    angles = first + increment * np.arange(lidar.beams)
    scan = RawScan(np.where(np.cos(angles) < -0.9, behind, 2.0), first, increment, *lidar.range)
    return [pilot.command(scan, (0, 0, 0), (0, 0), 0.2 * step).speed for step in range(since, since + count)]


def setting_off(file, **given):
    pilot = drillyard.load_pilot(file, **given)
    pilot.go_to(1, 0)
    return pilot


def test_it_backs_up_only_into_space_that_it_has_seen_to_be_free(saved):
    assert speeds(setting_off(saved()), 3) == pytest.approx([-0.2] * 3)
    # The thing is 6 cm behind the Burger, which needs 9 cm to stop from full speed.
    assert -0.15 < min(speeds(setting_off(saved()), 3, behind=0.13)) < 0
    assert speeds(setting_off(saved(robot="jackal")), 3) == [0] * 3  # its lidar sees 270°


def test_the_history_is_kept_between_decisions_and_begins_anew_after_a_pause(saved):
    # It drives forwards if the last action of two steps ago backed up.
    pilot = setting_off(saved([0, 0, 0, 0, -1, 0], observations=["last_action"], history=3))
    assert np.diff(speeds(pilot, 4)) == pytest.approx([0, 0, 0.2])
    pilot.stand(Hold.STALE_SCAN)
    assert speeds(pilot, 3, since=4) == pytest.approx([-0.2] * 3)


def test_a_term_that_a_file_names_runs_only_if_the_user_names_it_too(saved, tmp_path):
    trace = tmp_path / "trace"
    (tmp_path / "mine.py").write_text(
        f"open({str(trace)!r}, 'w').close()\ndef nearest(senses):\n    return senses.scan.min(axis=1)\n"
    )
    terms = [f"{tmp_path}/mine.py:nearest"]
    file = saved(1, observations=terms)
    trace.unlink()
    for use in (
        lambda: drillyard.load_pilot(file),
        lambda: drillyard.evaluate(file, 1),
        lambda: SKILL.configure({"start_from": str(file), "robots": 1}),
    ):
        with pytest.raises(InputError, match=r"names code to run.*mine\.py:nearest"):
            use()
    assert not trace.exists()
    assert speeds(setting_off(file, observations=terms), 1) == pytest.approx([0.1])
    task = SKILL.configure({"start_from": str(file), "observations": terms}).task
    assert (task.observations, task.commands) == (tuple(terms), ((-0.2, 0), (0.1, 0)))
