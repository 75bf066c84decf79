"""What the launch files share. `ros2 launch` runs it on the system's Python, which lacks our libraries."""

import atexit
import os
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit, OnProcessStart, OnShutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from drillyard_bringup.children import Children
from launch import Action, LaunchContext, LaunchDescription

Arguments = Mapping[str, tuple[str, str]]  # name: (default, description)

NAMESPACE: Arguments = {"namespace": ("", "The namespace of every node.")}
WINDOWS: Arguments = {"windows": ("auto", "Open the dashboard: true, false, or auto if there is a display.")}
PARAMS_FILE: Arguments = {"params_file": ("", "A ROS parameter file with further settings, by node name.")}
SAVING_SECONDS = "60"  # a large replay takes a while to save


class Launch:
    """The values of a launch file's arguments, and the nodes that it makes of them."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = values

    def __getitem__(self, name: str) -> str:
        return self.values[name]

    def text(self, *names: str) -> dict[str, Any]:
        """These arguments as string parameters. An empty one is left to the node's default."""
        return {name: ParameterValue(self[name], value_type=str) for name in names if self[name]}

    def typed(self, *names: str) -> dict[str, Any]:
        """The same, for numbers, switches and lists."""
        return {name: yaml.safe_load(self[name]) for name in names if self[name]}

    def node(
        self,
        package: str,
        executable: str,
        parameters: Mapping[str, Any] = {},
        essential: bool = True,
        **options: Any,
    ) -> Node:
        """When an essential node ends, so does the launch; it fails if the node did."""
        files = [self.values["params_file"]] if self.values.get("params_file") else []
        return Node(
            package=package,
            executable=executable,
            namespace=self["namespace"] or None,
            parameters=[*files, *([dict(parameters)] if parameters else [])],
            output="screen",
            sigterm_timeout=SAVING_SECONDS,
            on_exit=_end_launch if essential else None,
            **options,
        )

    def dashboard(self, **parameters: Any) -> list[Node]:
        has_display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
        wanted = has_display if self["windows"] == "auto" else self.typed("windows").get("windows")
        return [self.node("drillyard_monitor", "dashboard", parameters, essential=False)] if wanted else []


def describe_launch(arguments: Arguments, make: Callable[[Launch], Sequence[Action]]) -> LaunchDescription:
    """A launch of what `make` returns. Every launch file also takes `namespace`."""
    arguments = {**arguments, **NAMESPACE}
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]

    def start(context: LaunchContext) -> list[Action]:
        actions = make(Launch({name: context.launch_configurations[name] for name in arguments}))
        return [*_see_nodes_out([action for action in actions if isinstance(action, Node)]), *actions]

    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _see_nodes_out(nodes: Sequence[Node]) -> list[Action]:
    """In a terminal, launch passes no SIGINT on, and on SIGTERM it dies at once or, as a container's first process,
    not at all. `docker stop` would then kill the nodes before they stop a robot or save.
    """
    children = Children()
    atexit.register(children.end_and_wait, float(SAVING_SECONDS))
    if threading.current_thread() is threading.main_thread():  # No other thread may handle signals.
        signal.signal(signal.SIGTERM, lambda *_: children.interrupt())

    def pass_on_sigint(event: Any, context: LaunchContext) -> None:
        if event.due_to_sigint and not context.noninteractive:
            children.interrupt()

    handlers = [OnShutdown(on_shutdown=pass_on_sigint)]
    for node in nodes:
        handlers.append(OnProcessStart(target_action=node, on_start=lambda event, _: children.add(event.pid)))
        handlers.append(
            OnProcessExit(target_action=node, on_exit=lambda event, _: children.forget(event.pid))
        )
    return [RegisterEventHandler(handler) for handler in handlers]


def _end_launch(event: Any, context: LaunchContext) -> Action | None:
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError(f"{event.process_name} failed with exit status {event.returncode}")
    return Shutdown(reason=f"{event.process_name} is done")
