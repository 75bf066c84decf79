"""Makes an MJCF file stand alone: its includes are written out, and its other files gathered."""

from pathlib import Path
from xml.etree import ElementTree

from drillyard.arm.description.meshes import Assets
from drillyard.core.errors import InputError

MAX_INCLUDES = 100
MAX_ATTACHED_DEPTH = 4
_FOLDER_OPTIONS = ("assetdir", "meshdir", "texturedir", "strippath")


def gather_mjcf(root: ElementTree.Element, folder: Path, assets: Assets, depth: int = 0) -> None:
    """Rewrite `root`, which was read from `folder`, so that it names only files in `assets`."""
    if depth > MAX_ATTACHED_DEPTH:
        raise InputError(f"models are attached deeper than the limit of {MAX_ATTACHED_DEPTH} levels")
    homes = _write_out_includes(root, folder, assets)
    options = _take_folder_options(root)
    for element in root.iter():
        file_keys = [key for key in element.attrib if key.startswith("file")]  # a cube's texture has six
        for key in file_keys:
            path = _find(element.attrib[key], element.tag, options, [folder, homes.get(element, folder)])
            if element.tag == "model":
                attached = ElementTree.fromstring(assets.read(path))
                gather_mjcf(attached, path.parent, assets, depth + 1)
                new_name = assets.add_content(ElementTree.tostring(attached), path.with_suffix(".xml"))
            else:
                element.attrib.setdefault("name", path.stem)  # an asset with no name goes by its file's
                new_name = assets.add_mesh(path) if element.tag == "mesh" else assets.add_file(path)
            element.set(key, new_name)


def _take_folder_options(root: ElementTree.Element) -> dict[str, str]:
    """Remove and return the compiler's options that say where files are, since they will all be in one folder."""
    options = {}
    for compiler in root.findall("compiler"):
        for name in _FOLDER_OPTIONS:
            if name in compiler.attrib:
                options[name] = compiler.attrib.pop(name)
    return options


def _write_out_includes(
    root: ElementTree.Element, folder: Path, assets: Assets
) -> dict[ElementTree.Element, Path]:
    """Returns, for each element that was included, the folder of its own file."""
    homes: dict[ElementTree.Element, Path] = {}
    for _ in range(MAX_INCLUDES + 1):
        parent = root.find(".//include/..")
        if parent is None:
            return homes
        index = [child.tag for child in parent].index("include")
        include = parent[index]
        path = _find(include.get("file", ""), "include", {}, [folder, homes.get(include, folder)])
        included = ElementTree.fromstring(assets.read(path))
        homes |= dict.fromkeys(included.iter(), path.parent)
        parent[index : index + 1] = list(included)
    raise InputError(f"it has more than the limit of {MAX_INCLUDES} includes")


def _find(name: str, tag: str, options: dict[str, str], folders: list[Path]) -> Path:
    """Where MuJoCo looks: in the main file's folder for such assets, then beside the including file."""
    subfolder = _subfolder(tag, options)
    if options.get("strippath") == "true":
        name = Path(name).name
    for folder in folders:
        for place in (folder / subfolder / name, folder / name):
            if place.is_file():
                return place
    raise InputError(f"cannot find the {tag} {name}")


def _subfolder(tag: str, options: dict[str, str]) -> str:
    """The folder that the compiler's options give to this kind of asset."""
    if tag == "model":
        return ""
    own_option = "texturedir" if tag == "texture" else "meshdir"
    return options.get(own_option, options.get("assetdir", ""))
