"""The names under the windows' action bars, on the latched topic `action_names`, as a JSON list."""

import json
from collections.abc import Callable, Sequence

from std_msgs.msg import String

from drillyard_ros.node import LATCHED, Node

TOPIC = "action_names"


def name_turns(turn_rates: Sequence[float]) -> list[str]:
    r"""A name for each turn rate, in rad/s.

    >>> name_turns([1.5, 0.0, -0.75])
    ['left\n1.5', 'straight', 'right\n0.75']
    """
    return [
        f"{'left' if rate > 0 else 'right'}\n{abs(rate):.3g}" if rate else "straight" for rate in turn_rates
    ]


class ActionNames:
    """Publishes a name for each discrete action, or for each number of a continuous one."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(String, TOPIC, LATCHED)

    def publish(self, names: Sequence[str]) -> None:
        self._publisher.publish(String(data=json.dumps(list(names))))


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
