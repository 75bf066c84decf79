"""The nodes still take the parameter file that release 0.1.0 shipped, and the parameters in the manuals."""

import json
import re
from pathlib import Path

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python

DQN = "turtlebot3_dqn"
DATA = Path(__file__).resolve().parents[3] / "drillyard/test/released/data"
MANUALS = [file.read_text() for file in sorted(DATA.glob("manuals/*.txt"))]


def values_of(system, node, *names):
    answer = system.probe.ask(GetParameters, f"{node}/get_parameters", names=names)
    return [parameter_value_to_python(value) for value in answer.values]


def test_the_released_parameter_file_reaches_both_nodes(system):
    options = ("--ros-args", "--params-file", DATA / "0.1.0/params.yaml", "--")
    system.start(DQN, "dqn_agent", *options)
    system.start(DQN, "dqn_environment", *options)
    hidden_layers, target = values_of(system, "dqn_agent", "hidden_layers", "target")
    assert list(hidden_layers) == [128, 128]
    assert target == 0.98
    assert values_of(system, "dqn_environment", "lidar_noise") == [0.02]

    shown = {name for manual in MANUALS for name in re.findall(r"-p (\w+):=", manual)}
    declared = system.probe.ask(ListParameters, "dqn_agent/list_parameters").result.names
    assert shown
    assert shown <= set(declared)


def test_the_driver_takes_every_listed_setting(system):
    listed = {}
    for manual in MANUALS:
        table = manual.partition("\n## `dqn_drive`\n\n")[2].partition("\n\n")[0]
        for name, default in re.findall(r"^\| `(\w+)` \| `(.+?)` \|", table, re.MULTILINE):
            listed[name] = json.loads(default)
    assert len(listed) >= 4
    system.start(DQN, "dqn_drive", **listed)
    assert values_of(system, "dqn_drive", *listed) == list(listed.values())
