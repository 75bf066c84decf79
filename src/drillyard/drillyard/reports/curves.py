"""Learning curves. Runs that differ only by seed are drawn as their mean, with a band."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter

from drillyard.core.means import mean_interval
from drillyard.core.score import SUCCESS_RATE, Score
from drillyard.runs.folder import Run
from drillyard.runs.metrics import WORLD_COLUMN, read_metrics
from drillyard.skills import find_skill

MAX_POINTS = 1000  # of a mean curve
MAX_LABEL = 70  # characters
MARGIN = 0.05  # of the y axis
BAND_OPACITY = 0.15
MARK_HEIGHT = 0.03  # of a move to another world, as a share of the y axis

Columns = dict[str, np.ndarray]  # of one run's metrics


class Curve(NamedTuple):
    """One line of a plot."""

    label: str
    color: str
    runs: Sequence[Columns]
    worlds: Sequence[str] = ()  # a curriculum's and then the run's own, if its task has worlds

    @property
    def has_curriculum(self) -> bool:
        return len(self.worlds) > 1


def read_curve(runs: Sequence[Run], score: Score, label: str, color: str) -> Curve:
    """The curve of runs that differ only by seed."""
    record = runs[0].record
    config = find_skill(record.skill).schema.build(record.settings)
    worlds = [*config.loop.curriculum, config.task.world_name] if hasattr(config.task, "world_name") else []
    columns = [read_metrics(run.path, score) for run in runs]
    return Curve(label, color, columns, [Path(world).stem for world in worlds])


def draw_curves(axes: Axes, curves: Sequence[Curve], x: str, y: str, score: Score) -> list[Line2D]:
    """Plot the column `y` against the column `x`. Returns each curve's line."""
    limits = (score.lowest, score.highest) if y == score.key else (-math.inf, math.inf)
    lines = [_draw_curve(axes, curve, x, y, limits) for curve in curves]
    for curve in curves:
        _mark_moves(axes, curve, x, with_names=len(curves) == 1 and len(curve.runs) == 1)
    axes.set(xlabel=x, xlim=(0, None))
    axes.grid(alpha=0.3)
    if x == "steps":
        axes.xaxis.set_major_formatter(EngFormatter())
    if y == SUCCESS_RATE.key:
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        _fit_to_runs(axes, curves, y)
    return lines


def add_caption(figure: Figure, curves: Sequence[Curve]) -> None:
    """Say what the bands and marks of these curves mean, if they have any."""
    sentences = []
    if any(len(curve.runs) > 1 for curve in curves):
        sentences.append("Lines are means over seeds, with 95% intervals; a dot marks where each seed ended.")
    if any(curve.has_curriculum for curve in curves):
        sentences.append("Dotted lines are in a curriculum's earlier worlds, and triangles mark its moves.")
    if sentences:
        figure.supxlabel("\n".join(sentences), fontsize="medium")


def legend_labels(curves: Sequence[Curve]) -> list[str]:
    return [curve.label[:MAX_LABEL] for curve in curves]


def aligned(runs: Sequence[Columns], x: str, y: str) -> tuple[np.ndarray, np.ndarray]:
    """Common values of `x` [points], and each run's `y` there [runs, points]. Runs with no `y` are left out.

    They begin where every run has begun. A run that ended early, as at its target, keeps its last value.
    """
    measured = []
    for run in runs:
        is_known = np.isfinite(run.get(y, []))  # no return is known until an episode has ended
        if is_known.any():
            measured.append((run[x][is_known], run[y][is_known]))
    if not measured:
        return np.empty(0), np.empty((1, 0))
    if len(measured) == 1:
        xs, ys = measured[0]
        return xs, ys[np.newaxis]
    common = np.unique(np.concatenate([xs for xs, _ in measured]))
    common = common[common >= max(xs[0] for xs, _ in measured)]
    if len(common) > MAX_POINTS:
        common = np.linspace(common[0], common[-1], MAX_POINTS)
    return common, np.array([np.interp(common, xs, ys) for xs, ys in measured])


def _draw_curve(axes: Axes, curve: Curve, x: str, y: str, limits: tuple[float, float]) -> Line2D:
    common, values = aligned(curve.runs, x, y)
    mean = values.mean(axis=0)
    marker = "." if len(values) == 1 else ""  # the points of a mean are interpolated
    style: dict[str, Any] = {"color": curve.color, "marker": marker, "markersize": 3}
    arrival = _arrival(curve, x)
    axes.plot(common[common <= arrival], mean[common <= arrival], linestyle=":", **style)
    (line,) = axes.plot(common[common >= arrival], mean[common >= arrival], **style)
    if len(values) > 1:
        ends = np.array([(run[x][-1], run[y][-1]) for run in curve.runs if y in run])
        axes.plot(*ends.T, ".", color=curve.color, markersize=5, alpha=0.6)
        low, high = mean_interval(values, *limits)
        axes.fill_between(common, low, high, color=curve.color, alpha=BAND_OPACITY, linewidth=0)
    return line


def _arrival(curve: Curve, x: str) -> float:
    """From where on every run is in its last world."""
    arrivals = [-math.inf]
    for run in curve.runs:
        if WORLD_COLUMN in run:
            arrivals.append(run[x][run[WORLD_COLUMN] == len(curve.worlds)].min(initial=math.inf))
    return max(arrivals)


def _mark_moves(axes: Axes, curve: Curve, x: str, with_names: bool) -> None:
    """A triangle where a run enters a later world of its curriculum."""
    style: dict[str, Any] = {"color": curve.color, "transform": axes.get_xaxis_transform()}
    for run in curve.runs:
        first_rows = np.flatnonzero(np.diff(run.get(WORLD_COLUMN, [])) > 0) + 1
        moves = zip(first_rows, curve.worlds[1:], strict=False)  # a run may have ended before its last
        # Of worlds that were entered without a step between them, only the last is marked.
        by_step = {run["steps"][row]: (run[x][row], world) for row, world in moves}
        for place, world in by_step.values():
            axes.plot(place, MARK_HEIGHT, "^", markersize=5, **style)
            if with_names:
                axes.text(place, 2 * MARK_HEIGHT, f" {world}", rotation=90, ha="center", va="bottom", **style)


def _fit_to_runs(axes: Axes, curves: Sequence[Curve], y: str) -> None:
    """The band of a few seeds can be so wide that an axis which held it would flatten every curve."""
    values = np.concatenate([[], *(run.get(y, []) for curve in curves for run in curve.runs)])
    values = values[np.isfinite(values)]
    if len(values) and values.min() < values.max():
        margin = MARGIN * np.ptp(values)
        axes.set_ylim(values.min() - margin, values.max() + margin)
