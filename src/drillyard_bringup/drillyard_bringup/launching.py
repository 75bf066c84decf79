"""What the launch files share."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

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
        return list(make(Launch({name: context.launch_configurations[name] for name in arguments})))

    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _end_launch(event: Any, context: LaunchContext) -> Action | None:
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError(f"{event.process_name} failed with exit status {event.returncode}")
    return Shutdown(reason=f"{event.process_name} is done")
