"""Gathers a scene's solids, clouds and meshes into obstacles, leaving out what nothing can reach."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from drillyard.arm import Arm, Obstacles
from drillyard.arm.surfaces import Mesh
from drillyard.core.errors import InputError
from drillyard.dmp.files.clouds import Cloud
from drillyard.dmp.planning.coordinates import placed, require_metres
from drillyard.dmp.primitive.trajectory import thinned
from drillyard.dmp.scene import MAX_LENGTH, PlanningScene

MAX_POINTS = 10_000_000
# A scan may take in a whole room, so only beyond this many times the arm's reach is its unit in doubt.
MAX_SCAN_REACHES = 15
UNIT_CHECK_POINTS = 1000
# A stray is alone in its cell and the 26 around it. The workspace has this many cells along each side.
CELLS = 64
NEIGHBOURHOOD = 3  # Cells along each side.
# With more strays than this, the cloud is sparse rather than noisy, and all its points count.
MAX_STRAY_SHARE = 0.05


class WorkspaceCube(NamedTuple):
    """Nothing outside it can come within the clearance of what moves."""

    centre: np.ndarray  # (3,)
    half_side: float  # m


class FilteredCloud(NamedTuple):
    surfaces: np.ndarray  # (count, 3): the points that have neighbours
    strays: np.ndarray  # (count, 3)


def gather_points(
    files: Mapping[str, Cloud], points: ArrayLike | None, dimensions: int, arm: Arm | None
) -> np.ndarray:
    """The files' lone points and `points`, as one cloud (count, 3)."""
    clouds = [placed(file.points, dimensions, f"each point of {name}") for name, file in files.items()]
    if points is not None and np.size(points):
        clouds.append(placed(np.atleast_2d(points), dimensions, "each point"))
    if sum(len(cloud) for cloud in clouds) > MAX_POINTS:
        raise InputError(f"the clouds hold more than the limit of {MAX_POINTS:,} points")
    # One cloud is not copied, since it may be large.
    joined = clouds[0] if len(clouds) == 1 else np.vstack([np.empty((0, 3)), *clouds])
    if arm:
        some = thinned(joined, UNIT_CHECK_POINTS)
        require_metres(some, arm, "the cloud's points", MAX_SCAN_REACHES)
    return joined


def filter_cloud(points: np.ndarray, workspace: WorkspaceCube) -> FilteredCloud:
    """The finite `points` (count, 3) in the workspace: those on surfaces, and the strays."""
    cell_numbers = np.zeros(len(points))
    is_inside = np.ones(len(points), bool)
    cells_per_metre = CELLS / (2 * workspace.half_side)
    # NaN and infinity fail the comparisons, as they should.
    with np.errstate(invalid="ignore", over="ignore"):
        for coordinates, middle in zip(points.T, workspace.centre, strict=True):
            cell = np.floor((coordinates - (middle - workspace.half_side)) * cells_per_metre)
            is_inside &= (cell >= 0) & (cell < CELLS)
            cell_numbers = cell_numbers * CELLS + cell
    if not is_inside.all():
        points = points.compress(is_inside, axis=0)
        cell_numbers = cell_numbers[is_inside]
    indices = cell_numbers.astype(int)

    counts = np.bincount(indices, minlength=CELLS**3).astype(np.float32).reshape(CELLS, CELLS, CELLS)
    mean_counts = ndimage.uniform_filter(counts, NEIGHBOURHOOD, mode="constant")
    holds_one_point = mean_counts < 1.5 / NEIGHBOURHOOD**3  # Between one and two, whatever the rounding.
    is_alone = holds_one_point.ravel()[indices]
    if not 0 < is_alone.sum() <= MAX_STRAY_SHARE * len(points):
        return FilteredCloud(surfaces=points, strays=points[:0])
    return FilteredCloud(surfaces=points.compress(~is_alone, axis=0), strays=points[is_alone])


def cover_meshes(
    files: Mapping[str, Cloud], grain: float, workspace: WorkspaceCube, arm: Arm | None
) -> list[Mesh]:
    """The files' faces within the workspace, covered with balls of radius `grain`, in metres."""
    # An arm keeps to the ball inside the cube, but a bare point can get into its corners.
    radius = workspace.half_side if arm else workspace.half_side * np.sqrt(3)
    meshes = []
    for name, file in files.items():
        if not len(file.triangles):
            continue
        mesh = Mesh.covered(file.triangles, grain, workspace.centre, radius)
        if arm and not len(mesh.balls) and not mesh.encloses(workspace.centre):
            require_metres(file.triangles[:, 0], arm, f"the corners of {name}", MAX_SCAN_REACHES)
        meshes.append(mesh)
    return meshes


def obstacles_of(
    scene: PlanningScene, dimensions: int, points: np.ndarray, meshes: list[Mesh], grain: float
) -> Obstacles:
    """The scene's spheres and boxes, with `meshes`, and `points` (count, 3) thinned to `grain` metres."""
    spheres = []
    boxes = []
    for obstacle in scene.obstacles:
        if obstacle.sphere:
            centre = placed(obstacle.sphere.center, dimensions, "a sphere's center")
            spheres.append([*centre, obstacle.sphere.radius])
        if obstacle.box:
            centre = placed(obstacle.box.center, dimensions, "a box's center")
            sides = list(obstacle.box.size)
            if len(sides) == 2:
                sides.append(MAX_LENGTH)  # A rectangle is a box that cannot be passed over.
            boxes.append([*centre, *sides])
    return Obstacles(spheres, boxes, points, grain, meshes)
