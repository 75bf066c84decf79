import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drillyard.nav.robot.lidar import Lidar
from drillyard.nav.robot.model import Robot
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.task.scenario import load_scenario
from drillyard.nav.world import shapes

ONE = np.zeros(1, int)


def test_rays_and_clearance_by_hand():
    scenario = load_scenario(NavSettings(stage=2))
    ranges, clearance = scenario.worlds.cast_from(np.zeros(3), np.radians([0, 45, 180, 20]), reach=3.5)
    to_post = np.sqrt(2) - 0.15
    assert ranges == pytest.approx([2.35, to_post, 2.35, 2.35 / np.cos(np.radians(20))], abs=1e-5)
    assert clearance == pytest.approx(to_post)


@given(st.integers(0, 19), st.integers(0, 2**32))
def test_a_ray_is_free_up_to_the_surface_that_it_ends_on(room, seed):
    rng, scenario = np.random.default_rng(seed), ROOMS
    episode, angles = scenario.placements[room].draw(rng, 1)[0], rng.uniform(0, 7, 8)
    pose, clock = episode["start"], episode["clock"]
    ranges, _ = scenario.worlds.cast_from(pose, angles, 20, clock, room)
    lidar = complex(*pose[:2])
    points = lidar + np.linspace(0, 1, 200)[:, None] * ranges * np.exp(1j * (pose[2] + angles))
    distances = distance_to_shapes(scenario.worlds[room].shapes, clock, points)
    assert np.abs(distances[-1]).max() < 2e-4
    assert distances[:-1].min() > -1e-4


ROOMS = load_scenario(NavSettings(world="random"))


def distance_to_shapes(room, clock, points):
    """Signed, and worked out apart from the simulator's kernels."""
    distances = []
    for x, y, cos, sin, length, width in room.boxes:
        local = (points - complex(x, y)) / complex(cos, sin)
        distances.append(np.maximum(abs(local.real) - length, abs(local.imag) - width))
    for center, (radius, _) in zip(shapes.disc_centers(room, np.array([clock]))[0], room.discs, strict=True):
        distances.append(abs(points - complex(*center)) - radius)
    return np.min(distances, axis=0)


def test_the_speed_ramps_and_a_turn_follows_its_circle(episodes_of, simulator_of):
    scenario = load_scenario(NavSettings(stage=1))
    simulator = simulator_of(scenario, 1)
    simulator.place(ONE, episodes_of(scenario))
    # 0.15 s of acceleration cover 0.01125 m, and the last 0.05 s cover 0.0075 m.
    assert simulator.advance(ONE, np.array([[0.15, 0]])).pose[0] == pytest.approx([0.01875, 0, 0])
    for _ in range(5):
        pose = simulator.advance(ONE, np.array([[0.15, 0.6]])).pose[0]
    assert pose == pytest.approx([0.01875 + 0.25 * np.sin(0.6), 0.25 - 0.25 * np.cos(0.6), 0.6], abs=1e-6)


@pytest.mark.parametrize(("robot", "share"), [("burger", 0.2097 / 0.27), ("waffle", 0.26 / 0.36525)])
def test_a_turn_that_is_too_fast_for_a_wheel_keeps_its_circle(episodes_of, simulator_of, robot, share):
    scenario = load_scenario(NavSettings(stage=1, robot=robot))
    simulator = simulator_of(scenario, 1)
    simulator.place(ONE, episodes_of(scenario))
    before, after = (simulator.advance(ONE, np.array([[0.15, 1.5]])).pose[0] for _ in range(2))
    turn = 0.2 * 1.5 * share
    assert after[2] - before[2] == pytest.approx(turn, abs=1e-5)
    assert np.hypot(*(after - before)[:2]) == pytest.approx(2 * 0.1 * np.sin(turn / 2), abs=1e-5)


def test_movers_follow_simulated_time():
    def centers(stage, clock):
        return load_scenario(NavSettings(stage=stage)).worlds[0].mover_centers(np.array([clock]))[0]

    assert centers(3, 20.0) == pytest.approx(centers(3, 0.0) @ [[0, 1], [-1, 0]], abs=1e-3)
    first_leg, last_leg = np.hypot(0.5, 1), np.hypot(0.2, 2)
    assert centers(4, (first_leg + 1) / 0.1)[0] == pytest.approx([0.5, 1])
    assert centers(4, (first_leg + 3 + 2 * last_leg) / 0.1)[0] == pytest.approx([-1.5, 1])


def test_the_noise_has_its_stated_size_and_no_return_reads_as_the_maximum(
    world_of, episodes_of, simulator_of
):
    scenario = world_of({"walls": [{"center": [1.1, 0], "size": [0.2, 4]}], "start": {"position": [0, 0]}})
    ranges = simulator_of(scenario, 4000).place(np.arange(4000), episodes_of(scenario, 4000)).ranges
    assert (ranges[:, 0].mean(), ranges[:, 0].std()) == pytest.approx((1.032, 0.01), abs=5e-4)
    assert (ranges[:, 24] == 3.5).all()


def test_a_delayed_command_acts_late_and_uneven_wheels_turn_the_robot(episodes_of, simulator_of):
    scenario = load_scenario(NavSettings(stage=1))
    simulator, episodes, both = simulator_of(scenario, 2), episodes_of(scenario, 2), np.arange(2)
    episodes["delay"][0], episodes["wheel_gain"][1] = 0.1, (0.9, 1.1)
    simulator.place(both, episodes)
    yaws = simulator.advance(both, np.array([[0, 1.0], [0.16, 0]])).pose[:, 2]
    assert yaws == pytest.approx([0.1, 0.2 * 0.2])


def test_a_robot_sees_from_its_own_lidars_place_and_as_far_as_that_reaches(world_of, episodes_of):
    walls = [{"center": [6.1, 0], "size": [0.2, 9]}, {"center": [0, 1.1], "size": [9, 0.2]}]
    scenario = world_of({"walls": walls, "start": {"position": [0, 0]}}, lidar_noise=0)
    robot = Robot(radius=0.2, max_speed=1, lidar=Lidar(position=(0.1, 0.25), range=(0.8, 8.0)))
    readings = EmbeddedSimulator(scenario.worlds, robot, beams=5, count=1).place(ONE, episodes_of(scenario))
    # Ahead; to the left, where 0.75 m is too near; behind; to the right; and ahead again.
    assert readings.ranges[0] == pytest.approx([5.9, 0.8, 8, 8, 5.9], abs=1e-3)
    assert readings.clearance == pytest.approx([0.75])
