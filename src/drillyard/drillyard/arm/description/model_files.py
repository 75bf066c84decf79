"""Reads a model and all that it names into one value, from which the arm is built and which a run keeps."""

import dataclasses
from pathlib import Path
from xml.etree import ElementTree

import mujoco

from drillyard.arm.description.macros import expand_xacro
from drillyard.arm.description.meshes import Assets
from drillyard.arm.description.mjcf import gather_mjcf
from drillyard.arm.description.packages import Packages
from drillyard.arm.description.urdf import gather_urdf, speed_limits
from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes

MAX_MEGABYTES = 16
MAX_ELEMENTS = 50_000
MAX_DEPTH = 200
_HINTING_FOLDERS = 3  # above a mesh, as in meshes/ur5e/collision


@dataclasses.dataclass(frozen=True)
class ModelFiles:
    """A URDF or MJCF with no macros and no includes, and the files that it names, all in one folder."""

    name: str
    is_urdf: bool
    xml: bytes
    assets: tuple[tuple[str, bytes], ...]  # names and contents; not a dict, so that the whole can be hashed
    # Words that tell it from its maker's other arms.
    hints: tuple[str, ...] = dataclasses.field(compare=False)

    def spec(self) -> mujoco.MjSpec:
        """A new MuJoCo model, not yet compiled."""
        assets = dict(self.assets)
        attached = {name: content for name, content in assets.items() if name.endswith(".xml")}
        return mujoco.MjSpec.from_string(self.xml.decode(), include=attached, assets=assets)

    def speed_limits(self) -> dict[str, float]:
        """A URDF's, by joint name. MuJoCo drops them."""
        return speed_limits(ElementTree.fromstring(self.xml)) if self.is_urdf else {}

    def by_name(self) -> dict[str, bytes]:
        """Every file, the model's own first."""
        suffix = ".urdf" if self.is_urdf else ".xml"
        return {self.name + suffix: self.xml, **dict(self.assets)}


def read_model(path: Path, arguments: dict[str, str], packages: Packages) -> ModelFiles:
    """The URDF, xacro or MJCF file at `path`. `arguments` are xacro's."""
    content = read_bytes(path, MAX_MEGABYTES)
    root = _parse(content)
    if _has_macros(root, path):
        root = _parse(expand_xacro(path, arguments, packages, MAX_MEGABYTES))
    elif arguments:
        raise InputError(f"it is not a xacro file, so it takes no argument such as {next(iter(arguments))!r}")
    assets = Assets()
    meshes = []
    if root.tag == "robot":
        if root.find("link") is None:
            raise InputError("it has no links; if it only defines macros, give the file that uses them")
        meshes = gather_urdf(root, packages, assets)
    elif root.tag == "mujoco":
        gather_mjcf(root, path.parent, assets)
    else:
        raise InputError(f"expected <robot> (URDF) or <mujoco> (MJCF), found <{root.tag}>")
    name = Path(path.name.removesuffix(".xacro")).stem
    mesh_folders = ["/".join(mesh.parent.parts[-_HINTING_FOLDERS:]) for mesh in meshes]
    return ModelFiles(
        name=name,
        is_urdf=root.tag == "robot",
        xml=ElementTree.tostring(root),
        assets=tuple(assets.files.items()),
        hints=(name, root.get("name", ""), *arguments.values(), *mesh_folders),
    )


def _parse(content: bytes) -> ElementTree.Element:
    """The XML's root, unless the tree is too large or too deep."""
    root = ElementTree.fromstring(content.lstrip())
    level = [root]
    count = 0
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
        count += len(level)
    if level or count > MAX_ELEMENTS:
        raise InputError(f"it has more than the limit of {MAX_ELEMENTS:,} elements or {MAX_DEPTH} levels")
    return root


def _has_macros(root: ElementTree.Element, path: Path) -> bool:
    """An expanded file may still declare xacro's namespace, and a xacro file may use only `$(find ...)`."""
    if path.suffix == ".xacro":
        return True
    for element in root.iter():
        has_substitution = any("${" in value or "$(" in value for value in element.attrib.values())
        if has_substitution or "xacro" in element.tag:
            return True
    return False
