"""dqn_gazebo with simulators that someone else started."""

import os
import signal
import subprocess
import uuid

import pytest
from gazebo_msgs.srv import DeleteEntity, SpawnEntity
from std_srvs.srv import Empty
from turtlebot3_msgs.srv import Goal

from drillyard.nav.sim.gazebo.external import ExternalGazebo

# Like upstream's: the world dqn, a model burger, and no goal yet.
WORLD = """<sdf version="1.8"><world name="dqn"><gravity>0 0 0</gravity>
  <physics type="ode"><max_step_size>0.02</max_step_size></physics>
  <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
  <plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>
  <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
  <model name="burger"><pose>1 2 0 0 0 1</pose><link name="base"/></model>
</world></sdf>"""


def test_a_running_gz_sim(system, gazebo, monkeypatch):
    monkeypatch.setenv("GZ_PARTITION", uuid.uuid4().hex)
    monkeypatch.setenv("GZ_IP", "127.0.0.1")
    (system.folder / "dqn.sdf").write_text(WORLD)
    server = subprocess.Popen(
        gazebo.command("gz", "sim", "-s", "-r", system.folder / "dqn.sdf"), start_new_session=True
    )
    try:
        seen = ExternalGazebo(gazebo.command("gz"), "burger", 0.2)
        system.probe.until("Gazebo", seen.is_running)
        system.start("turtlebot3_dqn", "dqn_gazebo", 4)
        for service in ("initialize_env", "task_succeed"):
            goal, positions = system.probe.ask(Goal, service), seen.positions()
            assert goal.success and positions["goal_box"] == pytest.approx((goal.pose_x, goal.pose_y))
            assert positions["burger"] == pytest.approx((0, 0), abs=1e-3)
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    assert not system.probe.ask(Goal, "task_failed").success


def test_stand_ins_for_gazebo_classic(system):
    calls, spawning_works = [], [True]

    def stand_in(kind, name):
        def serve(request, response):
            calls.append((name, request))
            if kind is SpawnEntity:
                response.success = spawning_works[0]
            return response

        system.probe.create_service(kind, name, serve)

    for kind, name in (
        (Empty, "reset_simulation"),
        (SpawnEntity, "spawn_entity"),
        (DeleteEntity, "delete_entity"),
    ):
        stand_in(kind, name)
    node = system.start("turtlebot3_dqn", "dqn_gazebo", 2)
    goal = system.probe.ask(Goal, "task_failed")
    assert goal.success and [name for name, _ in calls] == [
        "delete_entity",
        "reset_simulation",
        "spawn_entity",
    ]
    assert (calls[-1][1].name, calls[-1][1].initial_pose.position.x) == (
        "goal_box",
        pytest.approx(goal.pose_x),
    )
    assert system.probe.ask(Goal, "task_succeed").success
    assert [name for name, _ in calls[3:]] == ["delete_entity", "spawn_entity"]
    spawning_works[0] = False
    assert not system.probe.ask(Goal, "initialize_env").success and "The reset failed" in node.log
