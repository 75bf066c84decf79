import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.nav.robot.lidar import Lidar
from drillyard.nav.robot.model import built_in_robots, read_robot
from drillyard.nav.robot.real_lidars import LIDARS

JACKAL = """
footprint: [[0.229, 0.208], [0.229, -0.208], [-0.229, -0.208], [-0.229, 0.208]]
max_speed: 2.0
max_reverse_speed: 0.5
max_turn_rate: 4.0
max_acceleration: 4.0
max_turn_acceleration: 10.0
wheel_separation: 0.38
max_wheel_speed: 2.2
period: 0.1
lidar: {position: [0.055, 0], yaw: 0, field_of_view: 4.712, beams: 720, range: [0.1, 30]}
"""


@pytest.fixture
def robot_of(tmp_path):
    def read(text):
        (tmp_path / "mine.yaml").write_text(text)
        return read_robot(tmp_path / "mine.yaml")

    return read


def scans(lidar, distance, count=50):
    """Of a round room."""
    rng = np.random.default_rng(0)
    return [lidar.scan(lambda angles: np.full(len(angles), distance), 0.0, rng) for _ in range(count)]


def test_a_whole_file(robot_of):
    robot = robot_of(JACKAL)
    assert (robot.name, robot.drive) == ("mine", (2.0, 4.0, 4.0, 0.38, 2.2))
    assert robot.bounds.tolist() == [[-0.229, -0.208], [0.229, 0.208]]
    assert robot.collision_radius == pytest.approx(np.hypot(0.229 + 0.055, 0.208) + 0.05)
    (scan,) = scans(robot.lidar, 20.0, count=1)
    assert (scan.angle_min, scan.angle_min + 719 * scan.angle_increment) == pytest.approx((-2.356, 2.356))
    assert (scan.ranges == 20).all() and (scan.range_min, scan.range_max) == (0.1, 30)


def test_a_shape_and_a_speed_are_enough(robot_of):
    robot = robot_of("Radius: 0.3\nMax Speed: 1")
    assert (robot.wheel_separation, robot.max_wheel_speed) == pytest.approx((0.6, 1.3))
    assert robot.collision_radius == pytest.approx(0.35)


@pytest.mark.parametrize(("name", "side", "width"), [("burger", 0.14, 0.178), ("waffle", 0.265, 0.306)])
def test_a_turtlebots_square_body_is_centred_under_its_lidar(name, side, width):
    robot = built_in_robots()[name]
    assert np.ptp(robot.bounds, axis=0) == pytest.approx([side, width])
    assert robot.bounds.mean(axis=0) == pytest.approx(robot.lidar.position)
    assert robot.collision_radius == pytest.approx(side / np.sqrt(2) + 0.05, abs=0.005)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_speed: 1", "either footprint or radius"),
        ("radius: 0.2", "max_speed: a value is missing"),
        ("{radius: 0.2, max_sped: 1}", "did you mean 'max_speed'"),
        ("{footprint: [[0, 0], [1, 1], [2, 2]], max_speed: 1}", "footprint: .* enclose an area"),
        ("{footprint: [[1, 1], [-1, -1], [1, -1], [-1, 1]], max_speed: 1}", "footprint: its edges cross"),
        ("{footprint: [[1, 1], [2, 1], [2, 2]], max_speed: 1}", "footprint: it must surround"),
        ("{radius: 30, max_speed: 1}", "radius: it reaches 30 m from the axle"),
        ("{footprint: [[2, 0.1], [2, -0.1], [0, 0]], max_speed: 1}", "footprint: it may reach at most 10"),
        ("{radius: 0.2, max_speed: 1, lidar: {range: [3, 1]}}", "lidar: range: the nearest comes first"),
        ("{radius: 0.2, max_speed: 1, lidar: {field_of_view: 270}}", "lidar.field_of_view: should be less"),
    ],
)
def test_a_wrong_file_is_refused_by_its_key(robot_of, text, message):
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}"):
        robot_of(text)


def test_an_ideal_lidar_keeps_to_rep_117():
    lidar = Lidar(range=(0.1, 5.0))
    assert [scans(lidar, distance)[0].ranges[0] for distance in (0.05, 2.0, 6.0)] == [-np.inf, 2, np.inf]


def test_an_lds01_loses_runs_of_beams_as_zeros():
    lost = np.array([scan.ranges for scan in scans(LIDARS["lds01"], 2.0)]) == 0
    assert lost.mean() == pytest.approx(0.1, abs=0.02)
    assert (lost.reshape(-1, 5).sum(axis=1) % 5 == 0).all()


def test_an_lds02_changes_shape_and_claims_more_than_it_sees():
    mounted = built_in_robots()["burger"].lidar.replaced_by(LIDARS["lds02"])
    taken = scans(mounted, 9.0)
    counts = [len(scan.ranges) for scan in taken]
    assert mounted.position == (-0.032, 0) and 240 <= min(counts) < 270 and 430 < max(counts) <= 460
    for scan in taken:
        assert np.isnan(scan.ranges).all() and scan.range_max == 100
        assert scan.angle_min + len(scan.ranges) * scan.angle_increment == pytest.approx(2 * np.pi)
