"""Learning curves. Runs that differ only by seed are drawn as their mean, with a band."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter

from drillyard.core.means import mean_interval
from drillyard.core.score import SUCCESS_RATE, Score

MAX_POINTS = 1000  # of a mean curve
MAX_LABEL = 70  # characters
MARGIN = 0.05  # of the y axis
BAND_OPACITY = 0.15
BAND_MEANING = "means over seeds, with 95% intervals"

Columns = dict[str, np.ndarray]  # of one run's metrics


class Curve(NamedTuple):
    """One line of a plot."""

    label: str
    color: str
    runs: Sequence[Columns]


def draw_curves(axes: Axes, curves: Sequence[Curve], x: str, y: str, score: Score) -> list[Line2D]:
    """Plot the column `y` against the column `x`. Returns each curve's line."""
    limits = (score.lowest, score.highest) if y == score.key else (-math.inf, math.inf)
    lines = [_draw_curve(axes, curve, x, y, limits) for curve in curves]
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
    common = np.unique(np.concatenate([xs for xs, _ in measured]))
    common = common[common >= max(xs[0] for xs, _ in measured)]
    if len(measured) > 1 and len(common) > MAX_POINTS:
        common = np.linspace(common[0], common[-1], MAX_POINTS)
    return common, np.array([np.interp(common, xs, ys) for xs, ys in measured])


def _draw_curve(axes: Axes, curve: Curve, x: str, y: str, limits: tuple[float, float]) -> Line2D:
    common, values = aligned(curve.runs, x, y)
    (line,) = axes.plot(common, values.mean(axis=0), ".-", color=curve.color, markersize=3)
    if len(values) > 1:
        line.set(markevery=[-1], markersize=7)  # the other points are not validations of every seed
        low, high = mean_interval(values, *limits)
        axes.fill_between(common, low, high, color=curve.color, alpha=BAND_OPACITY, linewidth=0)
    return line


def _fit_to_runs(axes: Axes, curves: Sequence[Curve], y: str) -> None:
    """The band of a few seeds can be so wide that an axis which held it would flatten every curve."""
    values = np.concatenate([[], *(run.get(y, []) for curve in curves for run in curve.runs)])
    values = values[np.isfinite(values)]
    if len(values) and values.min() < values.max():
        margin = MARGIN * np.ptp(values)
        axes.set_ylim(values.min() - margin, values.max() + margin)
