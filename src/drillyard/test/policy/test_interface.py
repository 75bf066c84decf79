"""A policy file says what it is for, and whatever runs it checks that."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest

import drillyard
from drillyard import jobs
from drillyard.core.archive import read_arrays, write_arrays
from drillyard.core.errors import InputError
from drillyard.core.notices import notify
from drillyard.nav.drive.loading import make_pilot
from drillyard.nav.drive.status import SafetySettings
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.interface import nav_interface
from drillyard.skills import SKILLS, find_skill

MANUAL_POLICY = Path(__file__).parents[1] / "manual_policy.npz"

FORMAT_1 = Path(__file__).parents[1] / "released/data/0.1.0"
BRIEF = {"steps": 1, "validation_episodes": 1}


@pytest.fixture
def notices(caplog, monkeypatch):
    notify.cache_clear()
    monkeypatch.setattr(logging.getLogger("drillyard"), "propagate", True)
    return lambda: [record.message for record in caplog.records if "otherwise" in record.message]


def with_header(path, change):
    arrays = read_arrays(MANUAL_POLICY, 1)
    header = json.loads(str(arrays["header"]))
    change(header)
    write_arrays(path, arrays | {"header": np.array(json.dumps(header))})
    return path


@pytest.mark.parametrize("skill", SKILLS)
def test_a_run_writes_its_tasks_interface(skill, tmp_path, notices, monkeypatch):
    monkeypatch.setattr("drillyard.nav.pilot.scenario.WORLDS", {})
    given = BRIEF | ({"env": "CartPole-v1"} if skill == "gym" else {})
    training = jobs.Job.new(find_skill(skill), given, tmp_path).train()
    assert drillyard.load_policy(tmp_path).interface == training.envs.interface
    drillyard.evaluate(tmp_path, 1)
    assert not notices()


def test_the_header_is_plain_json_and_an_export_keeps_it(tmp_path):
    header = json.loads(str(np.load(MANUAL_POLICY)["header"]), parse_constant=pytest.fail)["interface"]
    assert [term["name"] for term in header["observations"]["terms"]][:2] == ["goal_distance", "goal_angle"]
    assert (header["actions"]["choices"][0], header["period"]) == ([0.15, 1.5], 0.2)
    assert header["robot"]["lidar"]["range"] == [0.12, 3.5]
    jobs.export(MANUAL_POLICY, tmp_path / "model.h5")
    assert drillyard.load_policy(tmp_path / "model.h5").interface == nav_interface(NavSettings())


def test_the_same_number_of_other_values_is_refused_by_all_that_run_a_policy(tmp_path):
    other = {"beams": 46}  # whose front half is 24 beams too
    message = r"observes .* front_ranges \(24 values, beams 48\), but this task has .* beams 46"
    for run in (
        lambda: drillyard.evaluate(MANUAL_POLICY, 1, **other),
        lambda: drillyard.train("nav", tmp_path / "run", start_from=str(MANUAL_POLICY), **other),
        lambda: make_pilot(drillyard.load_policy(MANUAL_POLICY), other, "", SafetySettings()),
    ):
        with pytest.raises(InputError, match=message):
            run()
    assert not (tmp_path / "run").exists()


def test_another_robot_period_or_speed_is_the_users_choice_and_is_named(notices):
    drillyard.evaluate(MANUAL_POLICY, 1, stage=1, robot="waffle", period=0.1, speed=0.2)
    assert notices() == [
        "The policy runs otherwise than it was trained: the robot is waffle, not burger; "
        "the period is 0.1 s, not 0.2 s; the actions give other commands."
    ]


def test_a_policy_of_format_1_has_no_interface_and_is_checked_by_its_shape(notices):
    policy = drillyard.load_policy(FORMAT_1 / "nav")
    assert policy.interface is None and policy.about["settings"]["beams"] == 48
    policy.require_fit(nav_interface(NavSettings()))
    with pytest.raises(InputError, match="wrong shape"):
        policy.require_fit(nav_interface(NavSettings(beams=24)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(format=3), "from a newer Drillyard"),
        (lambda header: header["interface"].pop("actions"), "damaged"),
        (lambda header: header["interface"].update(robot=3), "damaged"),
        (lambda header: header["interface"]["observations"]["terms"].pop(), "wrong shape"),
    ],
)
def test_a_header_that_cannot_be_right_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        drillyard.load_policy(with_header(tmp_path / "policy.npz", change))
