"""The base of every Drillyard node: settings as parameters, and waits that are named and bounded."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

import rclpy.node
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.client import Client
from rclpy.qos import DurabilityPolicy, QoSProfile

from drillyard.errors import JobError
from drillyard.settings import as_dict, build, describe, normal_key, unknown
from drillyard_ros.executor import Executor

T = TypeVar("T")

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
POLL = 0.1
FIRST_NOTICE = 2.0
NOTICE_PERIOD = 5.0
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

    def helper(self, suffix: str) -> "Node":
        """A second node, whose callbacks can be served while one of this node's waits for them."""
        name = f"{self.get_name()}_{suffix}"
        arguments = ["--ros-args", "-r", f"__node:={name}", "-p", "start_type_description_service:=false"]
        return Node(name, cli_args=arguments, start_parameter_services=False)

    def given(self, *classes: type, aliases: Mapping[str, str] = {}) -> list[dict[str, Any]]:
        """The parameters that the user set, shared out among settings classes; any other is an error.

        `aliases` maps further parameter names to settings.
        """
        names = [describe(cls) for cls in classes]
        shares: list[dict[str, Any]] = [{} for _ in classes]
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
        values, shown_as = as_dict(config), {key: name for name, key in aliases.items()}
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
        started, next_notice = time.monotonic(), FIRST_NOTICE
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
        """The answer of a service that the node `peer` offers. Finding it and answering each get `timeout`."""
        self.wait_for(f"{peer} to offer {client.srv_name}", client.service_is_ready, timeout)
        future = client.call_async(request)
        try:
            self.wait_for(
                f"{peer} to answer {client.srv_name}",
                lambda: future.done() or not client.service_is_ready(),
                timeout,
            )
            if not future.done():
                raise PeerError(f"{peer} went away before it answered {client.srv_name}")
        finally:
            if not future.done():
                client.remove_pending_request(future)
        return future.result()


class _Forward(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._log = node.log

    def emit(self, record: logging.LogRecord) -> None:
        self._log.info(record.getMessage())
