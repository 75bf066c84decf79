"""Reads point clouds, and filters them before they are thinned into `Obstacles`."""

import io
import re
from pathlib import Path

import numpy as np
from scipy import ndimage

from drillyard.dmp.tables import MAX_MEGABYTES, read_table
from drillyard.errors import InputError
from drillyard.files import read_bytes

MAX_POINTS = 10_000_000
# A stray is alone in its cell and the 26 around it. Cells are this share of the region's side.
STRAY_CELL = 1 / 64
# With more strays than this, the cloud is sparse rather than noisy, and all its points count.
MAX_STRAY_SHARE = 0.05


def read_cloud(path: Path) -> np.ndarray:
    """The points (count, 2 or 3) in a PCD, PLY or CSV file, in metres. Some may be NaN."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".txt", ".xyz"):
        columns, _ = read_table(path, ("x", "y"), ("z",), bare_widths=(2, 3))
        points = np.column_stack([columns[axis] for axis in "xyz" if axis in columns])
    elif suffix in (".pcd", ".ply"):
        file = io.BytesIO(read_bytes(path, MAX_MEGABYTES))
        try:
            points = _read_pcd(file) if suffix == ".pcd" else _read_ply(file)
        except Exception as error:  # Neither library has an error type for a damaged file.
            reason = " ".join(str(error).split())[:200]
            raise InputError(
                f"{path} is not a whole {suffix[1:].upper()} file with x, y and z: {reason}"
            ) from None
    else:
        raise InputError(f"{path}: a cloud must be a .pcd, .ply or .csv file")
    if not np.isfinite(points).all(axis=1).any():
        raise InputError(f"{path} holds no valid point")
    return points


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


def _read_pcd(file: io.BytesIO) -> np.ndarray:
    from pypcd4 import PointCloud

    data = file.getvalue()
    if re.search(rb"^DATA\s+ascii", data[:4096], re.MULTILINE):  # pypcd4 splits at single spaces only
        file = io.BytesIO(b"\n".join(b" ".join(line.split()) for line in data.splitlines()))
    cloud = PointCloud.from_fileobj(file)  # type: ignore[arg-type]
    return _whole(cloud.numpy(("x", "y", "z")), cloud.metadata.points)


def _read_ply(file: io.BytesIO) -> np.ndarray:
    from trimesh.exchange.ply import load_ply

    content = load_ply(file, fix_texture=False, skip_materials=True)
    return _whole(content["vertices"], content["metadata"]["_ply_raw"]["vertex"]["length"])


def _whole(points: np.ndarray, promised: int) -> np.ndarray:
    """A file that was cut short would hide part of an obstacle."""
    if len(points) != promised:
        raise ValueError(f"its header promises {promised:,} points, but it holds {len(points):,}")
    return np.asarray(points, dtype=float).reshape(-1, 3)
