"""Prepares a URDF for MuJoCo, and keeps the speed limits that MuJoCo drops."""

import os
from pathlib import Path
from xml.etree import ElementTree

import mujoco

from drillyard.errors import InputError

MESH_SUFFIXES = (".stl", ".obj")


def read_urdf(robot: ElementTree.Element, path: Path) -> tuple[mujoco.MjSpec, dict[str, float]]:
    """The model in the parsed file at `path`, and its joints' speed limits by name."""
    if any("xacro" in element.tag for element in robot.iter()):
        raise InputError(f"this is a xacro file; expand it first: xacro {path.name} > robot.urdf")
    has_collisions = robot.find("link/collision") is not None
    for link in robot.findall("link"):
        for visual in link.findall("visual"):
            if has_collisions:
                link.remove(visual)
            else:
                visual.tag = "collision"
    for mesh in robot.findall("link/collision/geometry/mesh"):
        mesh.set("filename", str(_find_mesh(mesh.get("filename", ""), path.resolve().parent)))
    for extension in robot.findall("mujoco"):
        robot.remove(extension)
    # Many files give links no mass, or an impossible inertia. Kinematics needs neither.
    options = {"strippath": "false", "fusestatic": "false", "balanceinertia": "true"}
    options |= {"boundmass": "0.001", "boundinertia": "1e-6"}
    ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler", options)
    speeds = {
        joint.get("name", ""): float(limit.get("velocity", 0))
        for joint in robot.findall("joint")
        for limit in joint.findall("limit")
    }
    return mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode")), speeds


def _find_mesh(name: str, folder: Path) -> Path:
    if name.startswith("package://"):
        package, _, inside = name.removeprefix("package://").partition("/")
        above = [folder, *folder.parents]
        shares = [Path(prefix, "share") for prefix in os.getenv("AMENT_PREFIX_PATH", "").split(os.pathsep)]
        places = [root / package / inside for root in above + shares] + [root / inside for root in above]
    else:
        places = [folder / name.removeprefix("file://")]
    found = next((place for place in places if place.is_file()), None)
    if found is None:
        raise InputError(f"cannot find the mesh {name}")
    if found.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"the collision mesh {name} must be STL or OBJ")
    return found
