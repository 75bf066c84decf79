import numpy as np
import pytest

import drillyard
from drillyard.core.errors import InputError
from drillyard.envs.rollouts import Recorder, Rollouts
from drillyard.envs.task import COLLISION, GOAL
from drillyard.nav.drive.steering import PolicySteering
from drillyard.nav.perception.local_map import LocalMap
from drillyard.nav.pilot.courses import Course, evaluation_course
from drillyard.nav.pilot.scenario import set_robots
from drillyard.nav.pilot.scoring import describe_scores, manners
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.pilot.trial import Log, run_trial, steered_by
from drillyard.nav.robot.model import find_robot
from drillyard.nav.robot.scans import robot_scan
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.task.helm import Helm
from drillyard.nav.world.shapes import box, make_posts, make_shapes
from drillyard.nav.world.world import World, WorldSet

ONE = np.zeros(1, int)


@pytest.mark.parametrize("shows_legs", [True, False])
def test_people_are_tracked_from_the_scans_of_a_moving_robot(shows_legs):
    robot = find_robot("round")
    course = evaluation_course(PilotTraining(robot="round", world="crowd"), 1, seed=3)
    course.worlds.walks.walkers["leg_radius"] *= shows_legs
    simulator = EmbeddedSimulator(course.worlds, robot, beams=4, count=1)
    (pose,) = simulator.place(ONE, course.episodes).pose
    local_map = LocalMap(robot)
    rng = np.random.default_rng(0)
    errors = []
    for step in range(130):
        local_map.update(robot_scan(simulator.raw_scan(0, rng, robot.lidar), None, robot.lidar), pose, 0.1)
        people = simulator.crowd.people(0)
        tracks = local_map.movers.known
        for person in people[np.abs(people["position"] - complex(*pose[:2])) < 3] if step > 5 else ():
            track = tracks[np.abs(tracks["center"] - person["position"]).argmin()]
            misses = [track["center"] - person["position"], track["velocity"] - person["velocity"]]
            errors.append(np.abs([*misses, track["radius"] - 0.3]))
        (pose,) = simulator.advance(ONE, np.array([[0.8, 0.5 * np.cos(step / 8)]])).pose
    assert len(errors) > 200 and (np.percentile(errors, 75, axis=0) < [0.08, 0.25, 0.06]).all()


def test_manners_count_contacts_with_people_and_the_time_near_them():
    def log(gaps, approach_speed):
        return Log(None, None, None, np.array(gaps), np.full(len(gaps), approach_speed))

    logs = [log([1, 0.4, 0], 0.3), log([1, 0.6, 0], -0.3), log([1, 1, 1], 0.3), log([1, 0.4, 0.6], 0.3)]
    played = Rollouts(np.array([COLLISION, COLLISION, COLLISION, GOAL]), None, None)  # the third hit a wall
    assert manners(played, logs, period=0.1) == pytest.approx(
        {
            "contact_rate": 0.5,
            "drove_into_rate": 0.25,
            "moving_towards_share": 0.5,
            "seconds_near_people": 0.1,
        }
    )


def test_the_shipped_jackal_crosses_among_heedless_people():
    scores = drillyard.evaluate("jackal", 16, seed=2000, world="crossing")
    assert scores["success_rate"] > 0.85 and 0 < scores["seconds_near_people"] < 4
    assert "of those, moving towards them" in describe_scores(scores)


def test_six_jackals_trade_places():
    scores = drillyard.evaluate("jackal", 5, seed=2000, world="swap", fleet=6)
    assert (scores["episodes"], scores["fleet"], scores["success_rate"]) == (6, 6, 1)
    with pytest.raises(InputError, match="Gazebo holds one robot"):
        drillyard.evaluate("jackal", 1, world="swap", sim="gazebo")


@pytest.mark.parametrize("has_rooms", [True, False])
def test_two_that_meet_in_a_corridor_for_one_pass_or_give_up(has_rooms):
    """With a room at each end they can take turns. Without, no way leads past."""
    walls = [box((0, side * 0.4), (1.6 if has_rooms else 4, 0.5), 0) for side in (-1, 1)]
    walls += [box((0, side * 0.65), (4, 0.1), 0) for side in (-1, 1)]
    walls += [box((side * 2, 0), (0.1, 1.4), 0) for side in (-1, 1)]
    settings = PilotTraining(robot="burger")
    episodes = np.zeros(2, EPISODE)
    episodes["start"] = [[-1.0, 0, 0], [1.2, 0, np.pi]]
    episodes["goal"] = [[1.7, 0.35 * has_rooms], [-1.7, -0.35 * has_rooms]]
    set_robots(episodes, settings, np.random.default_rng(0))
    course = Course(
        WorldSet([World("corridor", make_shapes(walls))]), episodes, np.full(2, 150.0), 0.1, fleet=2
    )
    steering = PolicySteering(drillyard.load_policy("burger"), Helm(settings.robot_model))
    pilots = [steered_by(steering)(None) for _ in episodes]
    waiting = iter(pilots)
    gave_up = set()

    class Listener(Recorder):
        """The ROS driver ends a goal at this status. A bare pilot tries again whenever a way seems to open."""

        def stepped(self, *_):
            gave_up.update(
                pilot for pilot in pilots if pilot.status == "obstacles block every way to the goal"
            )

    played, _ = run_trial(lambda atlas: next(waiting), settings, course, recorders=[Listener()])
    assert COLLISION not in played.outcomes and (has_rooms or not played.successes.all())
    for pilot, has_arrived in zip(pilots, played.successes, strict=True):
        assert has_arrived or pilot in gave_up


def test_a_robot_stops_for_somebody_whom_it_has_only_just_seen():
    """Three scans give a velocity, and by the third the person would be there."""
    pilot = drillyard.load_pilot("burger")
    pilot.go_to(3, 0)
    lidar = pilot.robot.lidar
    speeds = []
    for step in range(2):
        worlds = WorldSet([World("hall", make_posts(np.array([[0.4, 0.85 - 0.24 * step]]), 0.25))])
        scan = lidar.scan(
            lambda angles, worlds=worlds: worlds.cast_from(lidar.mount, angles, 3.5)[0],
            0,
            np.random.default_rng(0),
        )
        speeds.append(pilot.command(scan, (0, 0, 0), (0.15, 0), 0.2 * step).speed)
    assert speeds[0] > 0.05 and speeds[1] <= 0


@pytest.mark.parametrize(
    ("radius", "others", "is_person"), [(0.06, [], True), (0.02, [], False), (0.06, [[1.5, 0.5]], False)]
)
def test_two_legs_with_room_round_them_are_somebody_who_stands(radius, others, is_person):
    robot = find_robot("round")
    worlds = WorldSet([World("hall", make_posts(np.array([[1.5, 0.1], [1.5, -0.1], *others]), radius))])
    local_map = LocalMap(robot)
    rng = np.random.default_rng(0)
    for _ in range(20):
        scan = robot.lidar.scan(lambda angles: worlds.cast_from(np.zeros(3), angles, 12)[0], 0.01, rng)
        local_map.update(robot_scan(scan, None, robot.lidar), np.zeros(3), 0.1)
    known = local_map.movers.known
    assert len(known) == is_person and len(local_map.fixed) > 0
    assert np.abs(known["center"] - 1.5).max(initial=0) < 0.1 and (known["radius"] == np.float32(0.3)).all()
