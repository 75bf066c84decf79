"""dqn_drive in real time: against the simulator node, and against a robot whose faults the test decides."""

import contextlib
import signal
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from drillyard_msgs.action import DriveTo
from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import Odometry
from PIL import Image

from drillyard.nav.robot.frames import compose, invert
from drillyard.nav.sim import canvas
from drillyard_ros.messages import planar_pose
from drillyard_system_tests.bench import ODOMETRY_START, Bench
from drillyard_system_tests.checks import nav as checks
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import Probe
from turtlebot3_dqn.robot import pilot_display

Result = DriveTo.Result
FAULTY_POLICY = """
from drillyard.nav.drive.pilot import Pilot
from turtlebot3_dqn.main import dqn_drive
working, calls = Pilot.decide, iter(range(20, -1, -1))
Pilot.decide = lambda *arguments: 1 / next(calls) and working(*arguments)
dqn_drive()
"""
# Hides every pinned library that `make robot` leaves out and that ROS 2 itself does not bring.
BARE_ROBOT = """
import importlib.metadata, re, sys
def pinned(name):
    return set(re.findall(r"^([\\w-]+)==", open(f"{sys.argv[1]}/{name}.txt").read(), re.MULTILINE))
missing = pinned("base") - pinned("robot") - {"numpy", "packaging", "setuptools"}
for module, owners in importlib.metadata.packages_distributions().items():
    if {owner.lower().replace("_", "-") for owner in owners} <= missing:
        sys.modules[module] = None
assert sys.modules["gymnasium"] is sys.modules["tensorflow"] is None
from turtlebot3_dqn.main import dqn_drive
dqn_drive()
"""


def test_a_real_burger_arrives_and_stands_at_every_fault(system):
    driver = system.start("turtlebot3_dqn", "dqn_drive")
    bench = Bench(system.probe, has_mount=False, mount=(-0.1, 0.02, np.pi), room=(-1, -1.5, 2.9, 1.5))
    burger, far = bench.burger, checks.goal_at(2.4, 0, f"{bench.prefix}map")

    handle = bench.asker.send(goal=far)
    bench.await_standing(f"no transform connects the frame '{bench.prefix}base_scan'")
    assert bench.stays() and not burger.pose.any()
    bench.send_mount()
    bench.await_moving()

    bench.silent = {"map"}
    bench.await_standing(f"from '{bench.prefix}map' to '{bench.prefix}odom' is stale")
    assert bench.stays()

    # The whole mount counts: a lidar that was taken to face ahead would have this post behind the robot.
    post = burger.place_of(0.25, 0)
    burger.posts = [(post.real, post.imag, 0.03)]
    bench.silent = set()
    system.probe.until("the robot to pass the post", lambda: burger.pose[0] > post.real + 0.1, 20)

    for link, name in ((burger.scans, "scan"), (burger.odometry, "odometry")):
        link.lag = 1.2
        bench.await_standing(f"the {name} lags: it shows each command about 1.")
        assert bench.stays()
        link.lag = 0.1
        bench.await_moving()

    driver.popen.send_signal(signal.SIGTSTP)
    bench.await_standing()
    system.probe.until("the suspension", lambda: psutil.Process(driver.popen.pid).status() == "stopped")
    driver.popen.send_signal(signal.SIGCONT)
    assert "suspended" in bench.asker.result_of(handle).reason and bench.stays()

    here = burger.pose[:2] + np.array([0.3, 0.6])
    assert bench.asker.result(goal=checks.goal_at(*here, f"{bench.prefix}map")).code == Result.ARRIVED
    bench.await_standing("arrived")
    assert np.hypot(*(burger.pose[:2] - here)) < 0.05

    bench.drive(far)
    assert driver.interrupt(signal.SIGHUP) == 0
    bench.await_standing("shutting down")
    assert not burger.refused and burger.least_clearance > 0.005


@pytest.mark.parametrize("lidar", ["lds01", "lds02", "lds03"])
def test_it_rounds_a_post_with_each_lidar_and_a_delay(system, lidar):
    world = system.folder / "room.yaml"
    walls = [{"center": [0, side], "size": [4, 0.1]} for side in (-1.5, 1.5)]
    walls.append({"center": [2, 0], "size": [0.1, 3]})
    world.write_text(
        f"walls: {walls}\nposts: [{{center: [0.7, 0], radius: 0.04}}]\nstart: {{position: [0, 0]}}"
    )
    options = {"lockstep": False, "delay": 0.1, "odom_start": [12.0, -7.0, np.pi]}
    system.start("drillyard_sim", "simulator", world=world, lidar=lidar, **options).wait_for_log("Simulating")
    system.start("turtlebot3_dqn", "dqn_drive")
    odometry = system.probe.collect(Odometry, "odom")
    checks.check_arrival(system.probe, checks.goal_at(1.3, 0), (10.7, -7))
    poses = [compose(invert(ODOMETRY_START), planar_pose(message.pose.pose)) for message in odometry]
    assert checks.least_clearance(poses, world, "burger") > 0


def test_a_robot_from_a_file_drives_through_a_door_and_into_a_corner(system):
    """In the corner it has no room to turn. The dashboard shows it on its way."""
    robot = system.folder / "mine.yaml"
    robot.write_text(
        "{footprint: [[0.25, 0.2], [0.25, -0.2], [-0.25, -0.2], [-0.25, 0.2]], max_speed: 0.6, max_reverse_speed: 0.3,"
        " max_turn_rate: 2, max_acceleration: 1.5, max_turn_acceleration: 5,"
        " lidar: {position: [0.15, 0], field_of_view: 4.712, beams: 540}}"
    )
    walls = [{"center": [1.5, side], "size": [5, 0.1]} for side in (-1.5, 1.5)]
    walls += [{"center": [x, 0], "size": [0.1, 3]} for x in (-1, 4)]
    walls += [{"center": [1.5, y], "size": [0.1, length]} for y, length in ((-1.15, 0.7), (0.7, 1.6))]
    world = system.folder / "rooms.yaml"
    world.write_text(f"walls: {walls}\nstart: {{position: [0, 0]}}")
    system.start("drillyard_sim", "simulator", world=world, robot=robot, lockstep=False).wait_for_log(
        "Simulating"
    )
    system.start("turtlebot3_dqn", "dqn_drive", robot=robot, model_file="jackal")
    dashboard = system.start("drillyard_monitor", "dashboard", actions=0, screenshot="window.png")
    dashboard.wait_for_log("The window is open")
    odometry = system.probe.collect(Odometry, "odom")

    corner = (3.65, 1.17)
    checks.check_arrival(system.probe, checks.goal_at(*corner, yaw=np.pi / 2), corner)
    poses = np.array([planar_pose(message.pose.pose) for message in odometry])
    assert abs(poses[-1, 2] - np.pi / 2) < 0.1
    assert checks.least_clearance(poses, world, str(robot)) > 0

    assert dashboard.interrupt() == 0
    pixels = np.asarray(Image.open(system.folder / "window.png").convert("RGB"), int)
    for color in (pilot_display.LOCAL_MAP_COLOR, pilot_display.FOOTPRINT_COLOR):
        assert (np.abs(pixels - list(bytes.fromhex(color[1:]))).sum(axis=2) < 40).sum() > 50


def test_two_robots_in_their_namespaces_trade_places_among_people(system):
    world = system.folder / "yard.yaml"
    world.write_text("goals: {area: [[-3, -3], [3, 3]]}\npeople: {count: 2, give_way: 1}")
    system.start("drillyard_sim", "simulator", world=world, robot="jackal", lockstep=False, fleet=2)
    names = ["robot1", "robot2"]
    for name in names:
        namespace = f"__ns:={system.namespace}/{name}"
        system.start("turtlebot3_dqn", "dqn_drive", "--ros-args", "-r", namespace, model_file="jackal")
    dashboard = system.start("drillyard_monitor", "dashboard", actions=0, screenshot="window.png")
    odometries = [system.probe.collect(Odometry, f"{name}/odom") for name in names]
    askers = [Asker(system.probe, DriveTo, f"{name}/drive_to") for name in names]
    system.probe.until("both robots' odometry", lambda: all(odometries))
    dashboard.wait_for_log("The window is open")

    def places():
        return np.array([planar_pose(odometry[-1].pose.pose)[:2] for odometry in odometries])

    goals = places()[::-1]
    handles = [
        asker.send(goal=checks.goal_at(*goal, "odom")) for asker, goal in zip(askers, goals, strict=True)
    ]
    for asker, handle in zip(askers, handles, strict=True):
        result = asker.result_of(handle)
        assert result.code == Result.ARRIVED, result.reason
    assert np.linalg.norm(goals[0] - goals[1]) > 0.9 and np.abs(places() - goals).max() < 0.1

    assert dashboard.interrupt() == 0
    pixels = np.asarray(Image.open(system.folder / "window.png").convert("RGB"), int)
    for color in (canvas.PERSON, canvas.ROBOT):
        assert (np.abs(pixels - list(bytes.fromhex(color[1:]))).sum(axis=2) < 40).sum() > 50


def test_a_robot_with_no_pilot_is_refused_in_one_line(system):
    (system.folder / "mine.yaml").write_text("{radius: 0.3, max_speed: 1}")
    driver = system.start("turtlebot3_dqn", "dqn_drive", robot="mine.yaml")
    assert driver.wait() == 2 and "drillyard train pilot --robot mine.yaml" in driver.log


def test_it_follows_a_route_on_a_map(system):
    image = np.full((40, 40), 254, np.uint8)
    image[18:, 20] = 0
    (system.folder / "map.pgm").write_bytes(b"P5 40 40 255 " + image.tobytes())
    (world := system.folder / "map.yaml").write_text(
        "{image: map.pgm, resolution: 0.05, origin: [-1, -1, 0]}"
    )
    system.start("drillyard_sim", "simulator", world=world, lockstep=False).wait_for_log("Simulating")
    system.start("turtlebot3_dqn", "dqn_drive", world=world)
    assert Asker(system.probe, DriveTo, "drive_to").result(goal=checks.goal_at(5, 5)).code == Result.NO_ROUTE
    odometry = system.probe.collect(Odometry, "odom")
    system.probe.until("odometry", lambda: odometry)
    goal = (-np.copysign(0.5, odometry[-1].pose.pose.position.x), -0.2)
    checks.check_arrival(system.probe, checks.goal_at(*goal), goal)


def test_each_fault_stops_the_robot_until_it_is_over(system):
    system.start("turtlebot3_dqn", "dqn_drive", lidar_mount=[-0.032, 0.0, 0.0])
    bench = Bench(system.probe, has_mount=False, room=(-1, -1.5, 3, 1.5))
    bench.drive()
    for name, reason in (("scan", "the scan is stale"), ("odom", "the odometry is stale")):
        bench.silent = {name}
        bench.await_standing(reason)
        bench.silent = set()
        bench.await_moving()
    for forced, reason in [
        (dict.fromkeys(range(-50, 50), np.nan), "view ahead is invalid"),
        (dict.fromkeys(range(360), 0.0), "view ahead is invalid"),
        (dict.fromkeys(range(360), -np.inf), "obstacle"),
    ]:
        bench.forced = forced
        bench.await_standing(reason)
        bench.forced = {}
        bench.await_moving()


def test_each_way_that_a_goal_ends_on_a_robot_that_takes_twist(system):
    system.start("turtlebot3_dqn", "dqn_drive", patience=3.0)
    clicks = system.probe.create_publisher(PoseStamped, "goal_pose", 1)
    bench = Bench(system.probe, Twist, room=(-1, -1.5, 3, 1.5))
    (handle := bench.drive()).cancel_goal_async()
    bench.await_standing("cancelled")
    assert bench.asker.result_of(handle).code == Result.CANCELED

    handle = bench.drive()
    clicks.publish(checks.goal_at(0, 1, f"{bench.prefix}base_footprint"))
    assert bench.asker.result_of(handle).code == Result.REPLACED
    system.probe.until(
        "a left turn", lambda: bench.command[1] > 0 and f"in {bench.prefix}odom" in bench.statuses[-1].data
    )

    refused = bench.asker.result(goal=checks.goal_at(1, 1, "kitchen"))
    assert refused.code == Result.INVALID_GOAL and "'kitchen'" in refused.reason and bench.burger.stands
    assert bench.asker.result(goal=bench.goal_at(np.nan, 1)).code == Result.INVALID_GOAL
    bench.forced = {0: -np.inf}
    assert bench.asker.result(goal=bench.goal_at(2, 0)).code == Result.BLOCKED
    bench.silent = {"scan"}
    assert bench.asker.result(goal=bench.goal_at(2, 0)).code == Result.SENSOR_FAULT


def test_a_click_that_nav2_takes_is_left_to_it(system):
    system.start("turtlebot3_dqn", "dqn_drive")
    shared, own = (
        system.probe.create_publisher(PoseStamped, name, 1) for name in ("goal_pose", "drive_goal")
    )
    with contextlib.closing(Probe("bt_navigator", namespace=system.namespace)) as navigator:
        navigator.collect(PoseStamped, "goal_pose")
        bench = Bench(system.probe)
        system.probe.until(
            "listeners", lambda: shared.get_subscription_count() == 2 * own.get_subscription_count() > 0
        )
        own.publish(bench.goal_at(2, 0))
        bench.await_moving()
        shared.publish(bench.goal_at(2, 1))
        bench.await_standing("bt_navigator takes the goals on goal_pose")
        assert bench.stays()


def test_random_rooms_are_refused_in_one_line(system):
    driver = system.start("turtlebot3_dqn", "dqn_drive", world="random")
    assert driver.wait() == 2 and "world: random rooms are for training" in driver.log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_a_signal_stops_the_robot(system, number):
    driver, bench = system.start("turtlebot3_dqn", "dqn_drive"), Bench(system.probe)
    bench.drive()
    assert driver.interrupt(number) == 0
    bench.await_standing("shutting down")


def test_it_drives_with_only_what_the_robot_installs(system):
    command = ("dqn_drive", sys.executable, "-c", BARE_ROBOT, Path(__file__).parents[4] / "requirements")
    with_map = system.run(*command, world="map.yaml")
    assert with_map.wait() == 1 and "needs the Python package" in with_map.log
    driver = system.run(*command)
    driver.wait_for_log("Waiting for a goal")
    Bench(system.probe).drive()
    assert driver.interrupt() == 0


def test_an_exception_stops_the_robot(system):
    system.run("dqn_drive", sys.executable, "-c", FAULTY_POLICY)
    bench = Bench(system.probe)
    result = bench.asker.result_of(bench.drive())
    assert result.code == Result.NODE_FAULT and "ZeroDivisionError" in result.reason
    bench.await_standing("failed")
