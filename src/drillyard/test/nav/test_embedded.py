import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.world import shapes
from drillyard.nav.world.world import load_world

ONE = np.zeros(1, int)


def test_rays_and_clearance_by_hand():
    world = load_world(NavSettings(stage=2))
    # The lidar is 0.032 m behind the axle, so this puts it at the origin.
    ranges, clearance = world.scan_from(np.array([0.032, 0, 0]), 0, 0, np.radians([0, 45, 180, 20]))
    to_post = np.sqrt(2) - 0.15
    assert ranges == pytest.approx([2.35, to_post, 2.35, 2.35 / np.cos(np.radians(20))], abs=1e-5)
    assert clearance == pytest.approx(to_post)


@given(st.integers(0, 19), st.integers(0, 2**32))
def test_a_ray_is_free_up_to_the_surface_that_it_ends_on(room, seed):
    rng, world = np.random.default_rng(seed), ROOMS
    episode, angles = world.rooms[room].draw(rng, 1)[0], rng.uniform(0, 7, 8)
    pose, clock = episode["start"], episode["clock"]
    ranges, _ = world.scan_from(pose, clock, room, angles)
    lidar = complex(*pose[:2]) - 0.032 * np.exp(1j * pose[2])
    points = lidar + np.linspace(0, 1, 200)[:, None] * ranges * np.exp(1j * (pose[2] + angles))
    distances = distance_to_shapes(world.rooms[room].shapes, clock, points)
    assert np.abs(distances[-1]).max() < 2e-4
    assert distances[:-1].min() > -1e-4


ROOMS = load_world(NavSettings(world="random"))


def distance_to_shapes(room, clock, points):
    """Signed, and worked out apart from the simulator's kernels."""
    distances = []
    for x, y, cos, sin, length, width in room.boxes:
        local = (points - complex(x, y)) / complex(cos, sin)
        distances.append(np.maximum(abs(local.real) - length, abs(local.imag) - width))
    for center, (radius, _) in zip(shapes.disc_centers(room, np.array([clock]))[0], room.discs, strict=True):
        distances.append(abs(points - complex(*center)) - radius)
    return np.min(distances, axis=0)


def test_the_speed_ramps_and_a_turn_follows_its_circle(episodes_of):
    world = load_world(NavSettings(stage=1))
    simulator = EmbeddedSimulator(world, 1)
    simulator.place(ONE, episodes_of(world))
    # 0.15 s of acceleration cover 0.01125 m, and the last 0.05 s cover 0.0075 m.
    assert simulator.advance(ONE, np.array([[0.15, 0]])).pose[0] == pytest.approx([0.01875, 0, 0])
    for _ in range(5):
        pose = simulator.advance(ONE, np.array([[0.15, 0.6]])).pose[0]
    assert pose == pytest.approx([0.01875 + 0.25 * np.sin(0.6), 0.25 - 0.25 * np.cos(0.6), 0.6], abs=1e-6)


@pytest.mark.parametrize(("robot", "share"), [("burger", 0.2097 / 0.27), ("waffle", 0.26 / 0.36525)])
def test_a_turn_that_is_too_fast_for_a_wheel_keeps_its_circle(episodes_of, robot, share):
    world = load_world(NavSettings(stage=1, robot=robot))
    simulator = EmbeddedSimulator(world, 1)
    simulator.place(ONE, episodes_of(world))
    before, after = (simulator.advance(ONE, np.array([[0.15, 1.5]])).pose[0] for _ in range(2))
    turn = 0.2 * 1.5 * share
    assert after[2] - before[2] == pytest.approx(turn, abs=1e-5)
    assert np.hypot(*(after - before)[:2]) == pytest.approx(2 * 0.1 * np.sin(turn / 2), abs=1e-5)


def test_movers_follow_simulated_time():
    def centers(stage, clock):
        return shapes.disc_centers(load_world(NavSettings(stage=stage)).shapes, np.array([clock]))[0]

    assert centers(3, 20.0) == pytest.approx(centers(3, 0.0) @ [[0, 1], [-1, 0]], abs=1e-3)
    first_leg, last_leg = np.hypot(0.5, 1), np.hypot(0.2, 2)
    assert centers(4, (first_leg + 1) / 0.1)[0] == pytest.approx([0.5, 1])
    assert centers(4, (first_leg + 3 + 2 * last_leg) / 0.1)[0] == pytest.approx([-1.5, 1])


def test_the_noise_has_its_stated_size_and_no_return_reads_as_the_maximum(world_of, episodes_of):
    world = world_of({"walls": [{"center": [1.1, 0], "size": [0.2, 4]}], "start": {"position": [0, 0]}})
    ranges = EmbeddedSimulator(world, 4000).place(np.arange(4000), episodes_of(world, 4000)).ranges
    assert (ranges[:, 0].mean(), ranges[:, 0].std()) == pytest.approx((1.032, 0.01), abs=5e-4)
    assert (ranges[:, 24] == 3.5).all()


def test_a_delayed_command_acts_late_and_uneven_wheels_turn_the_robot(episodes_of):
    world = load_world(NavSettings(stage=1))
    simulator, episodes, both = EmbeddedSimulator(world, 2), episodes_of(world, 2), np.arange(2)
    episodes["delay"][0], episodes["wheel_gain"][1] = 0.1, (0.9, 1.1)
    simulator.place(both, episodes)
    yaws = simulator.advance(both, np.array([[0, 1.0], [0.16, 0]])).pose[:, 2]
    assert yaws == pytest.approx([0.1, 0.2 * 0.2])
