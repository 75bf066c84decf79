"""Goals that are clicked in RViz. Nav2 takes the same clicks, and a robot must have only one driver."""

from collections.abc import Callable

from geometry_msgs.msg import PoseStamped

from drillyard_ros.node import Node

SHARED_TOPIC = "goal_pose"
OWN_TOPIC = "drive_goal"
NAV2_NAVIGATOR = "bt_navigator"
NAV2_SERVICE = "navigate_to_pose/_action/send_goal"


class GoalClicks:
    """Gives `drive` each goal on our own topic, and each on the shared one unless Nav2 listens there too.

    Then it calls `give_way` with the reason.
    """

    def __init__(
        self, node: Node, drive: Callable[[PoseStamped], object], give_way: Callable[[str], None]
    ) -> None:
        self._node = node
        self._drive = drive
        self._give_way = give_way
        node.create_subscription(PoseStamped, OWN_TOPIC, drive, 1)
        self._shared = node.create_subscription(PoseStamped, SHARED_TOPIC, self._note_shared, 1)

    def _note_shared(self, goal: PoseStamped) -> None:
        navigator = self._other_navigator()
        if navigator:
            self._give_way(f"{navigator} takes the goals on {SHARED_TOPIC}; send ours to {OWN_TOPIC}")
        else:
            self._drive(goal)

    def _other_navigator(self) -> str | None:
        listeners = self._node.get_subscriptions_info_by_topic(self._shared.topic_name)
        names = [listener.node_name for listener in listeners if listener.node_name != self._node.get_name()]
        for name in names:
            if NAV2_NAVIGATOR in name:
                return name
        # Under another name it is known by its action.
        services = dict(self._node.get_service_names_and_types())
        return "Nav2" if names and self._node.resolve_service_name(NAV2_SERVICE) in services else None
