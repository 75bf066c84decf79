"""What a Nav2 parameter file says of the robot, and of the topics that its controller uses."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import parse_yaml, read_yaml

PARAMETERS = "ros__parameters"
CONTROLLER = "controller_server"
DEFAULT_CONTROLLERS = ["FollowPath"]

# For each key of a robot file, its names in DWB, TEB, MPPI, pure pursuit and the graceful controller.
CONTROLLER_LIMITS = {
    "max_speed": ("max_vel_x", "vx_max", "desired_linear_vel", "max_linear_vel", "v_linear_max"),
    "max_reverse_speed": ("min_vel_x", "max_vel_x_backwards", "vx_min"),
    "max_turn_rate": ("max_vel_theta", "wz_max", "max_angular_vel", "v_angular_max"),
    "max_acceleration": ("acc_lim_x", "decel_lim_x", "ax_max", "ax_min"),
    "max_turn_acceleration": ("acc_lim_theta", "decel_lim_theta", "az_max", "max_angular_accel"),
}
# The velocity smoother's lists hold x, y and yaw.
SMOOTHER_LIMITS = {
    "max_speed": [("max_velocity", 0)],
    "max_reverse_speed": [("min_velocity", 0)],
    "max_turn_rate": [("max_velocity", -1), ("min_velocity", -1)],
    "max_acceleration": [("max_accel", 0), ("max_decel", 0)],
    "max_turn_acceleration": [("max_accel", -1), ("max_decel", -1)],
}


class Nav2File:
    """It is false if the file is no ROS parameter file. With no path, it gives Nav2's default names."""

    def __init__(self, path: Path | None) -> None:
        content = read_yaml(path, last_key_wins=True) if path else {}
        self._path = path
        self._nodes = list(_nodes_in(content, ""))

    def __bool__(self) -> bool:
        return bool(self._nodes)

    def robot(self) -> dict[str, Any]:
        """The keys of a robot file. Of all limits that the controller and the velocity smoother set, the lowest."""
        controller = self._first_controller()
        if str(controller.get("motion_model", "")).lower() == "ackermann":
            raise InputError(
                f"{self._path}: the robot steers like a car, and a pilot needs a differential drive"
            )
        smoother = self._node("velocity_smoother")
        limits = {}
        for key, names in CONTROLLER_LIMITS.items():
            found = [self._number(controller[name], name) for name in names if name in controller]
            found += [self._part(smoother, *place) for place in SMOOTHER_LIMITS[key] if place[0] in smoother]
            if found:
                limits[key] = min(map(abs, found))
        if "max_speed" not in limits:
            names_of_speed = ", ".join(CONTROLLER_LIMITS["max_speed"])
            raise InputError(f"{self._path}: no speed is given, as {names_of_speed} or max_velocity")
        # DWB's least speed may be a forward one, and pure pursuit reverses only on request.
        cannot_reverse = self._number(controller.get("min_vel_x", -1), "min_vel_x") > 0
        if cannot_reverse or ("desired_linear_vel" in controller and not controller.get("allow_reversing")):
            limits["max_reverse_speed"] = 0.0
        return self._shape() | limits

    def controller_names(self) -> list[str]:
        names = self._node(CONTROLLER).get("controller_plugins", DEFAULT_CONTROLLERS)
        if not isinstance(names, list) or not names:
            raise InputError(f"{self._path}: controller_plugins must be a list of names")
        return [str(name) for name in names]

    def topic(self, name: str) -> str:
        """The controller's topic for `odom` or `speed_limit`."""
        return str(self._node(CONTROLLER).get(f"{name}_topic", name))

    def scan_topics(self) -> list[str]:
        """Those of the lidars that the local costmap listens to."""
        costmap = self._node("local_costmap")
        plugins = costmap.get("plugins")
        topics = []
        for name in plugins if isinstance(plugins, list) else ["obstacle_layer"]:
            layer = _section(costmap, name)
            for source_name in str(layer.get("observation_sources", "")).split():
                source = _section(layer, source_name)
                if source.get("data_type", "LaserScan") == "LaserScan":
                    topics.append(str(source.get("topic", source_name)))
        return list(dict.fromkeys(topics))

    def _shape(self) -> dict[str, Any]:
        """As in Nav2, a footprint that has corners overrules the radius."""
        for name in ("local_costmap", "global_costmap"):
            costmap = self._node(name)
            corners = costmap.get("footprint")
            if isinstance(corners, str):
                corners = parse_yaml(corners, f"{self._path}: footprint")
            if corners:
                return {"footprint": corners}
            if "robot_radius" in costmap:
                return {"radius": costmap["robot_radius"]}
        raise InputError(f"{self._path}: neither costmap gives a footprint or a robot_radius")

    def _first_controller(self) -> dict[str, Any]:
        """With the parameters of the controller that a rotation shim wraps."""
        controller = _section(self._node(CONTROLLER), self.controller_names()[0])
        return controller | _section(controller, "primary_controller")

    def _node(self, name: str) -> dict[str, Any]:
        found = [parameters for node, parameters in self._nodes if node == name]
        if len(found) > 1:
            raise InputError(
                f"{self._path}: it has {len(found)} nodes called {name}; give a file of one robot"
            )
        return found[0] if found else {}

    def _part(self, smoother: dict[str, Any], name: str, index: int) -> float:
        values = smoother[name]
        if not isinstance(values, list) or len(values) < 3:
            raise InputError(f"{self._path}: {name} must list x, y and yaw")
        return self._number(values[index], name)

    def _number(self, value: Any, name: str) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float) or math.isnan(value):
            raise InputError(f"{self._path}: {name} must be a number, got {value!r}")
        return value


def _nodes_in(content: dict[str, Any], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's name without its namespaces, and its parameters."""
    for key, value in content.items():
        if isinstance(value, dict) and key == PARAMETERS:
            yield name.rpartition("/")[2], value
        elif isinstance(value, dict):
            yield from _nodes_in(value, str(key))


def _section(parameters: dict[str, Any], name: object) -> dict[str, Any]:
    """What is nested under a name, or follows it after a dot, which means the same to ROS."""
    nested = parameters.get(str(name))
    prefix = f"{name}."
    dotted = {
        key.removeprefix(prefix): value for key, value in parameters.items() if str(key).startswith(prefix)
    }
    return (nested if isinstance(nested, dict) else {}) | dotted
