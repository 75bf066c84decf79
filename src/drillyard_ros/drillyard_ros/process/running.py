"""Runs a node as a program: clean signals, one-line errors, and a simulation kept on this host."""

import contextlib
import importlib
import os
import signal
import sys

from drillyard.core.errors import DrillyardError, InputError
from drillyard.core.signals import stop_on_signals
from drillyard_ros.process.confinement import (
    keep_discovery_local,
    require_confinable,
    should_stay_local,
    why_unseen,
)
from drillyard_ros.process.launchers import Launchers


def run(node_class: str, simulation: bool = True) -> None:
    """Run the `drillyard_ros.node.Node` named MODULE:CLASS, which is imported once Ctrl-C is harmless.

    A simulation's nodes find only nodes on this host, so their commands cannot reach a real robot.
    """
    launchers = Launchers()
    # What is left once our handlers are gone: a launcher may repeat Ctrl-C while Python shuts down.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with stop_on_signals() as stop, contextlib.suppress(KeyboardInterrupt):
        import rclpy
        from rclpy.logging import get_logger

        from drillyard_ros.process.halting import halting

        module, _, class_name = node_class.partition(":")
        _, _, program = module.rpartition(".")
        log = get_logger(program)
        try:
            start_ros(should_stay_local(simulation))
            node_type = getattr(importlib.import_module(module), class_name)
            node_type.stop = stop  # on the class, since a node may already wait while it is being made
            launchers.watch(stop, node_type.moves_robot(), log.warning)
            with contextlib.closing(node_type()) as node, halting(node):
                node.work()
        except ModuleNotFoundError as error:  # `make robot` installs very little
            package, _, _ = str(error.name).partition(".")
            log.error(f"this needs the Python package {package}, which is not installed")
            sys.exit(1)
        except (DrillyardError, OSError) as error:
            log.error(str(error))
            sys.exit(getattr(error, "exit_status", 1))
        finally:
            rclpy.try_shutdown()


def start_ros(stay_local: bool, arguments: list[str] | None = None) -> None:
    """`rclpy.init`, by default with the program's own arguments."""
    import rclpy
    from rclpy.logging import get_logger
    from rclpy.signals import SignalHandlerOptions

    if stay_local:
        require_confinable(os.environ.get("RMW_IMPLEMENTATION") or rclpy.get_rmw_implementation_identifier())
        reason = why_unseen()
        if reason:
            get_logger("drillyard").warning(f"This node stays on this host, so {reason}.")
        keep_discovery_local()
    try:
        # rclpy's own handlers would shut down before a last zero command could go out.
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"cannot start ROS 2 with these arguments: {error}") from None
