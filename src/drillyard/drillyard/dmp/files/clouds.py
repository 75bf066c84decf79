"""Reads the points and faces in obstacles' files."""

import io
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from drillyard.arm.description.meshes import collada_triangles
from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes
from drillyard.dmp.files.ply import read_ply
from drillyard.tables.files import MAX_MEGABYTES, TableLayout, read_table

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xyz")
MESH_SUFFIXES = (".stl", ".obj", ".off", ".dae", ".glb", ".gltf")
TABLE_LAYOUT = TableLayout(required=("x", "y"), optional=("z",), bare=(("x", "y"), ("x", "y", "z")))
MAX_REASON_CHARACTERS = 200
PCD_HEADER_BYTES = 4096
_NO_FACES = np.empty((0, 3), int)
_NO_TRIANGLES = np.empty((0, 3, 3))


class Cloud(NamedTuple):
    """What a file holds, in metres."""

    points: np.ndarray  # (count, 2 or 3): those that belong to no face; some may be NaN
    triangles: np.ndarray  # (count, 3 corners, 3)


def read_cloud(path: Path) -> Cloud:
    """The points in a PCD, PLY or CSV file, and the faces in a PLY file or another mesh."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        columns = read_table(path, TABLE_LAYOUT).columns
        points = np.column_stack([columns[axis] for axis in TABLE_LAYOUT.names if axis in columns])
        cloud = Cloud(points, _NO_TRIANGLES)
    elif suffix in (".pcd", ".ply", *MESH_SUFFIXES):
        content = read_bytes(path, MAX_MEGABYTES)
        try:
            vertices, faces = _vertices_and_faces(content, path)
            cloud = _cloud_of(vertices, faces)
        except Exception as error:  # The libraries have no error type for a damaged file.
            kind = suffix.removeprefix(".").upper()
            reason = " ".join(str(error).split())[:MAX_REASON_CHARACTERS]
            raise InputError(f"{path} is not a whole {kind} file with x, y and z: {reason}") from None
    else:
        raise InputError(
            f"{path}: a cloud must be a .pcd, .ply or .csv file, or a mesh ({', '.join(MESH_SUFFIXES)})"
        )
    if not len(cloud.triangles) and not np.isfinite(cloud.points).all(axis=1).any():
        raise InputError(f"{path} holds no valid point or face")
    return cloud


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
        return Cloud(vertices, _NO_TRIANGLES)
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError("a face names a vertex that it lacks")
    triangles = vertices[faces]
    if not np.isfinite(triangles).all():
        raise ValueError("a face has a corner that is not a finite number")
    lone_points = np.delete(vertices, faces.ravel(), axis=0)
    return Cloud(lone_points, triangles)


def _read_pcd(content: bytes) -> np.ndarray:
    """The points (count, 3) in a file of the Point Cloud Library."""
    from pypcd4 import PointCloud

    is_text = re.search(rb"^DATA\s+ascii", content[:PCD_HEADER_BYTES], re.MULTILINE)
    if is_text:  # pypcd4 splits at single spaces only.
        content = b"\n".join(b" ".join(line.split()) for line in content.splitlines())
    cloud = PointCloud.from_fileobj(io.BytesIO(content))  # type: ignore[arg-type]
    points = cloud.numpy(("x", "y", "z"))
    promised = cloud.metadata.points
    if len(points) != promised:  # A file that was cut short would hide part of an obstacle.
        raise ValueError(f"its header promises {promised:,} points, but it holds {len(points):,}")
    return np.asarray(points, dtype=float).reshape(-1, 3)


def _require_whole_off(content: bytes) -> None:
    """trimesh reads as many faces as there are, whatever the header promises."""
    without_comments = re.sub(rb"#.*", b"", content)
    _, _, body = without_comments.partition(b"OFF")
    counts, *rows = [line for line in body.splitlines() if line.strip()]
    vertex_count, face_count, *_ = counts.split()
    promised = int(vertex_count) + int(face_count)
    if len(rows) < promised:
        raise ValueError(f"its header promises {promised:,} rows, but it holds {len(rows):,}")


def _read_mesh(content: bytes, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The vertices and faces of all the parts of a mesh file, each in its place."""
    import trimesh

    scene: Any = trimesh.load(
        io.BytesIO(content),
        file_type=path.suffix.lower().removeprefix("."),
        resolver=trimesh.resolvers.FilePathResolver(str(path)),  # A glTF file keeps its numbers in another.
        force="scene",
        process=False,
        skip_materials=True,
    )
    vertices = [np.empty((0, 3))]
    faces = [_NO_FACES]
    earlier_vertices = 0
    for node in scene.graph.nodes_geometry:
        placement, name = scene.graph[node]
        part = scene.geometry[name]
        if len(part.vertices) > 1 and not np.ptp(part.vertices, axis=0).any():
            raise ValueError("a part has no size; is it compressed?")
        part_faces = np.reshape(getattr(part, "faces", _NO_FACES), (-1, 3))
        vertices.append(trimesh.transform_points(part.vertices, placement))
        faces.append(earlier_vertices + part_faces)
        earlier_vertices += len(part.vertices)
    return np.vstack(vertices), np.vstack(faces)
