import pytest
from drillyard_msgs.action import TurnValve
from sensor_msgs.msg import JointState

from drillyard import jobs
from drillyard_system_tests.checks import valve as checks
from drillyard_system_tests.goals import Asker

Result = TurnValve.Result


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return jobs.train("valve", tmp_path_factory.mktemp("valve") / "run")["run"]


def test_the_nodes_train_and_then_turn_the_valve(system):
    sim = system.start("drillyard_valve", "valve_sim")
    agent = system.start("drillyard_valve", "valve_agent", out="run", turn_speed=20)
    checks.check_training_feeds_the_monitor(system.probe)
    checks.check_a_full_turn(system.probe)
    checks.check_cancelling(system.probe)
    assert jobs.evaluate(system.folder / "run")["turned_degrees"] >= 360

    asker = Asker(system.probe, TurnValve, "turn_valve")
    handle = asker.send(degrees=36000.0)
    system.probe.until("feedback", lambda: asker.feedback)
    assert sim.interrupt() == 0
    result = asker.result_of(handle)
    assert (result.code, "valve_sim" in result.reason) == (Result.NODE_FAULT, True)
    assert agent.interrupt() == 0


def test_an_interrupted_training_refuses_goals_and_resumes(system):
    system.start("drillyard_valve", "valve_sim")
    agent = system.start("drillyard_valve", "valve_agent", out="run", train_speed=30)
    agent.wait_for_log("Training into")
    assert Asker(system.probe, TurnValve, "turn_valve").result().code == Result.NOT_READY
    assert agent.interrupt() == 0
    agent = system.start("drillyard_valve", "valve_agent", out="run", resume=True)
    agent.wait_for_log("Waiting for a goal")
    assert "50 episodes" in agent.log


def test_a_seized_valve_is_stuck_and_the_torque_limits_hold(system, trained):
    system.start("drillyard_valve", "valve_sim", friction=50)
    system.start("drillyard_valve", "valve_agent", policy=trained, turn_speed=10)
    states = system.probe.collect(JointState, "joint_states")
    system.probe.until("joint states", lambda: states)
    result = Asker(system.probe, TurnValve, "turn_valve").result()
    assert (result.code, abs(result.turned_degrees) < 1) == (Result.STUCK, True)
    checks.check_torques(states)
    assert max(abs(state.effort[0]) for state in states) > 2

    learner = system.start("drillyard_valve", "valve_agent", out="run")
    assert (learner.wait(), "the valve is stuck" in learner.log) == (1, True)


def test_a_training_setting_beside_a_finished_policy_is_refused(system, trained):
    agent = system.start("drillyard_valve", "valve_agent", policy=trained, epsilon=0.5)
    assert (agent.wait(), "epsilon would have no effect" in agent.log) == (2, True)


def test_a_valve_out_of_reach_is_refused(system):
    sim = system.start("drillyard_valve", "valve_sim", center=[0.6, 0.0, 0.0])
    assert (sim.wait(), "out of reach" in sim.log) == (2, True)
