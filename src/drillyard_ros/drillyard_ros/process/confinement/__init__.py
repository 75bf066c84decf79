"""Keeps a simulation's nodes on this host, whatever the middleware and however the user has set it up.

ROS 2's own switches do not suffice. With ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST a robot that names this host as
a peer still connects, with ROS_LOCALHOST_ONLY Humble's other terminals see nothing, and Zenoh heeds neither.
So each middleware gets a configuration of ours in place of the user's.
"""

import importlib.metadata
import os
from pathlib import Path

from drillyard.core.errors import InputError
from drillyard_ros.process.confinement.cyclonedds import configuration

FAST_DDS_PROFILE = Path(__file__).with_name("fastdds.xml")
FAST_DDS_UDP_PROFILE = Path(__file__).with_name("fastdds_udp.xml")
ZENOH_SESSION = Path(__file__).with_name("zenoh.json5")
ZENOH_SCOUTING_ADDRESS = "224.0.0.224:7449"  # as in that file and in tools/env.sh
MIDDLEWARES = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp", "rmw_zenoh_cpp")
# Each of these could lead off the host, or override our configuration.
_CLEARED = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "RMW_FASTRTPS_USE_QOS_FROM_XML",
    "ZENOH_CONFIG_OVERRIDE",
)
_FIRST_RCLPY_WITH_FAST_DDS_3 = 9  # Kilted's


def should_stay_local(is_simulation: bool) -> bool:
    """DRILLYARD_DISCOVERY decides if it is set. Any value but `network` means this host, to be safe."""
    choice = os.environ.get("DRILLYARD_DISCOVERY")
    return is_simulation if choice is None else choice != "network"


def keep_discovery_local() -> None:
    """Set the environment up before `rclpy.init`, for this process and its children."""
    _clear_users_settings()
    _confine_fast_dds()
    _confine_cyclone_dds()
    _confine_zenoh()


def _clear_users_settings() -> None:
    for name in _CLEARED:
        os.environ.pop(name, None)
    if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "OFF":
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"  # adds nothing to our configuration
    is_humble = os.environ.get("ROS_DISTRO") == "humble"
    is_cyclone_dds = os.environ.get("RMW_IMPLEMENTATION") == "rmw_cyclonedds_cpp"
    if not (is_humble and is_cyclone_dds):  # Only that pair needs it to match the user's terminals.
        os.environ.pop("ROS_LOCALHOST_ONLY", None)


def _confine_fast_dds() -> None:
    wants_udp_only = os.environ.get("FASTDDS_BUILTIN_TRANSPORTS") == "UDPv4"  # as in our Docker image
    profile = str(FAST_DDS_UDP_PROFILE if wants_udp_only else FAST_DDS_PROFILE)
    os.environ["FASTDDS_DEFAULT_PROFILES_FILE"] = profile
    if _has_fast_dds_2():  # It reads only this name, which version 3 warns of.
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = profile
    os.environ["SKIP_DEFAULT_XML_FILE"] = "1"  # a profile in the working folder


def _confine_cyclone_dds() -> None:
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip()
    os.environ["CYCLONEDDS_URI"] = configuration(int(domain) if domain.isdecimal() else 0)


def _confine_zenoh() -> None:
    os.environ["ZENOH_SESSION_CONFIG_URI"] = str(ZENOH_SESSION)
    os.environ["ZENOH_ROUTER_CHECK_ATTEMPTS"] = "-1"  # wait for no router


def why_unseen() -> str:
    """Why the user's `ros2` and RViz would not see a simulation, if so. Ask before `keep_discovery_local`."""
    for name in ("ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE"):
        if os.environ.get(name):
            return f"a terminal sees it only without {name}"
    scouts = ZENOH_SCOUTING_ADDRESS in os.environ.get("ZENOH_CONFIG_OVERRIDE", "")
    if os.environ.get("RMW_IMPLEMENTATION") == "rmw_zenoh_cpp" and not scouts:
        return "a terminal sees it only with the ZENOH_CONFIG_OVERRIDE in tools/env.sh"
    return ""


def require_confinable(middleware: str) -> None:
    """Refuse a middleware that `keep_discovery_local` does not know."""
    if middleware not in MIDDLEWARES:
        raise InputError(
            f"{middleware} cannot be kept from reaching a real robot, so no simulation runs on it; "
            f"set RMW_IMPLEMENTATION to one of {', '.join(MIDDLEWARES)}"
        )


def _has_fast_dds_2() -> bool:
    if os.environ.get("ROS_DISTRO") in ("humble", "iron", "jazzy"):
        return True
    major_version, _, _ = importlib.metadata.version("rclpy").partition(".")
    return int(major_version) < _FIRST_RCLPY_WITH_FAST_DDS_3
