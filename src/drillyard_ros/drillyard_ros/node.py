"""The base of every Drillyard node: settings as parameters, and waits that are named and bounded."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, TypeVar

import rclpy.node
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.action import ActionClient
from rclpy.client import Client
from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.service import Service
from rclpy.task import Future

from drillyard.core.errors import InputError, JobError
from drillyard.settings import as_dict, build, describe, normal_key, unknown
from drillyard_ros.answers import Handshake
from drillyard_ros.executor import Executor
from drillyard_ros.servers import Servers

T = TypeVar("T")

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
POLL = 0.1
FIRST_NOTICE = 2.0
NOTICE_PERIOD = 5.0
OVERDUE_AFTER = 1.0  # s; a request is not sent again sooner than this
RESTART_WAIT = 3.0  # s for a peer that vanished during a call to come back
SETTLING_TIME = 0.3  # s for a new server to find our client, or it would drop its answer
_NAME_NOT_KNOWN_YET = "_NODE_NAME_UNKNOWN_"
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


class Stopped(KeyboardInterrupt):
    """The node was told to end while it waited."""


class PeerError(JobError):
    """Another node, a simulator or a sensor is missing or failed."""


class Node(rclpy.node.Node):
    """`run` makes one, calls `work`, and calls `close` whatever happens. All on one thread."""

    stop: ClassVar[threading.Event] = threading.Event()

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self.log = self.get_logger()
        self.spinner = Executor(self)
        self._servers: dict[str, Servers] = {}
        library_log = logging.getLogger("drillyard")
        if not library_log.handlers:
            library_log.addHandler(_Forward(self))
            library_log.setLevel(logging.INFO)
            library_log.propagate = False

    def work(self) -> None:
        """Serve callbacks until told to end."""
        while not self.stop.is_set():
            self.spinner.spin_once(POLL)

    def halt(self) -> None:
        """A node that moves a robot overrides this to bring it to rest, and returns once that is delivered.

        `run` calls it between callbacks when the node is told to end or to suspend, and again before `close`.
        So spin at least every `POLL` while the robot moves. After a suspension, `work` goes on from that spin.
        """

    @classmethod
    def moves_robot(cls) -> bool:
        return cls.halt is not Node.halt

    def close(self) -> None:
        self.destroy_node()

    def create_service(self, *arguments: Any, **options: Any) -> Service:
        service = super().create_service(*arguments, **options)
        if hasattr(self, "spinner"):  # rclpy makes the parameter services before there is one
            self.spinner.outbox.watch(service)
        return service

    def helper(self, suffix: str) -> "Node":
        """A second node, whose callbacks can be served while one of this node's waits for them."""
        name = f"{self.get_name()}_{suffix}"
        arguments = ["--ros-args", "-r", f"__node:={name}", "-p", "start_type_description_service:=false"]
        return Node(name, cli_args=arguments, start_parameter_services=False)

    def given(self, *groups: type | Collection[str], aliases: Mapping[str, str] = {}) -> list[dict[str, Any]]:
        """The parameters that the user set, shared out among groups of settings; any other is an error.

        A group is a settings class, or the settings' names. `aliases` maps further parameter names to settings.
        """
        names = [describe(group) if isinstance(group, type) else group for group in groups]
        shares: list[dict[str, Any]] = [{} for _ in groups]
        for name, parameter in self.get_parameters_by_prefix("").items():
            if name.startswith(_ROS_OWN):
                continue
            key = aliases.get(normal_key(name), normal_key(name))
            owner = next((index for index, valid in enumerate(names) if key in valid), None)
            if owner is None:
                raise unknown("parameter", name, [*aliases, *(key for valid in names for key in valid)])
            shares[owner][key] = parameter.value
            self.undeclare_parameter(name)
        return shares

    def declare(self, config: T, aliases: Mapping[str, str] = {}) -> T:
        """Show a settings object as described, read-only parameters."""
        values = as_dict(config)
        shown_as = {key: name for name, key in aliases.items()}
        for key, about in describe(type(config)).items():
            descriptor = ParameterDescriptor(
                description=about.help + (f" [{about.unit}]" if about.unit else ""),
                additional_constraints=about.allowed,
                read_only=True,
                dynamic_typing=values[key] in (None, []),
            )
            self.declare_parameter(shown_as.get(key, key), values[key], descriptor, ignore_override=True)
        return config

    def settings(self, cls: type[T]) -> T:
        """Read, check and declare the parameters of a node that has one settings class."""
        return self.declare(build(cls, *self.given(cls)))

    def wait_for(self, what: str, is_ready: Callable[[], object], timeout: float) -> None:
        """Serve callbacks until `is_ready`, and say in the log what is awaited."""
        started = time.monotonic()
        next_notice = FIRST_NOTICE
        while not is_ready():
            waited = time.monotonic() - started
            if self.stop.is_set():
                raise Stopped
            if waited >= timeout:
                raise PeerError(f"waited {timeout:g} s in vain for {what}")
            if waited >= next_notice:
                self.log.warning(f"Waiting for {what}")
                next_notice += NOTICE_PERIOD
            self.spinner.spin_once(min(POLL, timeout - waited))

    def pause(self, seconds: float) -> None:
        """Serve callbacks for a time."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if self.stop.is_set():
                raise Stopped
            self.spinner.spin_once(min(POLL, left))

    def call(self, client: Client, request: Any, peer: str, timeout: float) -> Any:
        """The answer of a service that the node `peer` offers. Finding it and answering each get `timeout`.

        If the peer is started again meanwhile, the request goes to the new one.
        """
        service = client.srv_name
        is_offered = client.service_is_ready
        self.wait_for(f"{peer} to offer {service}", is_offered, timeout)
        deadline = time.monotonic() + timeout
        while True:
            self._servers_of(service).have_changed()  # What changed before the request does not matter.
            answer = client.call_async(request)
            try:
                if self._await_answer(answer, service, is_offered, peer, timeout):
                    return answer.result()
            finally:
                if not answer.done():
                    client.remove_pending_request(answer)
            if time.monotonic() > deadline:
                raise PeerError(f"waited {timeout:g} s in vain for {peer} to answer {service}")

    def call_action(self, kind: Any, action: str, goal: Any, peer: str, timeout: float) -> Any:
        """The same for an action: its result. The goal must be one that does no harm if it is sent twice."""
        client = ActionClient(self, kind, action)
        service = f"{action}/_action/send_goal"
        is_offered = client.server_is_ready
        self.wait_for(f"{peer} to offer {action}", is_offered, timeout)
        self.await_discovery(kind, action, timeout)
        while True:
            self._servers_of(service).have_changed()
            answer = client.send_goal_async(goal)
            if not self._await_answer(answer, service, is_offered, peer, timeout):
                continue
            if not answer.result().accepted:
                raise PeerError(f"{peer} rejected the goal for {action}")
            answer = answer.result().get_result_async()
            if self._await_answer(answer, service, is_offered, peer, timeout):
                return answer.result().result

    def await_discovery(self, kind: Any, action: str, timeout: float) -> None:
        """Wait until the action's server can answer the clients that this node has for it."""
        handshake = Handshake(self, kind, action)
        try:
            self.wait_for(f"an answer from {action}", handshake.is_answered, timeout)
        finally:
            self.destroy_client(handshake.client)

    def stand_in_for_robot(self, topic: str) -> None:
        """A simulator calls this with a sensor's topic, and ends as soon as another node publishes it too.

        Discovery cannot hide a real robot whose driver runs on this host, and it would obey the same commands.
        """

        def refuse_others() -> None:
            for publisher in self.get_publishers_info_by_topic(self.resolve_topic_name(topic)):
                # Our own name may be that of a predecessor that was killed.
                if publisher.node_name not in (self.get_name(), _NAME_NOT_KNOWN_YET):
                    raise InputError(
                        f"the node {publisher.node_name} publishes {topic} too, so a real robot might obey "
                        "the simulation's commands; stop it, or give the simulation a namespace"
                    )

        self.every(POLL, refuse_others)

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """A timer on the wall clock, which runs even if a simulated one stops."""
        self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def count_action_servers(self, action: str) -> int:
        """This node's own counts too."""
        return self.count_publishers(self.resolve_topic_name(f"{action}/_action/status"))

    def _servers_of(self, service: str) -> Servers:
        if service not in self._servers:
            self._servers[service] = Servers(self, service)
        return self._servers[service]

    def _await_answer(
        self, answer: Future, service: str, is_offered: Callable[[], bool], peer: str, timeout: float
    ) -> bool:
        """False if the request may have gone to a server that is dead, and another is there now."""
        servers = self._servers_of(service)
        name = service.partition("/_action/")[0]
        overdue = time.monotonic() + OVERDUE_AFTER

        def is_settled() -> bool:
            return (
                answer.done() or not is_offered() or (time.monotonic() > overdue and servers.have_changed())
            )

        self.wait_for(f"{peer} to answer {name}", is_settled, timeout)
        if answer.done():
            servers.note_answer()
            return True
        try:
            self.wait_for(f"{peer} to come back", lambda: answer.done() or is_offered(), RESTART_WAIT)
        except PeerError:
            raise PeerError(f"{peer} went away before it answered {name}") from None
        self.pause(SETTLING_TIME)
        return answer.done()


class _Forward(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._log = node.log

    def emit(self, record: logging.LogRecord) -> None:
        self._log.info(record.getMessage())
