"""The manual's nodes, as real processes."""

import json
import re
import shutil

import numpy as np
import pytest
import yaml
from drillyard_msgs.srv import ResetRobots, StepRobots
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters, GetParameters
from std_srvs.srv import Empty
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from turtlebot3_msgs.srv import Dqn

import drillyard
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics
from drillyard_system_tests.checks import nav as checks
from drillyard_system_tests.checks.nav import MANUAL_POLICY
from drillyard_system_tests.system import open_system

DQN = "turtlebot3_dqn"
BRIEF = {
    "preset": "fast",
    "robots": 256,
    "steps": 100_000,
    "validation_period": 50_000,
    "validation_episodes": 20,
}


def start_world(system, stage=1, **simulator):
    """The environment first, so that it has to wait for the others."""
    environment = system.start(DQN, "dqn_environment")
    return (
        environment,
        system.start(DQN, "dqn_gazebo", stage),
        system.start("drillyard_sim", "simulator", stage=stage, **simulator),
    )


def test_the_simulator_is_a_turtlebot(system):
    simulator = system.start("drillyard_sim", "simulator", stage=2)
    checks.check_a_lockstep_turtlebot(system.probe)
    assert simulator.interrupt() == 0


@pytest.mark.parametrize(
    "obstacle", ["walls: [{center: [0.55, 0], size: [0.1, 3]}]", "posts: [{center: [0.52, 0], radius: 0.02}]"]
)
def test_a_lidar_that_cannot_read_so_near_still_reports_the_collision(system, obstacle):
    world = system.folder / "room.yaml"
    world.write_text(f"{obstacle}\nstart: {{position: [0, 0]}}\ngoals: {{points: [[-2, 0]]}}")
    system.start(DQN, "dqn_environment")
    system.start(DQN, "dqn_gazebo", world=world)
    system.start("drillyard_sim", "simulator", world=world, lidar="lds02")
    commands = system.probe.collect(TwistStamped, "cmd_vel")
    system.probe.ask(Dqn, "reset_environment")
    # The surface is 0.532 m from the lidar, which is within 0.15 m of it after 14 steps; noise may make it 13.
    answers = [system.probe.ask(Dqn, "rl_agent_interface", action=2) for _ in range(14)]
    assert [(step, answer.reward) for step, answer in enumerate(answers, 1) if answer.done] in (
        [(13, -50)],
        [(14, -50)],
    )
    system.probe.ask(Dqn, "rl_agent_interface", action=0)
    system.probe.until("the turn", lambda: commands[-1].twist.angular.z)
    assert commands[-1].twist.linear.x + 0.08 * commands[-1].twist.angular.z == pytest.approx(
        0.2097, abs=1e-5
    )


@pytest.mark.parametrize("sim", ["topics", "embedded"])
def test_upstreams_protocol(system, sim):
    if sim == "topics":  # odometry is not the world's frame, and its first goal must still be right
        start_world(system, odom_start=[12.0, -7.0, 3.1])
    else:
        system.start(DQN, "dqn_environment", sim=sim, stage=1)

    def step(action):
        return system.probe.ask(Dqn, "rl_agent_interface", action=action)

    assert len(step(2).state) == 26  # upstream's dqn_test begins so, with no reset
    system.probe.ask(Empty, "make_environment")
    first = system.probe.ask(Dqn, "reset_environment").state
    assert first[0] >= 0.5 and first[2] == pytest.approx(2.382, abs=0.05)
    turned = step(0)  # for 0.2 s, and the state is the one after that
    turn_rate = 1.5 * 0.2097 / 0.27  # as much of 1.5 rad/s as the outer wheel allows
    assert np.cos(first[1] - turned.state[1] - 0.2 * turn_rate) == pytest.approx(1, abs=1e-3)
    assert turned.reward == pytest.approx(1 - 2 * abs(turned.state[1]) / np.pi, abs=1e-5)
    assert not step(5).state

    policy, answer = drillyard.load_policy(MANUAL_POLICY), turned
    while not answer.done:
        answer = step(int(policy.act(answer.state)))
    assert answer.reward == 100 and answer.state[0] < 0.2
    assert step(2).state[0] > 0.3  # the next goal is ready
    while not (answer := step(2)).done or answer.reward == 100:
        pass
    assert answer.reward == -50
    assert system.probe.ask(Dqn, "reset_environment").state[2] == pytest.approx(2.382, abs=0.05)


def test_the_batched_service_tells_a_time_limit_from_a_crash(system):
    system.start(DQN, "dqn_environment", sim="embedded", stage=1, max_steps=100)
    session = system.probe.ask(ResetRobots, "reset_robots", robots=2).session
    assert (
        "0 to 4, got 9"
        in system.probe.ask(StepRobots, "step_robots", session=session, actions=[9, 0]).reply.reason
    )
    steps = [system.probe.ask(StepRobots, "step_robots", session=session, actions=[0, 2]) for _ in range(100)]
    circling, straight = np.array([step.outcomes for step in steps]).T
    assert circling[-1] == StepRobots.Response.TIME_LIMIT and StepRobots.Response.COLLISION in straight


def test_the_manuals_session_from_upstreams_model_to_ctrl_c(system, upstream_model):
    saved = system.folder / "turtlebot3_dqn/saved_model"
    shutil.copytree(upstream_model.parent, saved)
    before = json.loads((saved / "model1.json").read_text())
    manuals = {"epsilon_decay": 6000, "max_training_episodes": 1000, "use_gpu": True, "verbose": True}
    agent = system.start(DQN, "dqn_agent", model_file="model1.h5", **manuals)
    agent.wait_for_log("Waiting for dqn_environment")
    others, odometry = start_world(system), system.probe.collect(Odometry, "odom", 1)
    checks.check_training_feeds_the_graphs(system.probe)
    (about,) = system.probe.ask(
        DescribeParameters, "dqn_agent/describe_parameters", names=["preset"]
    ).descriptors
    assert about.description and about.additional_constraints == "fast, manual"
    assert agent.interrupt() == 0
    assert others[0].interrupt() == 0
    system.probe.until("the robot to stand", lambda: not odometry[-1].twist.twist.linear.x, 5)
    assert [node.interrupt() for node in others[1:]] == [0, 0]

    assert (
        agent.log.count("No GPU was found") <= 1 and f"Episode {before['trained_episodes'] + 1}:" in agent.log
    )
    assert Run(saved / "model2").read_checkpoint()[0]["episodes"] > before["trained_episodes"]
    assert json.loads((saved / "model2.json").read_text())["epsilon"] <= before["epsilon"]
    assert drillyard.load_policy(saved / "model2.h5").layers[0].kernel.shape == (26, 512)
    (logs,) = (system.folder / "turtlebot3_dqn_logs/gradient_tape").iterdir()
    assert EventAccumulator(str(logs)).Reload().Scalars("dqn_reward")


def test_the_agent_trains_ppo_with_defaults_that_follow_the_environments_robot(system):
    system.start(DQN, "dqn_environment", sim="embedded", robot="waffle")
    assert system.start(DQN, "dqn_agent", out="run", algo="ppo", **BRIEF | {"steps": 5000}).wait() == 0
    assert read_metrics(system.folder / "run")["updates"][-1] > 0
    settings = Run(system.folder / "run").settings
    assert (settings["robot"], settings["reward"]) == ("waffle", "progress")  # a Burger would get `wary`


def test_a_flooded_node_still_answers_for_its_parameters(system):
    system.start("drillyard_sim", "simulator", command_type="twist").wait_for_log("Simulating")
    commands, turn = system.probe.create_publisher(Twist, "cmd_vel", 10), Twist(angular=Vector3(z=1.0))
    odometry = system.probe.collect(Odometry, "odom", 1)
    system.probe.create_timer(0.001, lambda: commands.publish(turn))
    system.probe.until("the flood", lambda: len(odometry) > 200)
    (value,) = system.probe.ask(GetParameters, "simulator/get_parameters", names=["stage"]).values
    assert value.integer_value == 4


def test_two_trainings_at_once_each_equal_the_commands(system, command, tmp_path):
    """The command is a process too: kernels that this one compiled for itself may round otherwise than cached ones."""
    (tmp_path / "brief.yaml").write_text(yaml.safe_dump(BRIEF | {"stage": 3, "seed": 1}))
    with open_system(tmp_path) as other:
        for nodes in (system, other):
            nodes.start(DQN, "dqn_environment", sim="embedded", stage=3)
        agents = [
            nodes.start(DQN, "dqn_agent", out=f"run{seed}", seed=seed, **BRIEF)
            for seed, nodes in enumerate((system, other))
        ]
        training = command("train", "nav", "--config", "brief.yaml", "--out", "alone")
        assert [agent.wait() for agent in agents] == [0, 0]
        _, errors = training.communicate()
        assert training.returncode == 0, errors
    first, second, alone = (
        drillyard.load_policy(tmp_path / name).layers[1].kernel for name in ("run0", "run1", "alone")
    )
    assert np.array_equal(second, alone) and not np.array_equal(first, alone)


def test_the_agent_saves_when_its_peer_dies_goes_on_and_at_last_gives_up(system):
    environment = system.start(DQN, "dqn_environment", sim="embedded")
    agent = system.start(DQN, "dqn_agent", out="run", peer_timeout=12.0, **BRIEF | {"steps": 10**9})
    agent.wait_for_log("% done")
    environment.popen.kill()
    environment = system.start(DQN, "dqn_environment", sim="embedded")
    agent.wait_for_log("The run is saved")
    assert "in vain" not in agent.log  # It turned to the successor, and did not sit out the dead call.
    steps = Run(system.folder / "run").read_checkpoint()[0]["steps"]
    agent.wait_for_log("% done", agent.log.count("% done") + 1)
    environment.interrupt()
    assert agent.wait() == 1 and "in vain for dqn_environment" in agent.log
    assert Run(system.folder / "run").read_checkpoint()[0]["steps"] > steps


def test_a_robot_stands_when_its_agent_falls_silent(system):
    start_world(system, lockstep=False)
    odometry = system.probe.collect(Odometry, "odom")
    system.probe.until("odometry", lambda: odometry)  # discovery can take longer than the robot moves
    system.probe.ask(Dqn, "rl_agent_interface", action=2)
    system.probe.until("the robot to move", lambda: any(message.twist.twist.linear.x for message in odometry))
    system.probe.until("the robot to stand", lambda: not odometry[-1].twist.twist.linear.x, 3)


@pytest.mark.parametrize("sim", ["topics", "embedded", "gazebo"])
def test_dqn_test_prints_its_scores_and_ends(system, sim, request):
    if sim == "gazebo":
        request.getfixturevalue("gazebo")
    if sim == "embedded":
        system.start(DQN, "dqn_environment", sim=sim, stage=2)
    else:
        start_world(system, 2, sim="embedded" if sim == "topics" else sim)
    tester = system.start(DQN, "dqn_test", model_file=MANUAL_POLICY, episodes=3)
    assert tester.wait() == 0
    assert "3 episodes in stage2" in tester.log and re.search(r"policy +100.0%", tester.log)


@pytest.mark.parametrize(
    ("executable", "arguments", "parameters", "message"),
    [
        ("dqn_agent", [], {"epsilon_decai": 1}, "did you mean 'epsilon_decay'"),
        ("dqn_test", [], {"model_file": "none.h5"}, "nor a name in"),
        ("dqn_gazebo", [7], {}, "stage: should be less than or equal to 4"),
    ],
)
def test_bad_parameters_end_a_node_with_one_message(system, executable, arguments, parameters, message):
    node = system.start(DQN, executable, *arguments, **parameters)
    assert node.wait() == 2 and message in node.log
