"""dqn_drive in the place of Nav2's servers."""

import contextlib

import numpy as np
import pytest

pytest.importorskip("nav2_msgs", reason="Nav2 is not installed")

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PolygonStamped
from lifecycle_msgs.msg import Transition
from nav2_msgs.action import FollowPath, NavigateThroughPoses, NavigateToPose
from nav2_msgs.msg import Costmap, SpeedLimit
from nav2_msgs.srv import ClearEntireCostmap
from nav_msgs.msg import Odometry, Path
from rclpy.action import ActionServer

from drillyard_ros.messages import planar_pose
from drillyard_ros.node import LATCHED
from drillyard_system_tests.bench import Bench
from drillyard_system_tests.checks import nav2
from drillyard_system_tests.checks.nav import goal_at
from drillyard_system_tests.goals import Asker
from drillyard_system_tests.system import Probe

SIMULATED_CLOCK = ("--ros-args", "-r", "/clock:=clock", "-p", "use_sim_time:=true")
LETHAL = 254


def test_alone_it_takes_each_kind_of_goal_under_simulated_time(system):
    world = system.folder / "yard.yaml"
    world.write_text("posts: [{center: [-1, 2], radius: 0.2}]\nstart: {position: [0, 0]}")
    system.start("drillyard_sim", "simulator", world=world, robot="jackal", lockstep=False)
    driver = system.start("turtlebot3_dqn", "dqn_drive", *SIMULATED_CLOCK, model_file="jackal")
    probe = system.probe
    limits = probe.create_publisher(SpeedLimit, "speed_limit", 1)
    odometry = probe.collect(Odometry, "odom")
    nav2.check_following_a_planner(probe, (4.0, 0.0))
    assert "replaced" not in driver.log

    def places():
        return np.array([planar_pose(message.pose.pose) for message in odometry])

    through = Asker(probe, NavigateThroughPoses, "navigate_through_poses")
    through.result(poses=[goal_at(5.5, 1, "odom"), goal_at(4, 2, "map"), goal_at(2.5, 1, "odom", yaw=np.pi)])
    assert through.status == GoalStatus.STATUS_SUCCEEDED
    assert list(dict.fromkeys(entry.number_of_poses_remaining for entry in through.feedback)) == [3, 2, 1]
    assert through.feedback[0].distance_remaining == pytest.approx(3 * np.hypot(1.5, 1), abs=0.5)
    for waypoint in ((5.5, 1), (4, 2)):
        assert np.linalg.norm(places()[:, :2] - waypoint, axis=1).min() < 0.4
    assert np.abs(places()[-1, :2] - (2.5, 1)).max() < 0.07 and np.cos(places()[-1, 2]) < -0.99

    limits.publish(SpeedLimit(percentage=True, speed_limit=20.0))
    to_pose = Asker(probe, NavigateToPose, "navigate_to_pose")
    odometry.clear()
    to_pose.result(pose=goal_at(1.5, 1, "odom", yaw=np.pi))
    assert to_pose.status == GoalStatus.STATUS_SUCCEEDED
    assert max(message.twist.twist.linear.x for message in odometry) == pytest.approx(0.4, abs=0.02)
    last = to_pose.feedback[-1]
    assert last.navigation_time.sec >= 2 and last.distance_remaining < 0.3
    assert last.current_pose.pose.position.x == pytest.approx(1.5, abs=0.3)

    to_pose.cancelled(pose=goal_at(-3, 0, "odom"))
    assert to_pose.status == GoalStatus.STATUS_CANCELED
    driver.wait_for_log("Stopped: the goal was cancelled")

    follow = Asker(probe, FollowPath, "follow_path")
    line = nav2.straight_path((0, 0), (1, 0))
    for asker, goal, error in [
        (follow, {"path": Path()}, 103),
        (follow, {"path": Path(header=line.header, poses=[goal_at(np.nan, 0)])}, 103),
        (follow, {"path": Path(poses=line.poses)}, 102),
        (follow, {"path": line, "controller_id": "Another"}, 101),
        (through, {"poses": []}, 103),
        (to_pose, {"pose": line.poses[0], "behavior_tree": "mine.xml"}, 100),
    ]:
        assert nav2.error_of(asker.result(**goal)) in (error, None)
        assert asker.status == GoalStatus.STATUS_ABORTED

    # Nav2's own navigator comes, and goes again.
    other = ActionServer(probe, NavigateToPose, "navigate_to_pose", lambda _: NavigateToPose.Result())
    probe.until("it to stand back", lambda: not probe.count_action_servers("navigate_through_poses"))
    assert probe.count_action_servers("follow_path") == 1
    other.destroy()
    probe.until("it to serve again", lambda: probe.count_action_servers("navigate_through_poses"))
    with contextlib.closing(Probe("controller_server", namespace=system.namespace)):  # not yet configured
        probe.until("it to stand back again", lambda: not probe.count_action_servers("follow_path"))
    assert driver.interrupt() == 0


def test_as_a_controller_it_is_managed_and_gives_a_costmap_in_a_slow_simulation(system):
    """At this pace, scans come less often than the wall clock's timeout."""
    (system.folder / "nav2.yaml").write_text(
        "controller_server: {ros__parameters: {controller_plugins: [DWB]}}"
    )
    options = {"nav2_role": "controller", "nav2_params": "nav2.yaml"}
    system.start(
        "turtlebot3_dqn", "dqn_drive", *SIMULATED_CLOCK, "-r", "__node:=controller_server", **options
    )
    probe = system.probe
    bench = Bench(probe, pace=0.35, room=(-1, -1.5, 1.225, 1.5))
    follow = Asker(probe, FollowPath, "follow_path")
    costmaps = probe.collect(Costmap, "local_costmap/costmap_raw", LATCHED)
    footprints = probe.collect(PolygonStamped, "local_costmap/published_footprint")
    frame = f"{bench.prefix}odom"
    path = nav2.straight_path((12, -7), (11.7, -7), frame, yaw=np.pi)

    assert not follow.send(path=path).accepted
    assert not nav2.change_state(probe, "controller_server", Transition.TRANSITION_ACTIVATE)
    nav2.bring_up(probe, "controller_server")
    assert not probe.count_action_servers("navigate_to_pose")
    probe.ask(ClearEntireCostmap, "local_costmap/clear_entirely_local_costmap")

    def cost_at(x, y):
        grid = costmaps[-1].metadata
        column, row = ((x, y) - planar_pose(grid.origin)[:2]) // grid.resolution
        return costmaps[-1].data[int(row * grid.size_x + column)]

    probe.until(
        "the wall alone", lambda: costmaps and not cost_at(11.5, -7) and cost_at(10.775, -7.025) == LETHAL
    )
    probe.until("the footprint", lambda: footprints)
    assert max(corner.x for corner in footprints[-1].polygon.points) == pytest.approx(12.102)

    follow.result(path=path, controller_id="DWB")
    assert follow.status == GoalStatus.STATUS_SUCCEEDED and bench.burger.pose[0] == pytest.approx(
        0.3, abs=0.06
    )

    onward = nav2.straight_path((11.7, -7), (11.0, -7), frame, yaw=np.pi)
    handle = follow.send(path=onward)
    bench.await_moving()
    assert nav2.change_state(probe, "controller_server", Transition.TRANSITION_DEACTIVATE) == "inactive"
    bench.await_standing("deactivated")
    assert nav2.error_of(follow.result_of(handle)) in (100, None)

    bench.silent = {"scan"}
    probe.until("a costmap that forbids all", lambda: set(costmaps[-1].data) == {LETHAL})


def test_a_silent_lidar_ends_a_path_with_the_code_of_a_stale_costmap(system):
    system.start("turtlebot3_dqn", "dqn_drive", patience=1.0)
    bench = Bench(system.probe)
    bench.silent = {"scan"}
    follow = Asker(system.probe, FollowPath, "follow_path")
    result = follow.result(path=nav2.straight_path((12, -7), (11, -7), f"{bench.prefix}odom"))
    assert follow.status == GoalStatus.STATUS_ABORTED and nav2.error_of(result) in (107, None)
