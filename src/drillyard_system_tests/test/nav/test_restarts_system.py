"""A peer that is killed and started again at once is asked anew, though DDS still takes the old one for alive."""

import sys

import pytest
from drillyard_msgs.action import TurnValve
from std_srvs.srv import Trigger

from drillyard_ros.node import PeerError
from drillyard_ros.servers import Servers

# In the middle of its first request it is killed (`die`) or ends (`leave`). A number is how long an answer takes.
SERVER = """
import os, signal, sys, time

from drillyard_msgs.action import TurnValve
from std_srvs.srv import Trigger

from drillyard_ros.actions import Goals
from drillyard_ros.node import Node
from drillyard_ros.process.running import run


class Server(Node):
    def __init__(self):
        super().__init__("server")
        self.requests = 0
        self.create_service(Trigger, "ask", lambda *_: Trigger.Response(message=self.answer()))

    def work(self):
        Goals(self, TurnValve, "pursue").serve(lambda _: self.answer())

    def answer(self):
        self.requests += 1
        if sys.argv[1] == "die":
            time.sleep(0.2)
            os.kill(os.getpid(), signal.SIGKILL)
        if sys.argv[1] == "leave":
            sys.exit()
        time.sleep(float(sys.argv[1]))
        return f"request {self.requests}"


if __name__ == "__main__":
    run("server:Server")
"""
TIMEOUT = 15.0  # shorter than DDS's usual lease


def start_server(system, behaviour):
    (system.folder / "server.py").write_text(SERVER)
    return system.run("server", sys.executable, "server.py", behaviour)


def call_service(probe):
    return probe.call(probe.create_client(Trigger, "ask"), Trigger.Request(), "server", TIMEOUT).message


def call_action(probe):
    return probe.call_action(TurnValve, "pursue", TurnValve.Goal(), "server", TIMEOUT).reason


@pytest.mark.parametrize("call", [call_service, call_action])
def test_a_call_is_answered_by_the_successor(system, call):
    first = start_server(system, "die")

    def restart_at_once():
        if first.has_ended and len(system.processes) == 1:
            start_server(system, 0)

    system.probe.create_timer(0.02, restart_at_once)
    assert call(system.probe).startswith("request") and first.has_ended


def test_a_predecessor_that_lapses_is_no_reason_to_ask_again(system):
    probe = system.probe
    predecessor = probe.create_service(Trigger, "ask", lambda _, answer: answer)
    servers = Servers(probe, "ask")
    probe.until("the predecessor", servers.have_changed)
    probe.create_service(Trigger, "ask", lambda _, answer: answer)
    probe.until("the successor", servers.have_changed)
    servers.note_answer()
    probe.destroy_service(predecessor)
    with pytest.raises(PeerError):
        probe.until("a change", servers.have_changed, 0.6)


def test_a_slow_peer_is_asked_once(system):
    start_server(system, 1.6)
    assert call_service(system.probe) == "request 1"


def test_a_peer_that_stays_away_is_named(system):
    start_server(system, "leave")
    with pytest.raises(PeerError, match="server went away before it answered ask"):
        call_service(system.probe)
