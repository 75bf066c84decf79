"""Goals that are clicked in RViz. Nav2 takes the same clicks, and a robot must have only one driver."""

from collections.abc import Callable

from geometry_msgs.msg import PoseStamped

from drillyard_ros.node import Node

SHARED_TOPIC = "goal_pose"
OWN_TOPIC = "drive_goal"
NAV2_NAVIGATOR = "bt_navigator"
NAV2_STATUS = "navigate_to_pose/_action/status"


class GoalClicks:
    """Gives `drive` each goal on our own topic, and each on the shared one unless Nav2 listens there too.

    Then it calls `give_way` with the reason. With None for that, it leaves the shared topic alone.
    """

    def __init__(
        self, node: Node, drive: Callable[[PoseStamped], object], give_way: Callable[[str], None] | None
    ) -> None:
        self._node = node
        self._drive = drive
        node.create_subscription(PoseStamped, OWN_TOPIC, drive, 1)
        if give_way:
            self._give_way = give_way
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
        servers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(NAV2_STATUS))
        return (
            "Nav2" if any(server.node_name != self._node.get_name() for server in servers) and names else None
        )
