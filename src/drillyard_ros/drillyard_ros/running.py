"""Runs a node as a program: clean signals, one-line errors, and discovery kept on this host."""

import contextlib
import importlib
import os
import sys
from pathlib import Path

from drillyard.errors import DrillyardError
from drillyard.signals import stop_on_signals
from drillyard_ros.launchers import Launchers

QUICK_DISCOVERY = Path(__file__).with_name("quick_discovery.xml")


def run(node_class: str, simulation: bool = True) -> None:
    """Run the `drillyard_ros.node.Node` named MODULE:CLASS, which is imported once Ctrl-C is harmless.

    A simulation's nodes find only nodes on this host, so their commands cannot reach a real robot.
    """
    if simulation or os.environ.get("DRILLYARD_DISCOVERY") == "local":
        keep_discovery_local()
    launchers = Launchers()
    with stop_on_signals() as stop, contextlib.suppress(KeyboardInterrupt):
        import rclpy
        from rclpy.logging import get_logger
        from rclpy.signals import SignalHandlerOptions

        from drillyard_ros.halting import halting

        module, _, name = node_class.partition(":")
        log = get_logger(module.rpartition(".")[2])
        try:
            # rclpy's own handlers would shut down before a last zero command could go out.
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            log.error(f"cannot start ROS 2 with these arguments: {error}")
            sys.exit(2)
        try:
            make = getattr(importlib.import_module(module), name)
            make.stop = stop
            launchers.watch(stop, make.moves_robot(), log.warning)
            with contextlib.closing(make()) as node, halting(node):
                node.work()
        except ModuleNotFoundError as error:  # `make robot` installs very little
            log.error(
                f"this needs the Python package {str(error.name).partition('.')[0]}, which is not installed"
            )
            sys.exit(1)
        except (DrillyardError, OSError) as error:
            log.error(str(error))
            sys.exit(getattr(error, "exit_status", 1))
        finally:
            rclpy.try_shutdown()


def keep_discovery_local() -> None:
    """Unless DRILLYARD_DISCOVERY=network. ROS 2's own setup sets a wider range, so we must override it."""
    if os.environ.get("DRILLYARD_DISCOVERY") == "network":
        return
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if "FASTRTPS_DEFAULT_PROFILES_FILE" not in os.environ:  # the older name for a profile of the user's own
        os.environ.setdefault("FASTDDS_DEFAULT_PROFILES_FILE", str(QUICK_DISCOVERY))
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    elif os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "OFF":
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
