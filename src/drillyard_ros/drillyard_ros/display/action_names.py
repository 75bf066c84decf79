"""The names under the windows' action bars, on the latched topic `action_names`, as a JSON list."""

import json
from collections.abc import Callable

from std_msgs.msg import String

from drillyard.policy.terms import Actions
from drillyard_ros.node import LATCHED, Node

TOPIC = "action_names"


class ActionNames:
    """Publishes a name for each discrete action, or for each number of a continuous one."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(String, TOPIC, LATCHED)

    def publish(self, actions: Actions) -> None:
        names = [label.replace(" ", "\n") for label in actions.labels]  # a bar has room for one word a line
        self._publisher.publish(String(data=json.dumps(names)))


def follow_action_names(node: Node, note: Callable[[list[str]], None]) -> None:
    """Give `note` each list of names that is published."""

    def parse(message: String) -> None:
        try:
            names = [str(name) for name in json.loads(message.data)]
        except (ValueError, TypeError, RecursionError):
            node.log.warning(f"{TOPIC} should hold a JSON list of names", once=True)
        else:
            note(names)

    node.create_subscription(String, TOPIC, parse, LATCHED)
