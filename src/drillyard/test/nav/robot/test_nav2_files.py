import pytest
import yaml

from drillyard.core.errors import InputError
from drillyard.nav.robot.model import read_robot
from drillyard.nav.robot.nav2_files import Nav2File

MPPI = {"vx_max": 0.5, "vx_min": -0.35, "wz_max": 1.9, "ax_max": 3.0, "ax_min": -2.0, "az_max": 3.5}
SMOOTHER = {"max_velocity": [0.4, 0, 2.0], "min_velocity": [-0.5, 0, -1.5], "max_accel": [2.5, 0, 3.2]}


def nav2_file(controller=MPPI, costmap=None, smoother=None):
    return {
        "controller_server": {"ros__parameters": {"controller_plugins": ["Mine"], "Mine": controller}},
        "local_costmap": {"local_costmap": {"ros__parameters": costmap or {"robot_radius": 0.22}}},
        "velocity_smoother": {"ros__parameters": smoother or {}},
    }


@pytest.fixture
def robot_of(tmp_path):
    def read(content):
        (tmp_path / "nav2_params.yaml").write_text(yaml.safe_dump(content))
        return read_robot(tmp_path / "nav2_params.yaml")

    return read


def limits_of(robot):
    return robot.max_speed, robot.max_reverse_speed, robot.max_turn_rate, *robot.accelerations


@pytest.mark.parametrize(
    ("controller", "smoother", "limits"),
    [
        (MPPI, None, (0.5, 0.35, 1.9, 2.0, 3.5)),
        (MPPI, SMOOTHER, (0.4, 0.35, 1.5, 2.0, 3.2)),
        ({"primary_controller": MPPI, "max_angular_accel": 1.0}, None, (0.5, 0.35, 1.9, 2.0, 1.0)),
        ({"max_vel_x": 0.26, "min_vel_x": 0.05, "decel_lim_x": -0.5}, None, (0.26, 0, 1, 0.5, 3.2)),
        ({"desired_linear_vel": 0.3}, SMOOTHER, (0.3, 0, 1.5, 2.5, 3.2)),
        ({"desired_linear_vel": 0.3, "allow_reversing": True}, SMOOTHER, (0.3, 0.5, 1.5, 2.5, 3.2)),
    ],
)
def test_the_lowest_limits_count(robot_of, controller, smoother, limits):
    assert limits_of(robot_of(nav2_file(controller, smoother=smoother))) == limits


def test_a_footprint_overrules_the_radius_unless_it_is_empty(robot_of):
    corners = "[ [0.3, 0.2], [0.3, -0.2], [-0.1, -0.2], [-0.1, 0.2] ]"
    robot = robot_of(nav2_file(costmap={"footprint": corners, "robot_radius": 0.1}))
    assert robot.bounds.tolist() == [[-0.1, -0.2], [0.3, 0.2]]
    assert robot_of(nav2_file(costmap={"footprint": "[]", "robot_radius": 0.1})).radius == 0.1


def test_of_a_key_that_is_given_twice_the_last_counts_as_it_does_for_nav2(tmp_path):
    text = yaml.safe_dump(nav2_file()).replace(
        "robot_radius: 0.22", "robot_radius: 0.1\n      robot_radius: 0.3"
    )
    (tmp_path / "nav2.yaml").write_text(text)
    assert read_robot(tmp_path / "nav2.yaml").radius == 0.3


def test_namespaces_and_dotted_names_mean_the_same(robot_of):
    dotted = {"/**/controller_server": {"ros__parameters": {"FollowPath.vx_max": 0.7}}}
    dotted["/a/local_costmap/local_costmap"] = {"ros__parameters": {"robot_radius": 0.3}}
    assert (robot_of(dotted).max_speed, robot_of(dotted).radius) == (0.7, 0.3)
    assert robot_of({"robot1": nav2_file()}) == robot_of(nav2_file())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (nav2_file(costmap={"width": 3}), "neither costmap gives a footprint"),
        (nav2_file(costmap={"footprint": "[[0.1, 0.2"}), "footprint"),
        (nav2_file({}), "no speed is given"),
        (nav2_file({"vx_max": "fast"}), "vx_max must be a number"),
        (nav2_file(smoother={"max_velocity": 1}), "max_velocity must list"),
        (nav2_file(MPPI | {"motion_model": "Ackermann"}), "steers like a car"),
        ({"one": nav2_file(), "two": nav2_file()}, "2 nodes called controller_server"),
    ],
)
def test_a_file_that_does_not_say_is_refused(robot_of, content, cause):
    with pytest.raises(InputError, match=cause):
        robot_of(content)


def test_the_lidars_are_those_of_the_layers_in_use(tmp_path):
    sources = {"observation_sources": "front depth", "front": {"topic": "/scan_filtered"}}
    sources["depth"] = {"topic": "/points", "data_type": "PointCloud2"}
    unused = {"observation_sources": "old", "old": {"topic": "/old"}}
    costmap = {"plugins": ["voxels", "inflation"], "voxels": sources, "unused": unused}
    (tmp_path / "nav2.yaml").write_text(yaml.safe_dump(nav2_file(costmap=costmap)))
    file = Nav2File(tmp_path / "nav2.yaml")
    assert (file.scan_topics(), file.controller_names(), file.topic("odom")) == (
        ["/scan_filtered"],
        ["Mine"],
        "odom",
    )
