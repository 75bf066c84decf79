"""A sweep's learning curves: a row of panels for each task."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drillyard.core.pictures import FIGURE_STYLE, save_figure
from drillyard.reports.curves import Curve, add_caption, draw_curves, legend_labels, read_curve
from drillyard.sweep.results import Result, TaskResults, value_text

MAX_CURVES = 10  # in a panel; Matplotlib has as many colours
MAX_TASKS = 50
X_COLUMNS = ("steps", "seconds")
# Inches.
WIDTH = 11.0
ROW_HEIGHT = 3.6


def write_plot(tasks: Sequence[TaskResults], path: Path) -> None:
    """Each task's validation score, against steps and against seconds."""
    drawn = tasks[:MAX_TASKS]
    curves = [_curves(task, colors) for task, colors in zip(drawn, _colors(drawn), strict=True)]
    with matplotlib.rc_context(FIGURE_STYLE):  # type: ignore[arg-type]
        figure = Figure((WIDTH, ROW_HEIGHT * len(drawn)), layout="constrained")
        if len(tasks) > MAX_TASKS:
            figure.suptitle(f"The first {MAX_TASKS} of {len(tasks)} tasks")
        rows = figure.subplots(len(drawn), len(X_COLUMNS), sharey="row", squeeze=False)
        for panels, task, own in zip(rows, drawn, curves, strict=True):
            _draw_task(panels, task, own)
        add_caption(figure, [curve for own in curves for curve in own])
        save_figure(figure, path)


def _curves(task: TaskResults, colors: Sequence[str]) -> list[Curve]:
    return [
        read_curve(result.runs, task.score, _label(result), color)
        for result, color in zip(task.results[:MAX_CURVES], colors, strict=True)
    ]


def _draw_task(panels: Sequence[Axes], task: TaskResults, curves: Sequence[Curve]) -> None:
    for axes, x in zip(panels, X_COLUMNS, strict=True):
        lines = draw_curves(axes, curves, x, task.score.key, task.score)
    panels[0].set_ylabel(f"validation {task.score.label}")
    panels[0].set_title(_title(task, curves), loc="left", fontweight="bold")
    panels[-1].legend(lines, legend_labels(curves), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _title(task: TaskResults, curves: Sequence[Curve]) -> str:
    """The task, with its world if all the curves end in the same one."""
    title = task.task
    worlds = {curve.worlds[-1] for curve in curves if curve.worlds}
    if len(worlds) == 1:
        title += f", world {worlds.pop()}"
    if len(task.results) > MAX_CURVES:
        title += f": the best {MAX_CURVES} of {len(task.results)} variants"
    return title


def _label(result: Result) -> str:
    parts = [
        value if key == "name" else f"{key}={value_text(value)}"
        for key, value in result.variant.description.items()
    ]
    return ", ".join(parts) or "all"


def _colors(tasks: Sequence[TaskResults]) -> list[list[str]]:
    """Each task's curves' colours. A label has the same one in every task, if there are enough for that."""
    labels = [list(map(_label, task.results[:MAX_CURVES])) for task in tasks]
    distinct = sorted({label for own in labels for label in own})
    if len(distinct) > MAX_CURVES:
        return [[f"C{index}" for index in range(len(own))] for own in labels]
    return [[f"C{distinct.index(label)}" for label in own] for own in labels]
