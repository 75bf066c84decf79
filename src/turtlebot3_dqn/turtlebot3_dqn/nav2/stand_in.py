"""Offers what Nav2's controller and navigator do, each for as long as no other node does."""

import dataclasses
import math
import time
from typing import Any

from drillyard_msgs.action import DriveTo
from nav2_msgs.msg import SpeedLimit
from nav2_msgs.srv import ClearCostmapAroundRobot, ClearCostmapExceptRegion, ClearEntireCostmap

from drillyard.nav.drive.pilot import Pilot
from drillyard_ros.actions import Goals, Server
from turtlebot3_dqn.nav2.costmap import LocalCostmap
from turtlebot3_dqn.nav2.errands import FollowPathErrand, NavigateThroughPosesErrand, NavigateToPoseErrand
from turtlebot3_dqn.nav2.lifecycle import Lifecycle
from turtlebot3_dqn.robot.drive_settings import DriveSettings, Wiring
from turtlebot3_dqn.robot.errands import Errand
from turtlebot3_dqn.robot.topics_link import TopicsLink

CHECK_PERIOD = 0.2  # s; also that of the costmap
DISCOVERY_SECONDS = 1.0  # for finding a Nav2 that runs already
QUEUE_DEPTH = 10
LOCAL_CLEARING = {
    "local_costmap/clear_entirely_local_costmap": ClearEntireCostmap,
    "local_costmap/clear_around_local_costmap": ClearCostmapAroundRobot,
    "local_costmap/clear_except_local_costmap": ClearCostmapExceptRegion,
}
GLOBAL_CLEARING = {"global_costmap/clear_entirely_global_costmap": ClearEntireCostmap}


@dataclasses.dataclass
class Role:
    """The actions and the services of one of Nav2's servers."""

    node_name: str
    errands: list[Any]
    clearing: dict[str, Any]
    servers: list[Server] = dataclasses.field(default_factory=list)  # empty while it is not offered
    services: list[Any] = dataclasses.field(default_factory=list)
    is_taken: bool = False


class StandIn:
    """`errands` has one for each action's type."""

    def __init__(
        self, goals: Goals, pilot: Pilot, link: TopicsLink, config: DriveSettings, wiring: Wiring
    ) -> None:
        node = goals.node
        self._node = node
        self._goals = goals
        self._pilot = pilot
        self._link = link
        self._costmap: LocalCostmap | None = None
        self._controller = Role(
            "controller_server",
            [FollowPathErrand(node, config.use_heading, wiring.controllers)],
            LOCAL_CLEARING,
        )
        self._roles = [self._controller]
        is_managed = config.nav2_role == "controller"
        if not is_managed:
            kinds = (NavigateToPoseErrand, NavigateThroughPosesErrand)
            navigating = [kind(node, config.use_heading) for kind in kinds]
            self._roles.append(Role("bt_navigator", navigating, GLOBAL_CLEARING))
        self.errands: dict[Any, Errand] = {
            errand.kind: errand for role in self._roles for errand in role.errands
        }
        self._first_offer = time.monotonic() + (0.0 if is_managed else DISCOVERY_SECONDS)

        node.create_subscription(SpeedLimit, wiring.speed_limit, self._limit_speed, QUEUE_DEPTH)
        node.every(CHECK_PERIOD, self._keep_up)
        self._keep_up()  # before the lifecycle manager can go on to the navigator, which looks for them
        Lifecycle(node, is_managed, self._set_active)

    def _keep_up(self) -> None:
        if time.monotonic() < self._first_offer:
            return
        for role in self._roles:
            self._offer_or_yield(role)
        if self._costmap and not self._controller.servers:
            self._costmap.destroy()
            self._costmap = None
        elif self._controller.servers:
            self._costmap = self._costmap or LocalCostmap(self._node, self._pilot, self._link)
            self._costmap.publish(self._link.is_trusted())

    def _offer_or_yield(self, role: Role) -> None:
        """Two servers of one action would both take each goal, and a robot must have only one driver."""
        name = role.errands[0].name
        was_taken = role.is_taken
        is_served = self._node.count_action_servers(name) > bool(role.servers)
        role.is_taken = is_served or self._is_running(role.node_name)
        reason = f"another node serves {name}"
        if role.is_taken and not was_taken:
            self._node.log.info(f"Standing back: {reason}.")
        if not role.is_taken:
            if not role.servers:
                self._offer(role)
        elif any(
            goal and goal.server in role.servers for goal in (self._goals.current, *self._goals.waiting)
        ):
            self._goals.end_all(DriveTo.Result.NODE_FAULT, reason)
        else:
            self._withdraw(role)

    def _is_running(self, name: str) -> bool:
        """Nav2's own node, which has no action until it is configured."""
        node = self._node
        return (
            name != node.get_name() and (name, node.get_namespace()) in node.get_node_names_and_namespaces()
        )

    def _offer(self, role: Role) -> None:
        role.services = [
            self._node.create_service(kind, name, self._clear) for name, kind in role.clearing.items()
        ]
        role.servers = [
            Server(self._goals, errand.kind, errand.name, errand.result) for errand in role.errands
        ]

    def _withdraw(self, role: Role) -> None:
        while role.servers:
            role.servers.pop().destroy()
        while role.services:
            self._node.destroy_service(role.services.pop())

    def _clear(self, _: Any, response: Any) -> Any:
        self._pilot.doubt_memory()
        return response

    def _set_active(self, is_active: bool) -> None:
        self._goals.is_open = is_active
        if not is_active:
            self._goals.end_all(DriveTo.Result.NODE_FAULT, "the driver was deactivated")

    def _limit_speed(self, message: SpeedLimit) -> None:
        """Zero lifts the limit."""
        limit = message.speed_limit
        if not 0 <= limit < math.inf:
            self._node.log.warning(f"The speed limit {limit} makes no sense, so the last one holds.")
            return
        if message.percentage:
            limit *= self._pilot.robot.top_speed / 100
        self._pilot.limit_speed(limit or None)
