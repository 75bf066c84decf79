"""A sweep's learning curves: a row of panels for each task."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drillyard.core.pictures import FIGURE_STYLE
from drillyard.reports.curves import BAND_MEANING, Curve, draw_curves, legend_labels
from drillyard.reports.plots import save_plot
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics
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
    title = f"Validation scores: {BAND_MEANING}"
    if len(tasks) > MAX_TASKS:
        title += f"; the first {MAX_TASKS} of {len(tasks)} tasks"
    with matplotlib.rc_context(FIGURE_STYLE):  # type: ignore[arg-type]
        figure = Figure((WIDTH, ROW_HEIGHT * len(drawn)), layout="constrained")
        figure.suptitle(title)
        rows = figure.subplots(len(drawn), len(X_COLUMNS), sharey="row", squeeze=False)
        for panels, task, colors in zip(rows, drawn, _colors(drawn), strict=True):
            _draw_task(panels, task, colors)
        save_plot(figure, path)


def _draw_task(panels: Sequence[Axes], task: TaskResults, colors: Sequence[str]) -> None:
    curves = [
        Curve(_label(result), color, [read_metrics(run, task.score) for run in result.runs])
        for result, color in zip(task.results[:MAX_CURVES], colors, strict=True)
    ]
    for axes, x in zip(panels, X_COLUMNS, strict=True):
        lines = draw_curves(axes, curves, x, task.score.key, task.score)
    panels[0].set_ylabel(task.score.label)
    panels[0].set_title(_title(task), loc="left", fontweight="bold")
    panels[-1].legend(lines, legend_labels(curves), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _title(task: TaskResults) -> str:
    """The task, with its world if all the variants share one."""
    title = task.task
    worlds = set(map(_world_name, task.results))
    if len(worlds) == 1 and "" not in worlds:
        title += f", world {Path(worlds.pop()).stem}"
    if len(task.results) > MAX_CURVES:
        title += f": the best {MAX_CURVES} of {len(task.results)} variants"
    return title


def _world_name(result: Result) -> str:
    settings = result.variant.skill.schema.build(Run(result.runs[0]).record.settings).task
    return getattr(settings, "world_name", "")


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
