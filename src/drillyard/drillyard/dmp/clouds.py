"""Reads the points and faces in obstacles' files, and filters clouds before they are thinned."""

import io
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from drillyard.arm.description.meshes import collada_triangles
from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes
from drillyard.dmp.ply import read_ply
from drillyard.dmp.tables import MAX_MEGABYTES, read_table

MAX_POINTS = 10_000_000
# A stray is alone in its cell and the 26 around it. Cells are this share of the region's side.
STRAY_CELL = 1 / 64
# With more strays than this, the cloud is sparse rather than noisy, and all its points count.
MAX_STRAY_SHARE = 0.05
TABLES = (".csv", ".tsv", ".txt", ".xyz")
MESHES = (".stl", ".obj", ".off", ".dae", ".glb", ".gltf")
_NO_FACES = np.empty((0, 3), int)


class Cloud(NamedTuple):
    """What a file holds, in metres: lone `points` (count, 2 or 3), of which some may be NaN, and the
    `triangles` (count, 3 corners, 3) of its faces."""

    points: np.ndarray
    triangles: np.ndarray


def read_cloud(path: Path) -> Cloud:
    """The points in a PCD, PLY or CSV file, and the faces in a PLY file or another mesh."""
    suffix = path.suffix.lower()
    if suffix in TABLES:
        columns, _ = read_table(path, ("x", "y"), ("z",), bare_widths=(2, 3))
        cloud = Cloud(
            np.column_stack([columns[axis] for axis in "xyz" if axis in columns]), np.empty((0, 3, 3))
        )
    elif suffix in (".pcd", ".ply", *MESHES):
        content = read_bytes(path, MAX_MEGABYTES)
        try:
            cloud = _cloud_of(*_vertices_and_faces(content, path))
        except Exception as error:  # The libraries have no error type for a damaged file.
            reason = " ".join(str(error).split())[:200]
            raise InputError(
                f"{path} is not a whole {suffix[1:].upper()} file with x, y and z: {reason}"
            ) from None
    else:
        raise InputError(
            f"{path}: a cloud must be a .pcd, .ply or .csv file, or a mesh ({', '.join(MESHES)})"
        )
    if not (len(cloud.triangles) or np.isfinite(cloud.points).all(axis=1).any()):
        raise InputError(f"{path} holds no valid point or face")
    return cloud


def filter_cloud(points: np.ndarray, centre: np.ndarray, half_side: float) -> tuple[np.ndarray, np.ndarray]:
    """The finite `points` (count, 3) in the cube around `centre`: those on surfaces, and the strays."""
    cells = round(1 / STRAY_CELL)
    index, inside = np.zeros(len(points)), np.ones(len(points), bool)
    with np.errstate(invalid="ignore", over="ignore"):
        for column, middle in zip(points.T, centre, strict=True):
            cell = np.floor((column - (middle - half_side)) * (cells / (2 * half_side)))
            inside &= (cell >= 0) & (cell < cells)
            index = index * cells + cell
    if not inside.all():
        points, index = points.compress(inside, axis=0), index[inside]
    index = index.astype(int)
    counts = np.bincount(index, minlength=cells**3).astype(np.float32).reshape((cells,) * 3)
    alone = (ndimage.uniform_filter(counts, 3, mode="constant") < 1.5 / 27).ravel()[index]
    if not 0 < alone.sum() <= MAX_STRAY_SHARE * len(points):
        return points, points[:0]
    return points.compress(~alone, axis=0), points[alone]


def _vertices_and_faces(content: bytes, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The vertices (count, 3), and the indices (count, 3) of the triangles' corners."""
    suffix = path.suffix.lower()
    if suffix == ".pcd":
        return _read_pcd(content), _NO_FACES
    if suffix == ".ply":
        return read_ply(content)
    if suffix == ".dae":
        corners = collada_triangles(content).reshape(-1, 3)
        return corners, np.arange(len(corners)).reshape(-1, 3)
    if suffix == ".off":
        _require_whole_off(content)
    return _read_mesh(content, path)


def _cloud_of(vertices: np.ndarray, faces: np.ndarray) -> Cloud:
    if not len(faces):
        return Cloud(vertices, np.empty((0, 3, 3)))
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError("a face names a vertex that it lacks")
    triangles = vertices[faces]
    if not np.isfinite(triangles).all():
        raise ValueError("a face has a corner that is not a finite number")
    return Cloud(np.delete(vertices, faces.ravel(), axis=0), triangles)


def _read_pcd(content: bytes) -> np.ndarray:
    from pypcd4 import PointCloud

    if re.search(rb"^DATA\s+ascii", content[:4096], re.MULTILINE):  # pypcd4 splits at single spaces only
        content = b"\n".join(b" ".join(line.split()) for line in content.splitlines())
    cloud = PointCloud.from_fileobj(io.BytesIO(content))  # type: ignore[arg-type]
    points = cloud.numpy(("x", "y", "z"))
    if len(points) != cloud.metadata.points:  # A file that was cut short would hide part of an obstacle.
        raise ValueError(
            f"its header promises {cloud.metadata.points:,} points, but it holds {len(points):,}"
        )
    return np.asarray(points, dtype=float).reshape(-1, 3)


def _require_whole_off(content: bytes) -> None:
    """trimesh reads as many faces as there are, whatever the header promises."""
    text = re.sub(rb"#.*", b"", content).partition(b"OFF")[2]
    counts, *rows = filter(None, map(bytes.split, text.splitlines()))
    promised = int(counts[0]) + int(counts[1])
    if len(rows) < promised:
        raise ValueError(f"its header promises {promised:,} rows, but it holds {len(rows):,}")


def _read_mesh(content: bytes, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """All the parts of a mesh file, each in its place."""
    import trimesh

    kind = path.suffix.lower().removeprefix(".")
    neighbours = trimesh.resolvers.FilePathResolver(str(path))  # A glTF file keeps its numbers in another.
    scene: Any = trimesh.load(
        io.BytesIO(content), kind, neighbours, "scene", process=False, skip_materials=True
    )
    vertices, faces = [np.empty((0, 3))], [_NO_FACES]
    count = 0
    for node in scene.graph.nodes_geometry:
        placement, name = scene.graph[node]
        part = scene.geometry[name]
        if len(part.vertices) > 1 and not np.ptp(part.vertices, axis=0).any():
            raise ValueError("a part has no size; is it compressed?")
        vertices.append(trimesh.transform_points(part.vertices, placement))
        faces.append(count + np.reshape(getattr(part, "faces", _NO_FACES), (-1, 3)))
        count += len(part.vertices)
    return np.vstack(vertices), np.vstack(faces)
