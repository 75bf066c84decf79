import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.nav.pilot.courses import evaluation_course
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.robot.frames import as_points
from drillyard.nav.robot.model import find_robot
from drillyard.nav.sim.fleet import Fleet
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.world.world import GoalRule, World, WorldSet

OPEN_GROUND = WorldSet([World("yard", goals=GoalRule(area=np.array([[-9, -9], [9, 9]])))])
ALL = np.arange(3)


def fleet_of(name):
    """Two face each other, 2 m apart, and a third is out of range."""
    fleet = Fleet(OPEN_GROUND, find_robot(name), beams=4, count=3)
    episodes = np.zeros(3, EPISODE)
    episodes["start"] = [[0, 0, 0], [2, 0, np.pi], [0, 80, 0]]
    episodes["period"] = 0.1
    episodes["wheel_gain"] = 1
    return fleet, fleet.place(ALL, episodes)


@pytest.mark.parametrize(("name", "seen", "far"), [("round", 1.7, 12), ("jackal", 2 - 0.229 - 0.055, 30)])
def test_robots_see_each_other_and_not_themselves(name, seen, far):
    fleet, readings = fleet_of(name)
    assert readings.ranges == pytest.approx(np.array([[seen, far, far, seen]] * 2 + [[far] * 4]), abs=1e-3)
    scan = fleet.raw_scan(1, np.random.default_rng(0), find_robot(name).lidar)
    assert scan.ranges.min() == pytest.approx(seen, abs=1e-3)


@pytest.mark.parametrize(("name", "length"), [("round", 0.6), ("jackal", 0.458)])
def test_one_drives_into_another_that_rests(name, length):
    fleet, _ = fleet_of(name)
    fleet.advance(ALL, np.array([[0, 0], [0.1, 0], [0, 0]]))
    resting = fleet.poses(ALL)[1]
    for _ in range(40):
        before = fleet.poses(ALL[:1])
        ((x, _, _),) = fleet.advance(ALL[:1], np.array([[0.5, 0]])).pose
        gap = np.clip(resting[0] - x - length, 0, find_robot(name).shape.reach)
        assert fleet.clearance_between(ALL[:1], before) == pytest.approx(gap, abs=1e-3)
        if not gap:
            break
    assert not gap and (fleet.poses(ALL)[1] == resting).all()


@pytest.mark.parametrize("count", [5, 20])
def test_robots_on_a_circle_trade_places(count):
    course = evaluation_course(PilotSettings(robot="round", world="swap", fleet=count), 1, seed=0)
    starts = as_points(course.episodes["start"])
    goals = as_points(course.episodes["goal"])
    assert course.fleet == len(starts) == count and np.abs(goals) == pytest.approx(4)
    assert np.abs(np.roll(starts, -(count // 2)) - goals).max() < 0.07


def test_a_fleet_in_any_world_starts_apart_or_is_refused():
    episodes = evaluation_course(PilotSettings(stage=4, fleet=6), 7, seed=0).episodes.reshape(2, 6)
    starts = as_points(episodes["start"])
    assert np.sort(np.abs(starts[:, :, None] - starts[:, None]))[..., 1].min() > 0.4
    assert (np.ptp(episodes["clock"], axis=1) == 0).all()
    with pytest.raises(InputError, match=r"fleet: .* has starts and goals for about \d+ robots, not 200"):
        evaluation_course(PilotSettings(stage=1, fleet=200), 1, seed=0)


def test_people_give_way_to_every_robot_of_a_fleet(monkeypatch):
    monkeypatch.setattr("drillyard.nav.people.strolls.SECONDS", 60.0)
    settings = PilotSettings(robot="round", world="swap", fleet=8, people=10, give_way=1)
    course = evaluation_course(settings, 1, seed=0)
    fleet = Fleet(course.worlds, settings.robot_model, beams=4, count=8)
    robots = np.arange(8)
    fleet.place(robots, course.episodes)
    nearest = min(fleet.advance(robots, np.zeros((8, 2))).clearance.min() for _ in range(300))
    assert len(fleet.crowd.people(0)) == 10 and 0.35 < nearest < 0.7
