"""The arm and the scene that every request to a server starts from."""

from collections.abc import Mapping, Sequence
from typing import Any

from drillyard.arm import load_arm
from drillyard.dmp.files.scenes import read_scene_clouds
from drillyard.dmp.scene import PlanningScene
from drillyard.settings import as_dict, build

DEFAULT_ROBOT = "panda"


class Workcell:
    """Loads the `arm` and the scene's cloud `files` once. Unless empty, the names override the scene's."""

    def __init__(self, scene: PlanningScene, robot: str = "", tool: str = "", joint_limits: str = "") -> None:
        robot = robot or scene.robot or DEFAULT_ROBOT
        self.arm = load_arm(robot, tool or scene.tool, joint_limits or scene.joint_limits)
        self.files = read_scene_clouds(scene)
        self._keys: dict[str, Any] = as_dict(scene) | {"robot": robot}

    def scene_for(self, changes: Mapping[str, Any], start_joints: Sequence[float] | None) -> PlanningScene:
        """The scene of one request. `changes` replace its keys, but their obstacles are added to its own."""
        keys = dict(changes)
        keys["obstacles"] = [*self._keys["obstacles"], *changes.get("obstacles", ())]
        if start_joints is not None:
            keys["start"] = None
            keys["start_joints"] = start_joints
        return build(PlanningScene, self._keys, keys)
