"""Runs anybody's Nav2 launch file, with another node in the place of its controller_server."""

from collections.abc import Callable
from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory
from launch.actions import GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescriptionEntity

# From the node that is replaced, and the launch as it is there, to the actions in its place.
Replace = Callable[[Node, LaunchContext], list[Action]]


class Nav2WithoutController:
    """Walks the launch file as launch does, action by action, so that its own conditions and groups all hold."""

    def __init__(self, file: str, replace: Replace) -> None:
        self._file = Path(file or _nav2s_own_file()).expanduser()
        self._replace = replace
        self._has_replaced = False

    def actions(self) -> list[Action]:
        return [OpaqueFunction(function=self._include), OpaqueFunction(function=self._require_replacement)]

    def _include(self, context: LaunchContext) -> list[Action]:
        if not self._file.is_file():
            raise RuntimeError(f"nav2_launch: there is no file {self._file}")
        given = [
            (name, value) for name, value in context.launch_configurations.items() if isinstance(value, str)
        ]
        source = AnyLaunchDescriptionSource(str(self._file))
        return self._visit(context, IncludeLaunchDescription(source, launch_arguments=given))

    def _visit(self, context: LaunchContext, entity: LaunchDescriptionEntity) -> list[Action]:
        # In a container, the controller would be no process that could be left out.
        context.launch_configurations["use_composition"] = "False"
        if isinstance(entity, Node) and (entity.condition is None or entity.condition.evaluate(context)):
            executable = _text(context, entity.node_executable)
            if executable == "controller_server":
                self._has_replaced = True
                _settle(entity, context)
                # The group keeps the controller's own parameters from its replacement.
                return [GroupAction(self._replace(entity, context), forwarding=False)]
            if executable == "bt_navigator":
                _settle(entity, context)
                overrides = _shared_file("drillyard_bringup", "config", "nav2_overrides.yaml")
                entity.cmd.extend(
                    normalize_to_list_of_substitutions(word) for word in ("--params-file", overrides)
                )
        return [OpaqueFunction(function=self._visit, args=[child]) for child in entity.visit(context) or []]

    def _require_replacement(self, _: LaunchContext) -> None:
        if not self._has_replaced:
            raise RuntimeError(
                f"{self._file} starts no controller_server at once, so there is none to replace"
            )


def namespace_of(node: Node) -> str:
    """That of a node that `Nav2WithoutController` replaces."""
    namespace = node.expanded_node_namespace
    return "" if namespace == Node.UNSPECIFIED_NODE_NAMESPACE else namespace


def _settle(node: Node, context: LaunchContext) -> None:
    """Work out its namespace, remappings and command line, as launch_ros does just before it starts a node."""
    node._perform_substitutions(context)


def _text(context: LaunchContext, value: object) -> str:
    return perform_substitutions(context, normalize_to_list_of_substitutions(value))


def _shared_file(package: str, *parts: str) -> str:
    return str(Path(get_package_share_directory(package), *parts))


def _nav2s_own_file() -> str:
    try:
        return _shared_file("nav2_bringup", "launch", "bringup_launch.py")
    except PackageNotFoundError:
        raise RuntimeError(
            "nav2_bringup is not installed; install it, or give your own file as nav2_launch"
        ) from None
