"""Pictures of a plan: its paths, the arm, and how the cost and λ changed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from matplotlib.ticker import MaxNLocator

from drillyard.arm import Arm
from drillyard.core.files import atomic_write
from drillyard.dmp.planner import Plan, Update
from drillyard.dmp.task import Task

OBSTACLE_COLOUR = "tab:red"
MESH_COLOUR = "#ed9e9e"  # The same, as faint but opaque, since faces overlap.
MAX_DRAWN_POINTS = 4000
MAX_DRAWN_FACES = 20_000
MAX_DRAWN_SAMPLES = 2000
ARM_MOMENTS = 5
# The axes that each view shows.
VIEWS = {"from above": [0, 1], "from the side": [0, 2], "from the front": [1, 2]}


def paths_figure(plan: Plan) -> Figure:
    """The demonstration and the plan among the obstacles."""
    views = list(VIEWS)[: 1 if plan.task.dimensions == 2 else 3]
    figure = Figure((3 + 3.5 * len(views), 4.8))
    panels = figure.subplots(1, len(views), squeeze=False)[0]
    for axes, view in zip(panels, views, strict=True):
        draw_paths(axes, plan, view)
    figure.subplots_adjust(0.2 / (1 + len(views)), 0.2, 0.98, 0.93, wspace=0.28)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="lower center", ncols=5, frameon=False)
    return figure


def draw_paths(axes: Axes, plan: Plan, view: str = "from above") -> None:
    """One view of the demonstration, the plan, its ends and via points, and the obstacles."""
    shown, every = VIEWS[view], _stride(len(plan.path.times), MAX_DRAWN_SAMPLES)
    path = plan.path.positions[:, shown]
    axes.plot(*plan.reference.positions[::every, shown].T, "--", color="gray", label="demonstration")
    axes.plot(*path[::every].T, color="tab:blue", linewidth=2, label="plan")
    axes.plot(*path[0], "o", color="black", label="start")
    axes.plot(*path[-1], "*", color="tab:green", markersize=13, label="goal")
    if len(plan.task.via_positions):
        axes.plot(*plan.task.via_positions[:, shown].T, "D", color="tab:orange", label="via point")
    _draw_scene(axes, plan.task, view, margin=0.25 * plan.task.size)


def arm_figure(plan: Plan, arm: Arm, joints: np.ndarray) -> Figure:
    """The arm at a few moments, and each joint's angle and shares of its speed and acceleration limits."""
    figure = Figure((13, 8))
    grid = figure.add_gridspec(2, 6, height_ratios=[3, 2], left=0.06, right=0.88, top=0.95, bottom=0.07)
    grid.update(wspace=0.75, hspace=0.25)
    travelled = np.cumsum(np.abs(np.diff(joints, axis=0, prepend=joints[:1])).sum(axis=1))
    moments = np.searchsorted(travelled, np.linspace(0, travelled[-1], ARM_MOMENTS))
    colours = colormaps["Blues"](np.linspace(0.25, 0.9, ARM_MOMENTS))
    every = _stride(len(joints), MAX_DRAWN_SAMPLES)
    for column, (view, shown) in enumerate(VIEWS.items()):
        axes = figure.add_subplot(grid[0, 2 * column : 2 * column + 2])
        for capsules, colour in zip(arm.placed_capsules(joints[moments]), colours, strict=True):
            axes.add_collection(PolyCollection(list(_outlines(capsules, shown)), color=colour, linewidth=0))
        axes.plot(*plan.path.positions[::every, shown].T, color="black")
        _draw_scene(axes, plan.task, view, margin=0.05 * arm.reach)
    angles, speeds, accelerations = (figure.add_subplot(grid[1, first : first + 2]) for first in (0, 2, 4))
    times = plan.path.times[::every]
    lines = angles.plot(times, joints[::every])
    angles.set(xlabel="time (s)", ylabel="joint position (rad)")
    for axes, name, values, limits in (
        (speeds, "speed", plan.velocities, arm.max_speed),
        (accelerations, "acceleration", plan.accelerations, arm.acceleration_limits),
    ):
        assert values is not None
        axes.plot(times, 100 * np.abs(values[::every]) / limits)
        axes.set(xlabel="time (s)", ylabel=f"{name} (% of the limit)", ylim=(0, 100))
    names = [name.replace("$", r"\$") for name in arm.joint_names]
    accelerations.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def learning_figure(history: Sequence[Update]) -> Figure:
    """The cost and λ of the best rollout after each update."""
    figure = Figure((10, 4))
    cost, strength = figure.subplots(1, 2)
    draw_learning(cost, strength, history)
    figure.subplots_adjust(0.1, 0.13, 0.98, 0.95, wspace=0.28)
    return figure


def draw_learning(cost: Axes, strength: Axes, history: Sequence[Update]) -> None:
    """A line for each attempt."""
    for attempt in sorted({update.attempt for update in history}):
        updates = [update for update in history if update.attempt == attempt]
        numbers = [update.number for update in updates]
        cost.plot(numbers, [update.cost for update in updates], ".-")
        strength.plot(numbers, [update.strength for update in updates], ".-")
    if all(update.cost > 0 for update in history):
        cost.set_yscale("log")
    for axes, label in ((cost, "cost"), (strength, "steering strength λ")):
        axes.set(xlabel="update", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def save(figure: Figure, path: Path) -> None:
    """Replace `path` atomically with a PNG picture."""
    with atomic_write(path) as file:
        figure.savefig(file, format="png", pil_kwargs={"compress_level": 1})


def _draw_scene(axes: Axes, task: Task, view: str, margin: float) -> None:
    """Add the obstacles. The view stays on what moves, since a wall or a room's scan would dwarf it."""
    shown, obstacles = VIEWS[view], task.obstacles
    corners = axes.dataLim.padded(margin).get_points()
    axes.update_datalim(corners)
    solids = [Circle(sphere[shown], sphere[3]) for sphere in obstacles.spheres] + [
        Rectangle(box[shown] - box[3:][shown] / 2, *box[3:][shown]) for box in obstacles.boxes
    ]
    patches = PatchCollection(solids, color=OBSTACLE_COLOUR, alpha=0.45, linewidth=0)
    axes.add_collection(patches, autolim=False)
    for mesh in obstacles.meshes:
        faces = mesh.triangles[:: _stride(len(mesh.triangles), MAX_DRAWN_FACES)][..., shown]
        axes.add_collection(
            PolyCollection(list(faces), color=MESH_COLOUR, linewidth=0.5, zorder=0), autolim=False
        )
    points = obstacles.points[:: _stride(len(obstacles.points), 10 * MAX_DRAWN_POINTS), shown]
    points = points[((corners[0] < points) & (points < corners[1])).all(axis=1)]
    axes.plot(*points[:: _stride(len(points), MAX_DRAWN_POINTS)].T, ".", color=OBSTACLE_COLOUR, markersize=2)
    if task.arm and task.table is not None and shown[1] == 2 and corners[0, 1] < task.table:
        axes.axhline(task.table, color="saddlebrown")
    axes.set(xlabel=f"{'xyz'[shown[0]]} (m)", ylabel=f"{'xyz'[shown[1]]} (m)")
    axes.set_title(view if task.dimensions == 3 else "", y=1)
    axes.set_aspect("equal", adjustable="datalim")
    axes.locator_params(nbins=5)
    axes.autoscale_view()


def _outlines(capsules: np.ndarray, shown: list[int]) -> np.ndarray:
    """Polygons (count, corners, 2) round the shadows of `capsules`."""
    starts, ends = (capsules[:, first : first + 3][:, shown] @ [1, 1j] for first in (0, 3))
    half_turn = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 9))
    arcs = (capsules[:, 6] * np.exp(1j * np.angle(ends - starts)))[:, None] * half_turn
    corners = np.hstack([ends[:, None] + arcs, starts[:, None] - arcs])
    return np.stack([corners.real, corners.imag], axis=-1)


def _stride(count: int, most: int) -> int:
    return count // most + 1
