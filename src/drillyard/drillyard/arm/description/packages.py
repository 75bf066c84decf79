"""Finds the ROS packages around a model, whether or not they are built or ROS 2 is installed."""

import collections
import contextlib
import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes

MANIFEST = "package.xml"
# Makers keep a package in a repository, and users keep repositories side by side.
LEVELS_UP = 3
LEVELS_DOWN = 3
MAX_FOLDERS = 3000
_BUILD_PRODUCTS = ("build", "install", "log")


class Package(NamedTuple):
    """A ROS package, as its manifest describes it."""

    name: str
    folder: Path
    dependencies: frozenset[str]


class Packages:
    """The packages that the model at `path` may refer to. The disk is searched only when need be."""

    def __init__(self, path: Path) -> None:
        # colcon installs files as links, and a package lies around the link as well as around its target.
        self.folder = path.parent.resolve()
        self._real_folder = path.resolve().parent
        self._above = list(dict.fromkeys([self.folder, *self.folder.parents, *path.resolve().parents]))
        self.own = _package_of(self._above)
        self.used = {self.own} if self.own else set()  # its own, and those in which its meshes were found

    @functools.cached_property
    def by_name(self) -> dict[str, Package]:
        """Where names clash, the model's own package wins, then the nearest, then an installed one."""
        root = self.own.folder if self.own else self.folder
        folders: list[Path] = []
        for top in [root, *root.parents][: LEVELS_UP + 1]:
            folders += _below(top)
        folders += _installed()
        packages: dict[str, Package] = {}
        for folder in dict.fromkeys(folders):  # each once, in order
            package = _read_package(folder)
            if package:
                packages.setdefault(package.name, package)
        return packages

    def folders(self) -> dict[str, Path]:
        """Each package's folder. One that has lost its manifest goes by the name of its folder."""
        unlisted = {folder.name: folder for folder in reversed(self._above)}
        return unlisted | {name: package.folder for name, package in self.by_name.items()}

    def find_file(self, address: str) -> Path | None:
        """The file that a model names by a path, `file://` or `package://`."""
        for place in self._places(address):
            if place.is_file():
                package = _package_of(place.parents)
                if package:
                    self.used.add(package)
                return place
        return None

    def _places(self, address: str) -> Iterator[Path]:
        """Where the file might be, likeliest first. The disk is searched only if the first guesses fail."""
        if not address.startswith("package://"):
            address = address.removeprefix("file://")
            yield self._real_folder / address
            yield self.folder / address
            # A file that was expanded on another computer has the paths of that one's installed packages.
            if "/share/" not in address:
                return
            _, _, address = address.rpartition("/share/")
        name, _, inside = address.removeprefix("package://").partition("/")
        inside = inside.lstrip("/")
        if self.own and self.own.name == name:
            yield self.own.folder / inside
        yield from (folder / name / inside for folder in self._above)
        if name in self.by_name:
            yield self.by_name[name].folder / inside
        else:
            yield from (folder / inside for folder in self._above)


def _package_of(folders_above: Iterable[Path]) -> Package | None:
    """The package in the first of these folders that holds one."""
    for folder in folders_above:
        package = _read_package(folder)
        if package:
            return package
    return None


def _read_package(folder: Path) -> Package | None:
    try:
        root = ElementTree.fromstring(read_bytes(folder / MANIFEST, max_megabytes=1))
    except (InputError, ElementTree.ParseError):
        return None
    dependencies = frozenset((entry.text or "").strip() for entry in root if entry.tag.endswith("depend"))
    return Package(root.findtext("name", folder.name).strip(), folder, dependencies)


def _below(top: Path) -> Iterator[Path]:
    """Folders with a manifest at or under `top`, the shallowest first. The whole disk is never searched."""
    is_root = top == top.parent
    if is_root:
        return
    pending = collections.deque([(top, 0)])
    for _ in range(MAX_FOLDERS):
        if not pending:
            return
        folder, depth = pending.popleft()
        with contextlib.suppress(OSError):
            if (folder / MANIFEST).is_file():
                yield folder
            elif depth < LEVELS_DOWN:
                names = sorted(entry.name for entry in os.scandir(folder) if entry.is_dir())
                sources = (name for name in names if not name.startswith(".") and name not in _BUILD_PRODUCTS)
                pending.extend((folder / name, depth + 1) for name in sources)


def _installed() -> Iterator[Path]:
    """The folders of the packages in sourced workspaces."""
    for prefix in filter(None, os.getenv("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        yield from (manifest.parent for manifest in sorted(Path(prefix).glob(f"share/*/{MANIFEST}")))
