import numpy as np
import pytest

import drillyard
from drillyard.core.errors import InputError
from drillyard.nav.pilot.courses import evaluation_course
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.robot.frames import as_pairs, as_points
from drillyard.nav.robot.model import Robot, find_robot
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.sim.sweeps import swept_clearance
from drillyard.nav.world.walks import make_walks
from drillyard.nav.world.world import GoalRule, World, WorldSet

ONE = np.zeros(1, int)
ROUND = find_robot("round")
STILL = np.zeros((1, 2))


@pytest.fixture(autouse=True)
def short_walks(monkeypatch):
    monkeypatch.setattr("drillyard.nav.people.strolls.SECONDS", 90.0)


def least_distance(positions):
    """Between any two of (people, times)."""
    first, second = np.triu_indices(len(positions), 1)
    return np.abs(positions[first] - positions[second]).min()


def test_people_on_a_map_walk_through_its_door_stand_and_keep_clear(map_of, two_rooms, world_of, tmp_path):
    map_of(two_rooms.repeat(2, axis=0).repeat(2, axis=1))
    (tmp_path / "world.yaml").rename(tmp_path / "map.yaml")
    world = world_of({"map": "map.yaml", "people": 6}).worlds[0]
    positions = world.walks.table["position"].astype(complex)
    assert len(positions) == 6 and world.walks.walkers["gives_way"].sum() == 3
    assert world.clearance(as_pairs(positions.ravel())).min() > 0.249
    assert least_distance(positions) > 0.4
    assert (np.ptp(positions.real, axis=1) > 6).sum() >= 2  # they have been in both rooms
    speeds = np.abs(np.diff(positions)) / 0.25
    assert 0.05 < np.mean(speeds < 0.05) < 0.5 and 0.7 < np.percentile(speeds, 80) < 1.4
    assert (
        np.median(np.abs(positions[0] - positions[1])) < 1.3 < np.median(np.abs(positions[2] - positions[3]))
    )


def test_the_setting_replaces_the_files_number_and_too_many_are_refused(world_of):
    yard = {"goals": {"area": [[0, 0], [4, 4]]}, "people": {"count": 3, "give_way": 1}}
    assert world_of(yard).worlds[0].walks.walkers["gives_way"].tolist() == [True] * 3
    assert world_of(yard, people=2, give_way=0).worlds[0].walks.walkers["gives_way"].tolist() == [False] * 2
    assert not world_of(yard, people=0).worlds[0].has_people
    with pytest.raises(InputError, match=r"has room for 1\d, not 40"):
        world_of(yard, people=40)


def meeting(robot, give_way=0.0, start=4.0, speed=1.0):
    """A robot at the origin, and a person who walks along the x axis straight at it."""
    path = start - speed * 0.25 * np.arange(41) + 0j
    walks = make_walks(path[None], 0.25, 0.3, give_way, np.random.default_rng(0))
    walks.walkers["leg_radius"] = 0.06
    world = World("street", goals=GoalRule(area=np.array([[-9, -9], [9, 9]])), walks=walks)
    simulator = EmbeddedSimulator(WorldSet([world]), robot, beams=3600, count=1)
    episodes = np.zeros(1, EPISODE)
    episodes["period"] = 0.1
    episodes["wheel_gain"] = 1
    return simulator, simulator.place(ONE, episodes)


def test_a_low_lidar_sees_two_legs_and_a_high_one_a_body():
    _, low = meeting(ROUND, start=2, speed=0)
    assert low.ranges[0, 0] == 12 and low.ranges.min() == pytest.approx(np.hypot(2, 0.1) - 0.06, abs=1e-3)
    _, high = meeting(Robot(radius=0.3, max_speed=1, lidar={"height": 1.0}), start=2, speed=0)
    assert high.ranges[0, 0] == pytest.approx(1.7)
    assert low.clearance == high.clearance == pytest.approx(1.7)


def clearances_while_standing(simulator, steps):
    for _ in range(steps):
        simulator.advance(ONE, STILL)
        yield swept_clearance(simulator, ONE, np.zeros((1, 3)), ROUND.shape)[0]


def test_a_heedless_person_walks_into_a_robot_on_time():
    simulator, _ = meeting(ROUND, start=4.05)
    assert list(clearances_while_standing(simulator, 35))[-3:] == pytest.approx([0.15, 0.05, 0], abs=1e-5)


def test_one_who_gives_way_goes_round_it_and_back_to_the_walk():
    simulator, _ = meeting(ROUND, give_way=1.0)
    assert min(clearances_while_standing(simulator, 95)) > 0.05
    assert simulator.crowd.people(0)["position"] == pytest.approx(-5.5, abs=0.3)


def test_a_walk_that_is_over_is_played_backwards():
    simulator, _ = meeting(ROUND, start=20)
    list(clearances_while_standing(simulator, 130))
    assert simulator.crowd.people(0)["position"] == pytest.approx(13)
    assert simulator.worlds[0].walks.positions(np.array([13.0])) == pytest.approx(13)


def test_crossing_is_crowdnavs():
    course = evaluation_course(PilotSettings(robot="round", world="crossing"), 8, seed=0)
    assert (course.episodes["start"] == [0, -4, np.pi / 2]).all() and (
        course.episodes["goal"] == [0, 4]
    ).all()
    assert (course.time_limits == 25).all() and course.goal_radius == 0.3
    walks = course.worlds[0].walks
    starts, ends = (walks.positions(course.episodes["clock"] + seconds) for seconds in (0, 25))
    assert starts.shape == (8, 5) and len(np.unique(starts)) == 40
    assert np.abs(np.abs(starts) - 4).max() < 0.71 and np.median(np.abs(starts + ends)) < 0.01
    assert least_distance(walks.positions(np.arange(0, 25, 0.25)).T) > 0.59
    assert not walks.walkers["gives_way"].any()


def test_a_crowd_keeps_walking_and_leaves_the_start_free():
    course = evaluation_course(PilotSettings(robot="round", world="Crowd"), 3, seed=0)
    walks = course.worlds[0].walks
    assert (
        np.abs(walks.positions(course.episodes["clock"]) - as_points(course.episodes["start"])[:, None]).min()
        > 1.2
    )
    positions = walks.positions(np.arange(0, 50, 0.25))
    speeds = np.abs(np.diff(positions, axis=0)) / 0.25
    assert positions.shape == (200, 20) and speeds.max() < 1.51 and speeds[-40:].mean() > 0.7


def test_the_manuals_task_is_played_among_people_too(manual_policy):
    alone, among = (
        drillyard.evaluate(manual_policy, 200, stage=1, people=count, give_way=0) for count in (0, 5)
    )
    assert alone["collision_rate"] < 0.02 and among["collision_rate"] > 0.2
