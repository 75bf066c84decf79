"""A service's answer that Fast DDS drops, because it has not matched the client yet."""

import warnings

import pytest
import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_srvs.srv import Trigger

from drillyard_ros import answers
from drillyard_ros.answers import Outbox


class SlowDiscovery:
    """A service whose client is matched at the third attempt. It warns as rclpy does."""

    def __init__(self):
        self.attempts = 0
        self.delivered = []

    def send_response(self, response, header):
        self.attempts += 1
        if self.attempts < 3:
            warnings.warn("failed to send response (timeout)", RuntimeWarning, stacklevel=1)
        else:
            self.delivered.append((response, header))


def test_a_dropped_answer_is_sent_until_it_is_delivered_once():
    service = SlowDiscovery()
    outbox = Outbox()
    outbox.watch(service)
    service.send_response("answer", "header")
    for _ in range(5):
        outbox.resend()
    assert service.delivered == [("answer", "header")]


def test_the_real_middleware_s_drop_is_noticed_and_given_up_in_time(system, monkeypatch):
    if "fastrtps" not in rclpy.get_rmw_implementation_identifier():
        pytest.skip("only Fast DDS drops answers")
    monkeypatch.setattr(answers, "RESENDING_SECONDS", 0.5)
    probe = system.probe
    # Requests reach this server, but its answers can never be matched with a reliable client.
    best_effort = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
    probe.create_service(Trigger, "unmatched", lambda request, response: response, qos_profile=best_effort)
    client = probe.create_client(Trigger, "unmatched")
    outbox = probe.spinner.outbox
    probe.until("a dropped answer", lambda: len(outbox) or not client.call_async(Trigger.Request()))
    probe.until("the end of resending", lambda: not len(outbox))
