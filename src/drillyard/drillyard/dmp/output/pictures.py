"""Pictures of a plan: its paths, the arm, and how the cost and λ changed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from drillyard.arm import Arm, Obstacles
from drillyard.arm.geometry.capsules import END_POINT, RADIUS, START_POINT
from drillyard.core.files import atomic_write
from drillyard.dmp.planning.results import Plan, SearchUpdate
from drillyard.dmp.primitive.trajectory import thinned
from drillyard.dmp.problem import PlanningProblem

OBSTACLE_COLOUR = "tab:red"
MESH_COLOUR = "#ed9e9e"  # The same, as faint but opaque, since faces overlap.
MAX_DRAWN_POINTS = 4000
MAX_CONSIDERED_POINTS = 40_000  # Before those out of view are dropped.
MAX_DRAWN_FACES = 20_000
MAX_DRAWN_SAMPLES = 2000
ARM_MOMENTS = 5
CORNERS_PER_CAP = 9
# The space round what moves, as a share of the motion's size or of the arm's reach.
PATH_MARGIN = 0.25
ARM_MARGIN = 0.05

AXIS_NAMES = "xyz"
# The axes that each view shows: across, then up.
VIEWS = {"from above": [0, 1], "from the side": [0, 2], "from the front": [1, 2]}


def paths_figure(plan: Plan) -> Figure:
    """The demonstration and the plan among the obstacles."""
    views = ["from above"] if plan.problem.dimensions == 2 else list(VIEWS)
    figure = Figure(figsize=(3 + 3.5 * len(views), 4.8))
    panels = figure.subplots(1, len(views), squeeze=False)[0]
    for axes, view in zip(panels, views, strict=True):
        draw_paths(axes, plan, view)
    figure.subplots_adjust(left=0.2 / (1 + len(views)), bottom=0.2, right=0.98, top=0.93, wspace=0.28)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="lower center", ncols=5, frameon=False)
    return figure


def draw_paths(axes: Axes, plan: Plan, view: str = "from above") -> None:
    """One view of the demonstration, the plan, its ends and via points, and the obstacles."""
    shown = VIEWS[view]
    path = plan.path.positions[:, shown]
    reference = plan.reference.positions[:, shown]
    via_points = plan.problem.via_positions[:, shown]
    axes.plot(*thinned(reference, MAX_DRAWN_SAMPLES).T, "--", color="gray", label="demonstration")
    axes.plot(*thinned(path, MAX_DRAWN_SAMPLES).T, color="tab:blue", linewidth=2, label="plan")
    axes.plot(*path[0], "o", color="black", label="start")
    axes.plot(*path[-1], "*", color="tab:green", markersize=13, label="goal")
    if len(via_points):
        axes.plot(*via_points.T, "D", color="tab:orange", label="via point")
    _draw_scene(axes, plan.problem, view, margin=PATH_MARGIN * plan.problem.size)


def arm_figure(plan: Plan, arm: Arm) -> Figure:
    """The arm at a few moments, and each joint's angle and shares of its speed and acceleration limits."""
    assert plan.joints is not None and plan.velocities is not None and plan.accelerations is not None
    figure = Figure(figsize=(13, 8))
    grid = figure.add_gridspec(2, 6, height_ratios=[3, 2], left=0.06, right=0.88, top=0.95, bottom=0.07)
    grid.update(wspace=0.75, hspace=0.25)
    columns = (slice(0, 2), slice(2, 4), slice(4, 6))

    capsules_at_moments = arm.placed_capsules(_spread_postures(plan.joints))
    colours = colormaps["Blues"](np.linspace(0.25, 0.9, ARM_MOMENTS))
    path = thinned(plan.path.positions, MAX_DRAWN_SAMPLES)
    for column, (view, shown) in zip(columns, VIEWS.items(), strict=True):
        axes = figure.add_subplot(grid[0, column])
        for capsules, colour in zip(capsules_at_moments, colours, strict=True):
            axes.add_collection(PolyCollection(list(_outlines(capsules, shown)), color=colour, linewidth=0))
        axes.plot(*path[:, shown].T, color="black")
        _draw_scene(axes, plan.problem, view, margin=ARM_MARGIN * arm.reach)

    angles, speeds, accelerations = (figure.add_subplot(grid[1, column]) for column in columns)
    times = thinned(plan.path.times, MAX_DRAWN_SAMPLES)
    lines = angles.plot(times, thinned(plan.joints, MAX_DRAWN_SAMPLES))
    angles.set(xlabel="time (s)", ylabel="joint position (rad)")
    for axes, name, values, limits in (
        (speeds, "speed", plan.velocities, arm.max_speed),
        (accelerations, "acceleration", plan.accelerations, arm.acceleration_limits),
    ):
        axes.plot(times, 100 * np.abs(thinned(values, MAX_DRAWN_SAMPLES)) / limits)
        axes.set(xlabel="time (s)", ylabel=f"{name} (% of the limit)", ylim=(0, 100))
    names = [name.replace("$", r"\$") for name in arm.joint_names]  # Or Matplotlib reads them as maths.
    accelerations.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def learning_figure(history: Sequence[SearchUpdate]) -> Figure:
    """The cost and λ of the best rollout after each update."""
    figure = Figure(figsize=(10, 4))
    cost_axes, strength_axes = figure.subplots(1, 2)
    draw_learning(cost_axes, strength_axes, history)
    figure.subplots_adjust(left=0.1, bottom=0.13, right=0.98, top=0.95, wspace=0.28)
    return figure


def draw_learning(cost_axes: Axes, strength_axes: Axes, history: Sequence[SearchUpdate]) -> None:
    """A line for each attempt."""
    for attempt in sorted({update.attempt for update in history}):
        updates = [update for update in history if update.attempt == attempt]
        numbers = [update.number for update in updates]
        cost_axes.plot(numbers, [update.cost for update in updates], ".-")
        strength_axes.plot(numbers, [update.strength for update in updates], ".-")
    if all(update.cost > 0 for update in history):
        cost_axes.set_yscale("log")
    for axes, label in ((cost_axes, "cost"), (strength_axes, "steering strength λ")):
        axes.set(xlabel="update", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def save(figure: Figure, path: Path) -> None:
    """Replace `path` atomically with a PNG picture."""
    with atomic_write(path) as file:
        figure.savefig(file, format="png", pil_kwargs={"compress_level": 1})


def _draw_scene(axes: Axes, problem: PlanningProblem, view: str, margin: float) -> None:
    """Add the obstacles. The view stays on what moves, since a wall or a room's scan would dwarf it."""
    shown = VIEWS[view]
    across, up = (AXIS_NAMES[axis] for axis in shown)
    obstacles = problem.obstacles
    window = axes.dataLim.padded(margin)
    axes.update_datalim(window.get_points())

    solids = PatchCollection(_solid_patches(obstacles, shown), color=OBSTACLE_COLOUR, alpha=0.45, linewidth=0)
    axes.add_collection(solids, autolim=False)
    for mesh in obstacles.meshes:
        faces = thinned(mesh.triangles, MAX_DRAWN_FACES)[..., shown]
        shadow = PolyCollection(list(faces), color=MESH_COLOUR, linewidth=0.5, zorder=0)
        axes.add_collection(shadow, autolim=False)
    points = thinned(obstacles.points, MAX_CONSIDERED_POINTS)[:, shown]
    is_in_view = ((window.min < points) & (points < window.max)).all(axis=1)
    axes.plot(*thinned(points[is_in_view], MAX_DRAWN_POINTS).T, ".", color=OBSTACLE_COLOUR, markersize=2)
    if problem.arm and problem.table is not None and up == "z" and window.ymin < problem.table:
        axes.axhline(problem.table, color="saddlebrown")

    axes.set(xlabel=f"{across} (m)", ylabel=f"{up} (m)")
    axes.set_title(view if problem.dimensions == 3 else "", y=1)
    axes.set_aspect("equal", adjustable="datalim")
    axes.locator_params(nbins=5)
    axes.autoscale_view()


def _solid_patches(obstacles: Obstacles, shown: list[int]) -> list[Patch]:
    """The shadows of the spheres and the boxes on the axes `shown`."""
    patches: list[Patch] = []
    for *centre, radius in obstacles.spheres:
        x, y = np.take(centre, shown)
        patches.append(Circle((x, y), radius))
    for centre, sides in obstacles.boxes.reshape(-1, 2, 3):
        left, bottom = centre[shown] - sides[shown] / 2
        width, height = sides[shown]
        patches.append(Rectangle((left, bottom), width, height))
    return patches


def _spread_postures(joints: np.ndarray) -> np.ndarray:
    """A few of `joints` (samples, n), evenly spread over the joints' travel rather than over time."""
    steps = np.abs(np.diff(joints, axis=0, prepend=joints[:1])).sum(axis=1)
    travelled = np.cumsum(steps)
    return joints[np.searchsorted(travelled, np.linspace(0, travelled[-1], ARM_MOMENTS))]


def _outlines(capsules: np.ndarray, shown: list[int]) -> np.ndarray:
    """Polygons (count, corners, 2) round the shadows of `capsules` (count, 7) on the axes `shown`."""
    radii = capsules[:, RADIUS, None]
    # As complex numbers, points in the plane are turned by multiplying.
    starts = capsules[:, START_POINT][:, shown] @ [[1], [1j]]
    ends = capsules[:, END_POINT][:, shown] @ [[1], [1j]]
    half_turn = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, CORNERS_PER_CAP))
    caps = radii * np.exp(1j * np.angle(ends - starts)) * half_turn
    corners = np.hstack([ends + caps, starts - caps])
    return np.stack([corners.real, corners.imag], axis=-1)
