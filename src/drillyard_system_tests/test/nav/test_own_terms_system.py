"""Chosen actions and a user's own observation term, through the manual's nodes."""

import json

import pytest
from drillyard_msgs.srv import ResetRobots
from turtlebot3_msgs.srv import Dqn

from drillyard.core.errors import InputError
from drillyard.nav.rewards import progress
from drillyard.nav.settings import NavSettings
from turtlebot3_dqn.environment.topics_env import TopicsEnv

DQN = "turtlebot3_dqn"
TERM = "open('trace', 'w').close()\ndef ahead(senses):\n    return senses.scan[:, 0]\n"


def test_a_robot_behind_the_topics_backs_up_and_feels_it(system):
    (system.folder / "mine.py").write_text(TERM)
    terms = ["speeds", "last_action", "mine.py:ahead"]
    system.start(DQN, "dqn_environment", actions=[0.0, 0.0, -0.1, 0.0], observations=terms, history=2)
    system.start(DQN, "dqn_gazebo", 1)
    system.start("drillyard_sim", "simulator", stage=1)
    first = system.probe.ask(Dqn, "reset_environment").state
    assert list(first) == pytest.approx([0, 0, 0, 0, 2.382] * 2, abs=0.05)
    state = system.probe.ask(Dqn, "rl_agent_interface", action=1).state
    assert list(state[:4]) == pytest.approx([-0.1, 0, -0.1, 0]) and state[5:] == first[:5]


def test_a_robot_behind_the_topics_may_not_back_up_blindly():
    settings = NavSettings(robot="jackal", actions=[[0.1, 0], [-0.1, 0]])
    with pytest.raises(InputError, match="lidar cannot see behind"):
        TopicsEnv(settings, robot=None, goals=None, reward=progress)


def test_a_request_cannot_name_code(system):
    (system.folder / "mine.py").write_text(TERM)
    system.start(DQN, "dqn_environment", sim="embedded", stage=1)
    for settings in ({"Observations": ["mine.py:ahead"]}, {"reward": "mine.py:ahead"}):
        answer = system.probe.ask(ResetRobots, "reset_robots", robots=1, settings=json.dumps(settings))
        assert "only if this node is started with" in answer.reply.reason
    assert not (system.folder / "trace").exists()
