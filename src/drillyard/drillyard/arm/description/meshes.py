"""Gathers the meshes and other files that a model names, in forms that MuJoCo reads."""

import functools
import io
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.files import MEGABYTE, read_bytes

MAX_MEGABYTES = 256  # of all a model's files together
MAX_COLLADA_NODES = 10_000
CONVERTED = (".stl", ".dae", ".ply", ".glb", ".off")
_READ_BY_MUJOCO = (".obj", ".msh")
_MUJOCO_MAX_STL_FACES = 200_000
_STL_HEADER_BYTES = 84
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_MAX_STEM = 60
_LEAST_THICKNESS = 1e-4  # as a share of a mesh's size; MuJoCo refuses a flat one


class Assets:
    """`files` holds each file's content under a short name, with no folder and no clash."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._names: dict[Path, str] = {}
        self._bytes_read = 0

    def add_file(self, path: Path) -> str:
        """Take a file as it is, and return its new name."""
        if path not in self._names:
            self._names[path] = self.add_content(self.read(path), path)
        return self._names[path]

    def add_mesh(self, path: Path) -> str:
        """Take a mesh, and return its new name. One that MuJoCo cannot read becomes its convex hull."""
        suffix = path.suffix.lower()
        if suffix in _READ_BY_MUJOCO:
            return self.add_file(path)
        if suffix not in CONVERTED:
            raise InputError(f"the mesh {path} must be STL, OBJ, DAE, PLY, GLB or OFF")
        if path not in self._names:
            content = self.read(path)
            if not (suffix == ".stl" and _mujoco_reads_stl(content)):
                content = _hull_as_stl(content, path)
            self._names[path] = self.add_content(content, path.with_suffix(".stl"))
        return self._names[path]

    def add_content(self, content: bytes, path: Path) -> str:
        """Its name is numbered, in a way that stays the same when the gathered files are read again."""
        stem = re.sub(r"^\d+_|[^\w-]", "", path.stem, flags=re.ASCII)[:_MAX_STEM]
        name = f"{len(self.files) + 1}_{stem}{path.suffix.lower()}"
        self.files[name] = content
        return name

    def read(self, path: Path) -> bytes:
        """A file's content, which counts towards the limit."""
        content = read_bytes(path, MAX_MEGABYTES)
        self._bytes_read += len(content)
        if self._bytes_read > MAX_MEGABYTES * MEGABYTE:
            raise InputError(f"its files hold more than the limit of {MAX_MEGABYTES} MB")
        return content


def _mujoco_reads_stl(content: bytes) -> bool:
    """It must be binary, not too fine, and not flat."""
    count = int.from_bytes(content[_STL_HEADER_BYTES - 4 : _STL_HEADER_BYTES], "little")
    if (
        not 0 < count <= _MUJOCO_MAX_STL_FACES
        or len(content) != _STL_HEADER_BYTES + count * _STL_FACE.itemsize
    ):
        return False
    corners = np.frombuffer(content, _STL_FACE, offset=_STL_HEADER_BYTES)["corners"].reshape(-1, 3)
    return bool(np.isfinite(corners).all()) and not len(_thin_directions(corners))


def _thin_directions(points: np.ndarray) -> np.ndarray:
    """Steps (count, 3) across each direction in which the points have next to no extent."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1].T
    sizes = np.ptp(centred @ axes.T, axis=0)
    thickness = _LEAST_THICKNESS * sizes.max()
    return thickness * axes[sizes <= thickness]


@functools.lru_cache(maxsize=32)  # a training loads its arm several times
def _hull_as_stl(content: bytes, path: Path) -> bytes:
    """Only a shape's convex hull counts, for our capsules as for MuJoCo's contacts."""
    import trimesh
    from scipy.spatial import ConvexHull

    points = _vertices(content, path)
    for step in _thin_directions(points):
        points = np.vstack([points - step, points + step])
    hull = ConvexHull(points)
    corners = points[hull.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    faces_inwards = (normals * hull.equations[:, :3]).sum(axis=1, keepdims=True) < 0
    faces = np.where(faces_inwards, hull.simplices[:, ::-1], hull.simplices)
    return trimesh.exchange.stl.export_stl(trimesh.Trimesh(points, faces, process=False))


def _vertices(content: bytes, path: Path) -> np.ndarray:
    """All the corners (count, 3) of a mesh file's parts, each part in its place."""
    import trimesh

    kind = path.suffix.lower().removeprefix(".")
    try:
        if kind == "dae":
            points = collada_triangles(content).reshape(-1, 3)
        else:
            points = trimesh.load(io.BytesIO(content), kind, force="mesh", process=False).vertices  # type: ignore[attr-defined]
    except Exception as error:  # the readers have no error type of their own
        raise InputError(f"the mesh {path} is not a whole {kind.upper()} file: {error}") from None
    if len(points) < 3 or not np.isfinite(points).all() or not np.ptp(points, axis=0).any():
        raise InputError(f"the mesh {path} holds no shape; is it damaged, or a Git LFS pointer?")
    return np.array(points, float)


def collada_triangles(content: bytes) -> np.ndarray:
    """A DAE file's faces (count, 3, 3), in metres. As in RViz and MoveIt, its `up_axis` is not heeded."""
    import collada

    _require_few_nodes(ElementTree.fromstring(content))
    harmless = [collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError]  # such as lost textures
    document = collada.Collada(io.BytesIO(content), ignore=harmless)
    parts = [part for geometry in document.scene.objects("geometry") for part in geometry.primitives()]
    surfaces = [part.triangleset() if hasattr(part, "triangleset") else part for part in parts if len(part)]
    faces = [part.vertex[part.vertex_index] for part in surfaces if part.vertex_index.shape[1:] == (3,)]
    return np.vstack([np.empty((0, 3, 3)), *faces]) * (document.assetInfo.unitmeter or 1)


def _require_few_nodes(root: ElementTree.Element) -> None:
    """Nodes that include each other twice over can stand for billions."""
    nodes = {f"#{node.get('id')}": node for node in root.iterfind(".//{*}node")}
    pending = root.findall(".//{*}visual_scene/{*}node")
    for _ in range(MAX_COLLADA_NODES):
        if not pending:
            return
        node = pending.pop()
        addresses = (entry.get("url", "") for entry in node.iterfind("{*}instance_node"))
        pending += [*node.iterfind("{*}node"), *(nodes[address] for address in addresses if address in nodes)]
    raise ValueError(f"it has more than the limit of {MAX_COLLADA_NODES:,} nodes")
