"""Finds the topics that a replay needs."""

from collections.abc import Mapping
from typing import NamedTuple

from drillyard.core.errors import InputError
from drillyard.nav.bags.storage import TF_TYPE, Bag

SCAN_TYPES = ("sensor_msgs/msg/LaserScan",)
ODOMETRY_TYPES = ("nav_msgs/msg/Odometry",)
COMMAND_TYPES = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
TRANSFORM_TYPES = (TF_TYPE,)
CLOUD_TYPES = ("sensor_msgs/msg/PointCloud2",)
MAX_NAMED = 20  # topics in one message


class Topics(NamedTuple):
    """An empty name stands for a topic that the bag lacks, or that the user leaves to us."""

    scan: str = ""
    odometry: str = ""
    commands: str = ""
    transforms: tuple[str, ...] = ()

    @property
    def namespace(self) -> str:
        return _namespace_of(self.scan)


def find_topics(bag: Bag, chosen: Topics) -> Topics:
    """Of several candidates it takes the one with the usual name; else the user must choose."""
    scan = _choose(bag, SCAN_TYPES, chosen.scan, usual="/scan", option="--scan")
    if not scan:
        lack = f"{bag.path} has no LaserScan messages; {_what_it_has(bag.types)}."
        raise InputError(" ".join([lack, *bag.notes]))
    namespace = _namespace_of(scan)
    odometry = _choose(bag, ODOMETRY_TYPES, chosen.odometry, f"{namespace}/odom", "--odom")
    commands = _choose(bag, COMMAND_TYPES, chosen.commands, f"{namespace}/cmd_vel", "--cmd-vel")
    transforms = _of_types(bag.types, TRANSFORM_TYPES)
    # Another robot's tf may use the same names for its frames.
    own = [topic for topic in transforms if f"{namespace}/".startswith(f"{_namespace_of(topic)}/")]
    return Topics(scan, odometry, commands, tuple(own or transforms))


def _choose(bag: Bag, types: tuple[str, ...], chosen: str, usual: str, option: str) -> str:
    candidates = _of_types(bag.types, types)
    by_full_name = {_full_name(topic): topic for topic in candidates}
    kind = types[0].rpartition("/")[2]
    if chosen:
        if _full_name(chosen) not in by_full_name:
            others = f"choose from {_listed(candidates)}" if candidates else "it has none on any topic"
            raise InputError(f"{option}: the bag has no {kind} messages on {chosen!r}; {others}")
        return by_full_name[_full_name(chosen)]
    if len(candidates) <= 1:
        return "".join(candidates)
    if usual not in by_full_name:
        raise InputError(f"the bag has {kind} messages on {_listed(candidates)}; choose one with {option}")
    bag.note(f"Of the {kind} topics {_listed(candidates)}, {usual!r} was taken; {option} chooses another.")
    return by_full_name[usual]


def _what_it_has(types: Mapping[str, str]) -> str:
    if not types:
        return "it is empty"
    clouds = _of_types(types, CLOUD_TYPES)
    if clouds:
        return f"pointcloud_to_laserscan can make them from {_listed(clouds)}"
    return f"it has messages on {_listed(sorted(types))}"


def _of_types(types: Mapping[str, str], wanted: tuple[str, ...]) -> list[str]:
    return sorted(topic for topic, kind in types.items() if kind in wanted)


def _full_name(topic: str) -> str:
    """ROS 1 bags may have names without the first slash."""
    return "/" + topic.lstrip("/")


def _namespace_of(topic: str) -> str:
    return _full_name(topic).rpartition("/")[0]


def _listed(topics: list[str]) -> str:
    more = f" and {len(topics) - MAX_NAMED} more" if len(topics) > MAX_NAMED else ""
    return ", ".join(map(repr, topics[:MAX_NAMED])) + more
