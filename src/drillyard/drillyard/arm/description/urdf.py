"""Prepares a URDF for MuJoCo, and reads the speed limits that MuJoCo drops."""

from pathlib import Path
from xml.etree import ElementTree

from drillyard.arm.description.meshes import Assets
from drillyard.arm.description.packages import Packages
from drillyard.core.errors import InputError

_COMPILER_OPTIONS = {
    "strippath": "false",
    "fusestatic": "false",
    # Many files give links no mass, or an impossible inertia. Kinematics needs neither.
    "balanceinertia": "true",
    "boundmass": "0.001",
    "boundinertia": "1e-6",
}


def gather_urdf(robot: ElementTree.Element, packages: Packages, assets: Assets) -> list[Path]:
    """Cut `robot` down to its links and joints, and move its meshes into `assets`. Returns their paths."""
    robot[:] = [element for element in robot if element.tag in ("link", "joint")]
    _keep_one_kind_of_shape(robot)
    _free_continuous_joints(robot)
    mesh_paths = _gather_meshes(robot, packages, assets)
    extension = ElementTree.SubElement(robot, "mujoco")
    ElementTree.SubElement(extension, "compiler", _COMPILER_OPTIONS)
    return mesh_paths


def _keep_one_kind_of_shape(robot: ElementTree.Element) -> None:
    """Drop the visual shapes, or make them the collision shapes if there are none."""
    has_collisions = robot.find("link/collision") is not None
    for link in robot.findall("link"):
        for visual in link.findall("visual"):
            if has_collisions:
                link.remove(visual)
            else:
                visual.tag = "collision"


def _free_continuous_joints(robot: ElementTree.Element) -> None:
    """The format says that their limits of position mean nothing, but MuJoCo would heed them."""
    for limit in robot.findall("joint[@type='continuous']/limit"):
        limit.attrib.pop("lower", None)
        limit.attrib.pop("upper", None)


def _gather_meshes(robot: ElementTree.Element, packages: Packages, assets: Assets) -> list[Path]:
    paths = []
    for mesh in robot.findall("link/collision/geometry/mesh"):
        address = mesh.get("filename", "").strip()
        path = packages.find_file(address)
        if path is None:
            raise InputError(
                f"cannot find the mesh {address}; if it is in another package, "
                "put that beside the model's, or source its workspace"
            )
        mesh.set("filename", assets.add_mesh(path))
        paths.append(path)
    return paths


def speed_limits(robot: ElementTree.Element) -> dict[str, float]:
    """The `velocity` of each joint that has one, by name."""
    return {
        joint.get("name", ""): float(limit.get("velocity", 0))
        for joint in robot.findall("joint")
        for limit in joint.findall("limit")
    }
