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
_STL_FACE_COUNT = slice(80, 84)  # where a binary file's header holds it
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_MAX_STEM = 60  # characters
_NUMBER_OR_ODD_CHARACTER = re.compile(r"^\d+_|[^\w-]", re.ASCII)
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
        stem = _NUMBER_OR_ODD_CHARACTER.sub("", path.stem)[:_MAX_STEM]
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
    face_count = int.from_bytes(content[_STL_FACE_COUNT], "little")
    is_binary = len(content) == _STL_HEADER_BYTES + face_count * _STL_FACE.itemsize
    if not is_binary or not 0 < face_count <= _MUJOCO_MAX_STL_FACES:
        return False
    corners = np.frombuffer(content, _STL_FACE, offset=_STL_HEADER_BYTES)["corners"].reshape(-1, 3)
    return bool(np.isfinite(corners).all()) and not len(_thin_directions(corners))


def _thin_directions(points: np.ndarray) -> np.ndarray:
    """Steps (count, 3) across each direction in which the points have next to no extent."""
    centred = points - points.mean(axis=0)
    _, eigenvectors = np.linalg.eigh(centred.T @ centred)
    axes = eigenvectors.T  # the principal ones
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
    # STL wants each face's corners anticlockwise as seen from outside, and Qhull gives them in any order.
    corners = points[hull.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    outward_normals = hull.equations[:, :-1]
    faces_inwards = (normals * outward_normals).sum(axis=1, keepdims=True) < 0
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
            mesh = trimesh.load(io.BytesIO(content), kind, force="mesh", process=False)
            points = mesh.vertices  # type: ignore[attr-defined]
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
    faces = [np.empty((0, 3, 3))]
    for geometry in document.scene.objects("geometry"):
        for part in geometry.primitives():
            if not len(part):
                continue
            surface = part.triangleset() if hasattr(part, "triangleset") else part  # polygons are cut up
            has_triangles = surface.vertex_index.shape[1:] == (3,)  # and not lines
            if has_triangles:
                faces.append(surface.vertex[surface.vertex_index])
    metres_per_unit = document.assetInfo.unitmeter or 1
    return np.vstack(faces) * metres_per_unit


def _require_few_nodes(root: ElementTree.Element) -> None:
    """Nodes that include each other twice over can stand for billions."""
    nodes = {f"#{node.get('id')}": node for node in root.iterfind(".//{*}node")}
    pending = root.findall(".//{*}visual_scene/{*}node")
    for _ in range(MAX_COLLADA_NODES):
        if not pending:
            return
        node = pending.pop()
        pending += node.findall("{*}node")
        addresses = [instance.get("url", "") for instance in node.iterfind("{*}instance_node")]
        pending += [nodes[address] for address in addresses if address in nodes]
    raise ValueError(f"it has more than the limit of {MAX_COLLADA_NODES:,} nodes")
