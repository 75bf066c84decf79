"""Pictures of one run, or of several side by side."""

import math
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from PIL import Image

from drillyard.core.errors import InputError
from drillyard.core.files import make_folder
from drillyard.core.pictures import COLUMNS, FIGURE_STYLE, save_animation, save_figure, side_by_side
from drillyard.core.score import SUCCESS_RATE, Score
from drillyard.jobs import open_policy
from drillyard.policy.files import shipped_or_own
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics

MAX_RUNS = 24
CURVE_PANELS = 3
# Inches.
ONE_RUN_SIZE = (11.0, 6.0)
ONE_MODEL_SIZE = (6.0, 6.0)
COMPARISON_WIDTH = 12.0
ROW_HEIGHT = 3.8

Curves = dict[str, np.ndarray]


def write_report(folders: Sequence[Path], out: Path | None = None) -> list[Path]:
    """Write a figure of these runs or models, and an animation if the skills have one. Returns their paths."""
    if len(folders) > MAX_RUNS:
        raise InputError(f"a report takes at most {MAX_RUNS} runs, got {len(folders)}")
    opened = [open_policy(folder, {}) for folder in folders]
    is_run = [shipped_or_own(folder).is_dir() for folder in folders]
    curves = [
        read_metrics(Run(folder).path, policy.skill.score_with(policy.settings)) if has_metrics else {}
        for folder, policy, has_metrics in zip(folders, opened, is_run, strict=True)
    ]
    names = _names(folders)
    picture = _picture_path(folders, is_run, out)
    curve_panels = CURVE_PANELS if any(is_run) else 0

    with matplotlib.rc_context(FIGURE_STYLE):  # type: ignore[arg-type]
        figure, panels = _panels(curve_panels, len(folders))
        if curve_panels:
            _draw_curves(panels[:curve_panels], names, curves, opened[0].skill.score_with(opened[0].settings))
        for axes, name, (policy, skill, settings) in zip(panels[curve_panels:], names, opened, strict=True):
            skill.draw(axes, policy, settings)
            axes.set_title(f"{name}: {axes.get_title()}")
        save_figure(figure, picture)

    films = [list(map(Image.fromarray, skill.frames(policy, settings))) for policy, skill, settings in opened]
    if not any(films):
        return [picture]
    animation = picture.with_suffix(".gif")
    save_animation(side_by_side(list(filter(None, films))), animation)
    return [picture, animation]


def show_as_score(axes: Axes, score: Score) -> None:
    """Scale and label the y axis for this score."""
    if score == SUCCESS_RATE:
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _picture_path(sources: Sequence[Path], is_run: Sequence[bool], out: Path | None) -> Path:
    """By default in a run, or beside several. A model or a shipped pilot has no folder of its own."""
    first = sources[0]
    if len(sources) > 1:
        return make_folder(out or first.resolve().parent) / "comparison.png"
    if out or is_run[0]:
        return make_folder(out or first) / "report.png"
    return Path(f"{first.stem}_report.png")


def _names(folders: Sequence[Path]) -> list[str]:
    """The folders' own names, if those tell them apart."""
    names = [folder.resolve().name for folder in folders]
    return names if len(set(names)) == len(names) else list(map(str, folders))


def _panels(curves: int, runs: int) -> tuple[Figure, list[Axes]]:
    """A figure with the curves' panels, and then one for each run."""
    labels = [str(index) for index in range(curves + runs)]
    if len(labels) == 1:
        layout = [labels]
        size = ONE_MODEL_SIZE
    elif runs == 1:
        layout = [[label, labels[-1]] for label in labels[:curves]]
        size = ONE_RUN_SIZE
    else:
        rows = math.ceil(len(labels) / COLUMNS)
        cells = labels + ["."] * (rows * COLUMNS - len(labels))  # a dot leaves its cell empty
        layout = np.reshape(cells, (rows, COLUMNS)).tolist()
        size = (COMPARISON_WIDTH, ROW_HEIGHT * rows)
    figure = Figure(size, layout="constrained")
    panels = figure.subplot_mosaic(layout)  # type: ignore[arg-type]
    return figure, [panels[label] for label in labels]


def _draw_curves(
    panels: Sequence[Axes], names: Sequence[str], curves: Sequence[Curves], score: Score
) -> None:
    plots = [
        ("seconds", score.key, f"Validation {score.label}"),
        ("steps", score.key, f"Validation {score.label}"),
        ("steps", "return", "Mean return in training"),
    ]
    for axes, (x, y, title) in zip(panels, plots, strict=True):
        lines = []
        for curve in curves:
            shown = curve if y in curve else {}  # a run has no values before its first validation
            lines += axes.plot(shown.get(x, []), shown.get(y, []), ".-", markersize=3)
        axes.set(xlabel=x, title=title, xlim=(0, None))
        axes.grid(alpha=0.3)
        if x == "steps":
            axes.xaxis.set_major_formatter(EngFormatter())
        if y == score.key:
            show_as_score(axes, score)
    if len(names) > 1:
        panels[-1].legend(lines, names, frameon=False)
