"""What the launch files share. `ros2 launch` runs it on the system's Python, which lacks our libraries."""

import atexit
import os
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import yaml
from launch.actions import (
    DeclareLaunchArgument,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.event_handlers import OnProcessExit, OnProcessStart, OnShutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from drillyard_bringup.children import Children
from launch import Action, LaunchContext, LaunchDescription

SAVING_SECONDS = 60  # how long a node may take to end; a large replay takes a while to save
DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY")


class Argument(NamedTuple):
    """A launch argument. An empty default leaves the choice to the node."""

    description: str
    default: str = ""


Arguments = Mapping[str, Argument]

NAMESPACE = {"namespace": Argument("The namespace of every node.")}
WINDOWS = {"windows": Argument("Open the dashboard: true, false, or auto if there is a display.", "auto")}
PARAMS_FILE = {"params_file": Argument("A ROS parameter file with further settings, by node name.")}


class Launch:
    """The values of a launch file's arguments, and the nodes that it makes of them."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values

    def __getitem__(self, name: str) -> str:
        return self._values[name]

    def replaced(self, **values: str) -> "Launch":
        return Launch({**self._values, **values})

    def is_on(self, name: str) -> bool:
        """Whether this switch is true."""
        return bool(yaml.safe_load(self[name]))

    def text(self, *names: str) -> dict[str, Any]:
        """These arguments as string parameters. An empty one is left to the node's default."""
        return {name: ParameterValue(self[name], value_type=str) for name in names if self[name]}

    def typed(self, *names: str) -> dict[str, Any]:
        """The same, for numbers and switches."""
        return {name: yaml.safe_load(self[name]) for name in names if self[name]}

    def vectors(self, *names: str) -> dict[str, Any]:
        """The same, for lists of floats: a ROS parameter cannot mix whole numbers with others."""
        parameters = self.typed(*names)
        for name, value in parameters.items():
            if isinstance(value, list):  # The node refuses anything else, by name.
                parameters[name] = [float(number) for number in value]
        return parameters

    def node(
        self,
        package: str,
        executable: str,
        parameters: Mapping[str, Any] | None = None,
        essential: bool = True,
        within: str = "",
        **options: Any,
    ) -> Node:
        """When an essential node ends, so does the launch; it fails if the node did.

        `within` is a namespace inside the launch's. `options` are those of launch_ros's Node.
        """
        sources: list[Any] = []  # a later one wins
        if self._values.get("params_file"):
            sources.append(self["params_file"])
        if parameters:
            sources.append(dict(parameters))
        return Node(
            package=package,
            executable=executable,
            namespace="/".join(filter(None, [self["namespace"].rstrip("/"), within])) or None,
            parameters=sources,
            output="screen",
            sigterm_timeout=str(SAVING_SECONDS),
            on_exit=_end_launch if essential else None,
            **options,
        )

    def dashboard(self, **parameters: Any) -> list[Node]:
        """The dashboard's node, or nothing if no windows are wanted."""
        if not self._wants_windows():
            return []
        return [self.node("drillyard_monitor", "dashboard", parameters, essential=False)]

    def _wants_windows(self) -> bool:
        if self["windows"] == "auto":
            return any(os.environ.get(name) for name in DISPLAY_VARIABLES)
        return self.is_on("windows")


def stay_on_this_host() -> Action:
    """Keeps the nodes that start after it from finding a real robot, unless the user has chosen otherwise."""
    return SetEnvironmentVariable("DRILLYARD_DISCOVERY", os.environ.get("DRILLYARD_DISCOVERY", "local"))


def describe_launch(arguments: Arguments, make: Callable[[Launch], Sequence[Action]]) -> LaunchDescription:
    """A launch of what `make` returns. Every launch file also takes `namespace`."""
    arguments = {**arguments, **NAMESPACE}
    declarations = [
        DeclareLaunchArgument(name, default_value=argument.default, description=argument.description)
        for name, argument in arguments.items()
    ]

    def start(context: LaunchContext) -> list[Action]:
        values = {name: context.launch_configurations[name] for name in arguments}
        actions = make(Launch(values))
        nodes = [action for action in actions if isinstance(action, Node)]
        return [*pass_signals_on(nodes), *actions]

    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def pass_signals_on(nodes: Sequence[Node]) -> list[Action]:
    """Event handlers that interrupt the nodes when the launch is told to end, and wait for them.

    In a terminal, launch passes no SIGINT on, and on SIGTERM it dies at once or, as a container's first
    process, not at all. `docker stop` would then kill the nodes before they stop a robot or save.
    """
    children = Children()
    atexit.register(children.end_and_wait, SAVING_SECONDS)
    if threading.current_thread() is threading.main_thread():  # No other thread may handle signals.
        signal.signal(signal.SIGTERM, lambda *_: children.interrupt())

    def on_start(event: Any, context: LaunchContext) -> None:
        children.add(event.pid)

    def on_exit(event: Any, context: LaunchContext) -> None:
        children.forget(event.pid)

    def on_shutdown(event: Any, context: LaunchContext) -> None:
        if event.due_to_sigint and not context.noninteractive:
            children.interrupt()

    handlers = [OnShutdown(on_shutdown=on_shutdown)]
    for node in nodes:
        handlers.append(OnProcessStart(target_action=node, on_start=on_start))
        handlers.append(OnProcessExit(target_action=node, on_exit=on_exit))
    return [RegisterEventHandler(handler) for handler in handlers]


def _end_launch(event: Any, context: LaunchContext) -> Action | None:
    """What follows the end of an essential node."""
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError(f"{event.process_name} failed with exit status {event.returncode}")
    return Shutdown(reason=f"{event.process_name} is done")
