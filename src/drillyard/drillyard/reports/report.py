"""Pictures of one run, or of several side by side."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from drillyard.core.errors import InputError
from drillyard.core.files import make_folder
from drillyard.core.pictures import COLUMNS, FIGURE_STYLE, save_animation, save_figure, side_by_side
from drillyard.core.score import Score
from drillyard.jobs.opening import OpenedPolicy, open_policy
from drillyard.reports.curves import Curve, add_caption, draw_curves, legend_labels, read_curve
from drillyard.reports.groups import Group, distinct_labels, seed_groups
from drillyard.settings.files import named_code

MAX_RUNS = 1000
MAX_GROUPS = 24  # each has a panel and a film
CURVE_PANELS = 3  # for each scale
# Inches.
ONE_RUN_SIZE = (11.0, 6.0)
ONE_MODEL_SIZE = (6.0, 6.0)
COMPARISON_WIDTH = 12.0
ROW_HEIGHT = 3.8


class Scale(NamedTuple):
    """Only curves of one scale share an axis."""

    score: Score
    env: str  # Gymnasium's environments each have returns of their own; empty for our tasks


def write_report(
    sources: Sequence[Path], out: Path | None = None, given: Mapping[str, Any] = {}, plot_format: str = "png"
) -> list[Path]:
    """Write a figure of these runs or models, and an animation if the skills have one. Returns their paths.

    The policies are tried with the `given` settings.
    """
    if len(sources) > MAX_RUNS:
        raise InputError(f"a report takes at most {MAX_RUNS:,} runs, got {len(sources):,}")
    groups = seed_groups(sources)
    if len(groups) > MAX_GROUPS:
        raise InputError(
            f"a report takes at most {MAX_GROUPS} models or runs that differ by more than their seed, "
            f"got {len(groups)}"
        )
    opened = [open_policy(group.source, _settings_for(group, given)) for group in groups]
    curves = _curves_by_scale(groups, opened)
    picture = _picture_path(groups, out, plot_format)

    with matplotlib.rc_context(FIGURE_STYLE):  # type: ignore[arg-type]
        save_figure(_figure(groups, opened, curves), picture)

    films = [list(map(Image.fromarray, skill.frames(policy, settings))) for policy, skill, settings in opened]
    if not any(films):
        return [picture]
    animation = picture.with_suffix(".gif")
    save_animation(side_by_side(list(filter(None, films))), animation)
    return [picture, animation]


def _settings_for(group: Group, given: Mapping[str, Any]) -> Mapping[str, Any]:
    """The user's code is only for runs that were trained with some, so that others can stand beside them."""
    if not group.runs:
        return given
    unneeded = named_code(given).keys() - named_code(group.runs[0].record.settings).keys()
    return {key: value for key, value in given.items() if key not in unneeded}


def _curves_by_scale(groups: Sequence[Group], opened: Sequence[OpenedPolicy]) -> dict[Scale, list[Curve]]:
    curves: dict[Scale, list[Curve]] = {}
    for index, (group, label) in enumerate(zip(groups, distinct_labels(groups), strict=True)):
        if group.runs:
            _, skill, settings = opened[index]
            scale = Scale(skill.score_with(settings), getattr(settings, "env", ""))
            curves.setdefault(scale, []).append(read_curve(group.runs, scale.score, label, f"C{index}"))
    return curves


def _picture_path(groups: Sequence[Group], out: Path | None, plot_format: str) -> Path:
    """By default in a run, or beside several. A model or a shipped pilot has no folder of its own."""
    first = groups[0]
    if len(groups) > 1 or len(first.runs) > 1:
        return make_folder(out or first.source.resolve().parent) / f"comparison.{plot_format}"
    if out or first.runs:
        return make_folder(out or first.source) / f"report.{plot_format}"
    return Path(f"{first.source.stem}_report.{plot_format}")


def _figure(
    groups: Sequence[Group], opened: Sequence[OpenedPolicy], curves: Mapping[Scale, Sequence[Curve]]
) -> Figure:
    curve_panels = CURVE_PANELS * len(curves)
    figure, panels = _panels(curve_panels, len(groups))
    add_caption(figure, [curve for each in curves.values() for curve in each])
    for row, (scale, each) in enumerate(curves.items()):
        own = panels[CURVE_PANELS * row : CURVE_PANELS * (row + 1)]
        _draw_scale(own, each, scale, with_legend=len(groups) > 1 or len(groups[0].runs) > 1)
    for axes, group, (policy, skill, settings) in zip(panels[curve_panels:], groups, opened, strict=True):
        skill.draw(axes, policy, settings)
        axes.set_title(f"{group.names[0]}: {axes.get_title()}")
    return figure


def _panels(curves: int, policies: int) -> tuple[Figure, list[Axes]]:
    """A figure with the curves' panels, and then one for each policy."""
    labels = [str(index) for index in range(curves + policies)]
    if len(labels) == 1:
        layout = [labels]
        size = ONE_MODEL_SIZE
    elif policies == 1:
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


def _draw_scale(panels: Sequence[Axes], curves: Sequence[Curve], scale: Scale, with_legend: bool) -> None:
    score = scale.score
    plots = [
        ("seconds", score.key, f"Validation {score.label}"),
        ("steps", score.key, f"Validation {score.label}"),
        ("steps", "return", "Mean return in training"),
    ]
    for axes, (x, y, title) in zip(panels, plots, strict=True):
        lines = draw_curves(axes, curves, x, y, score)
        axes.set_title(f"{scale.env}: {title}" if scale.env else title)
    if with_legend:
        panels[-1].legend(lines, legend_labels(curves), frameon=False)
