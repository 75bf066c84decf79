"""The numbers from which another program builds a pilot's observations, by the formulas of docs/onnx.md."""

from typing import Any

from drillyard.nav.robot.model import Robot
from drillyard.nav.task.helm import Helm


def pilot_constants(robot: Robot) -> dict[str, Any]:
    """JSON values, in metres, seconds and radians."""
    helm = Helm(robot)
    shape = robot.shape
    return {
        "center": [shape.center.real, shape.center.imag],
        "reach": shape.reach,
        "half_width": shape.half_width,
        "extents": helm.extents.tolist(),
        "size": helm.size,
        "horizon": helm.horizon,
        "top_speed": robot.top_speed,
        "top_turn_rate": robot.top_turn_rate,
        "reverse_speed": helm.reverse_speed,
    }
