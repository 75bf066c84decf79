import contextlib
import json
import os
import signal
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from drillyard.core.errors import JobError
from drillyard.nav.pilot.courses import evaluation_course
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.robot.frames import compose
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.gazebo import server
from drillyard.nav.sim.gazebo.simulator import GazeboSimulator
from drillyard.nav.task.scenario import load_scenario
from drillyard.runs.folder import Run

MANUAL_POLICY = Path(__file__).parents[2] / "manual_policy.npz"

pytestmark = pytest.mark.usefixtures("gazebo")
ONE = np.zeros(1, int)
TURNS = [0.0] * 10 + [0.75] * 8 + [-1.5] * 6 + [1.5, -1.5] * 3


STAGE4 = load_scenario(NavSettings(stage=4))


def gazebo_of(scenario):
    return contextlib.closing(GazeboSimulator(scenario.worlds, scenario.settings))


def exact_ranges(pose, clock):
    lidar = compose(pose, STAGE4.settings.robot_model.lidar.mount)
    return STAGE4.worlds.cast_from(lidar, np.radians(range(360)), 3.5, clock)[0]


@pytest.fixture(scope="module")
def stage4():
    with gazebo_of(STAGE4) as simulator:
        yield simulator


def driven(simulator, episodes, turns=TURNS):
    """Poses and ranges, from the reset on."""
    readings = [simulator.place(ONE, episodes)]
    readings += [simulator.advance(ONE, np.array([[0.15, turn]])) for turn in turns]
    return np.concatenate([r.pose for r in readings]), np.concatenate([r.ranges for r in readings])


def assert_agreement(simulator, scenario, episodes, turns=TURNS):
    """The tolerances that docs/gazebo.md states."""
    poses, ranges = driven(simulator, episodes, turns)
    embedded = EmbeddedSimulator(scenario.worlds, scenario.settings.robot_model, beams=48, count=1)
    exact_poses, exact = driven(embedded, episodes, turns)
    assert np.hypot(*(poses - exact_poses)[:, :2].T).max() < 0.02
    assert np.abs(np.angle(np.exp(1j * (poses - exact_poses)[:, 2]))).max() < 0.06
    errors = np.abs(ranges - exact)
    assert np.median(errors) < 0.02 and np.mean(errors < 0.1) > 0.85


def test_both_simulators_agree(stage4, episodes_of):
    assert_agreement(stage4, STAGE4, episodes_of(STAGE4))


def test_they_agree_for_the_waffle(episodes_of):
    world = load_scenario(NavSettings(stage=3, robot="waffle"))
    with gazebo_of(world) as simulator:
        assert_agreement(simulator, world, episodes_of(world))


def test_they_agree_on_a_map_with_posts(map_of, world_of, two_rooms, episodes_of, tmp_path):
    map_of(two_rooms, origin=[1, -2, 0.5])
    (tmp_path / "world.yaml").rename(tmp_path / "map.yaml")
    posts = [{"center": [1.8 + 0.5 * i, 0.3 * i], "radius": 0.12} for i in range(7)]
    world = world_of({"map": "map.yaml", "posts": posts})
    with gazebo_of(world) as simulator:
        assert_agreement(simulator, world, episodes_of(world), [1.5] * 10)


def test_each_scan_belongs_to_its_step_and_equals_exact_rays(stage4, episodes_of):
    stage4.place(ONE, episodes := episodes_of(STAGE4))
    for step, turn in enumerate([1.5, -1.5] * 5, start=1):
        (pose,) = stage4.advance(ONE, np.array([[0.15, turn]])).pose
        exact = exact_ranges(pose, episodes["clock"][0] + 0.2 * step)
        errors = np.abs(np.minimum(stage4.scan.ranges, 3.5) - np.minimum(exact, 3.5))
        assert np.median(errors) < 0.01 and np.mean(errors < 0.05) > 0.97


def test_no_direction_of_the_lidar_shows_a_phantom(stage4, episodes_of):
    stage4.place(ONE, episodes := episodes_of(STAGE4))
    wrong = []
    for step in range(1, 28):  # once round
        (pose,) = stage4.advance(ONE, np.array([[0.15, 1.5]])).pose
        exact = exact_ranges(pose, episodes["clock"][0] + 0.2 * step)
        wrong.append(np.abs(np.minimum(stage4.scan.ranges, 3.5) - np.minimum(exact, 3.5)) > 0.2)
    assert np.mean(wrong, axis=0).max() < 0.3  # any ray grazes a corner now and then


def test_the_wheels_have_their_limit(stage4, episodes_of):
    poses, _ = driven(stage4, episodes_of(STAGE4), [1.5] * 5)
    assert poses[5, 2] - poses[4, 2] == pytest.approx(0.2 * 1.5 * 0.2097 / 0.27, abs=0.005)


def test_files_in_the_working_folder_are_not_imported(tmp_path, monkeypatch, episodes_of):
    (tmp_path / "gz.py").write_text("raise SystemExit('a file of the user was run')")
    monkeypatch.chdir(tmp_path)
    scenario = load_scenario(NavSettings(stage=1))
    with gazebo_of(scenario) as simulator:
        assert simulator.place(ONE, episodes_of(scenario)).ranges[0, 0] == pytest.approx(2.38, abs=0.05)


def test_a_seed_repeats(stage4, episodes_of):
    episodes = episodes_of(STAGE4)
    with gazebo_of(STAGE4) as first:
        expected = driven(first, episodes)
    with gazebo_of(STAGE4) as second:
        assert all(map(np.array_equal, driven(second, episodes), expected))


def test_a_failed_reset_is_noticed_and_retried(stage4, episodes_of, monkeypatch):
    driven(stage4, episodes := episodes_of(STAGE4))
    step, failures = stage4.server.step, [1]

    def losing_the_move(wheels, poses, seed):
        if "robot" in poses and failures and failures.pop():
            del poses["robot"]
        return step(wheels, poses, seed)

    monkeypatch.setattr(stage4.server, "step", losing_the_move)
    assert stage4.place(ONE, episodes).pose[0] == pytest.approx([0, 0, 0], abs=0.01) and not failures
    driven(stage4, episodes)
    failures += [1] * 3
    with pytest.raises(JobError, match="did not put the robot at its start"):
        stage4.place(ONE, episodes)


def test_a_hung_gazebo_is_reported_and_ended(stage4, episodes_of, monkeypatch):
    stage4.place(ONE, episodes_of(STAGE4))
    monkeypatch.setattr(server, "STEP_TIMEOUT", 0.5)
    (process,) = stage4.server.processes
    process.send_signal(signal.SIGSTOP)
    with pytest.raises(JobError, match="Gazebo hangs"):
        stage4.advance(ONE, np.zeros((1, 2)))
    assert not psutil.pid_exists(process.pid)


def test_eval_in_gazebo(command):
    process = command("eval", MANUAL_POLICY, "--stage", 2, "--sim", "gazebo", "--episodes", 3, "--json")
    scores = json.loads(process.communicate()[0])
    assert (scores["sim"], scores["episodes"], scores["success_rate"]) == ("gazebo", 3, 1)


def test_training_keeps_its_checkpoint_when_gazebo_dies(command, tmp_path):
    start = ("--start-from", MANUAL_POLICY, "--set", "checkpoint_period=0.5")
    process = command("train", "nav", "--sim", "gazebo", "--out", "run", *start)
    while not (tmp_path / "run/checkpoint.npz").exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.1)
    children = psutil.Process(process.pid).children(recursive=True)
    children[0].kill()
    errors = process.communicate()[1]
    assert process.returncode == 1 and "Error: Gazebo died" in errors and "Traceback" not in errors
    assert Run(tmp_path / "run").read_checkpoint()[0]["steps"] > 0
    assert not any(child.is_running() for child in children)


def test_a_missing_gazebo_is_named(command, tmp_path):
    env = {**os.environ, "DRILLYARD_GAZEBO": str(Path("nowhere"))}
    process = command("train", "nav", "--sim", "gazebo", env=env)
    assert "make gazebo" in process.communicate()[1] and process.returncode == 1
    assert not (tmp_path / "runs").exists()


def test_a_fast_robot_drives_straight_and_its_lidar_has_its_field_of_view(gazebo, episodes_of):
    scenario = load_scenario(NavSettings(stage=1, robot="jackal", period=0.1))
    with contextlib.closing(GazeboSimulator(scenario.worlds, scenario.settings)) as simulator:
        simulator.place(ONE, episodes_of(scenario))
        for _ in range(8):
            readings = simulator.advance(ONE, np.array([[2.0, 0.0]]))
        scan = simulator.scan
    # It takes 0.5 s and 0.5 m to reach 2 m/s.
    assert readings.pose[0] == pytest.approx([1.1, 0, 0], abs=0.03)
    assert (len(scan.ranges), scan.angle_min) == pytest.approx((720, -2.356))
    assert np.median(scan.ranges[355:365]) == pytest.approx(2.35 - 0.055 - readings.pose[0, 0], abs=0.02)


def test_a_wheel_does_not_catch_what_the_footprint_clears(gazebo, episodes_of, world_of):
    world = {"posts": [{"center": [0.6, 0.3], "radius": 0.07}], "start": {"position": [0, 0]}}
    scenario = world_of(world | {"goals": {"points": [[2, 0]]}}, robot="jackal", period=0.1)
    with contextlib.closing(GazeboSimulator(scenario.worlds, scenario.settings)) as simulator:
        simulator.place(ONE, episodes_of(scenario))
        for _ in range(12):
            readings = simulator.advance(ONE, np.array([[1.0, 0.0]]))
    assert readings.pose[0] == pytest.approx([1.08, 0, 0], abs=0.03)


@pytest.mark.parametrize("height", [0.2, 1.0])
def test_its_lidar_sees_the_same_legs_or_bodies(tmp_path, height):
    (tmp_path / "robot.yaml").write_text(f"{{radius: 0.3, max_speed: 1, lidar: {{height: {height}}}}}")
    settings = PilotTraining(robot=str(tmp_path / "robot.yaml"), world="crossing", give_way=1, lidar_noise=0)
    course = evaluation_course(settings, 1, seed=0)
    robot = settings.robot_model
    scans = []
    with contextlib.closing(GazeboSimulator(course.worlds, settings)) as gazebo:
        for simulator in (gazebo, EmbeddedSimulator(course.worlds, robot, beams=4, count=1)):
            simulator.place(ONE, course.episodes)
            for _ in range(40):
                simulator.advance(ONE, np.array([[0.3, 0.0]]))
            scans.append(simulator.raw_scan(0, np.random.default_rng(0), robot.lidar).ranges)
    seen, exact = np.isfinite(scans)
    assert exact.sum() > 12 and (seen != exact).sum() < 0.4 * exact.sum()
    assert np.median(np.abs(scans[0][seen & exact] - scans[1][seen & exact])) < 0.03
