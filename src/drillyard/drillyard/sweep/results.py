"""A sweep's table and plot, from the run folders of its finished trials."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from scipy.special import stdtrit

from drillyard.core.files import write_text
from drillyard.core.pictures import FIGURE_STYLE, save_figure
from drillyard.core.rates import text_table
from drillyard.core.score import Score
from drillyard.reports.report import show_as_score
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics
from drillyard.sweep.trials import Trial

COSTS = {"training_steps": ",.0f", "training_seconds": ".1f"}  # with their formats
MAX_CURVES = 10
MAX_LABEL = 70  # characters
Row = dict[str, Any]


def mean_interval(values: Sequence[float], low: float = 0, high: float = math.inf) -> list[float] | None:
    """Student's 95% interval of the mean, within `low` and `high`.

    >>> np.round(mean_interval([4, 5, 6]), 2)
    array([2.52, 7.48])
    """
    if len(values) < 2:
        return None
    half = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values))
    return np.clip(np.mean(values) + np.array([-half, half]), low, high).tolist()


def summarise(variants: Sequence[Mapping[str, Any]], trials: Sequence[Trial], score: Score) -> list[Row]:
    """A row for each variant that has a finished trial, the best first."""
    folders: dict[int, list[Path]] = {}
    for trial in trials:
        if trial.is_finished:
            folders.setdefault(trial.variant, []).append(trial.folder)
    rows = []
    for index, runs in folders.items():
        evaluations = [Run(folder).read_evaluation() for folder in runs]
        row: Row = {"variant": index + 1, "settings": dict(variants[index]), "runs": list(map(str, runs))}
        for name in (score.key, *COSTS):
            values = [evaluation[name] for evaluation in evaluations]
            limits = (score.lowest, score.highest) if name == score.key else ()
            row[name] = float(np.mean(values))
            row[f"{name}_interval"] = mean_interval(values, *limits)
        rows.append(row)
    return sorted(rows, key=lambda row: (-row[score.key], row["training_steps"]))


def describe_rows(rows: Sequence[Row], score: Score) -> str:
    formats = {score.key: score.format_spec} | COSTS
    lines = [["variant", *rows[0]["settings"], "seeds", score.label, "steps", "seconds"]]
    for row in rows:
        settings = map(_text, row["settings"].values())
        figures = [_figure(row, name, format_spec) for name, format_spec in formats.items()]
        lines.append([str(row["variant"]), *settings, str(len(row["runs"])), *figures])
    return f"Means over seeds, with 95% intervals\n{text_table(lines)}"


def write_results(rows: Sequence[Row], score: Score, out: Path) -> list[Path]:
    """Write the table and the plot, and return their paths."""
    measures = (score.key, *COSTS)
    table = io.StringIO()
    writer = csv.writer(table)
    columns = [f"{name}{part}" for name in measures for part in ("", "_low", "_high")]
    writer.writerow(["variant", *rows[0]["settings"], "seeds", *columns])
    for row in rows:
        figures = []
        for name in measures:
            figures += [row[name], *(row[f"{name}_interval"] or ("", ""))]
        writer.writerow([row["variant"], *map(_cell, row["settings"].values()), len(row["runs"]), *figures])
    write_text(out / "results.csv", table.getvalue())
    with matplotlib.rc_context(FIGURE_STYLE):  # type: ignore[arg-type]
        save_figure(_curves(rows, score), out / "curves.png")
    return [out / "results.csv", out / "curves.png"]


def _figure(row: Row, name: str, format_spec: str) -> str:
    mean = format(row[name], format_spec)
    if not row[f"{name}_interval"]:
        return mean
    low, high = row[f"{name}_interval"]
    return f"{mean} ({low:{format_spec}}-{high:{format_spec}})"


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _cell(value: Any) -> str:
    """A spreadsheet would take text that begins like a formula for one."""
    looks_like_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if looks_like_formula else _text(value)


def _curves(rows: Sequence[Row], score: Score) -> Figure:
    figure = Figure((10, 5), layout="constrained")
    axes = figure.subplots()
    lines = []
    labels = []
    for row in rows[:MAX_CURVES]:
        curves = [read_metrics(Path(run), score) for run in row["runs"]]
        steps = np.unique(np.concatenate([curve["steps"] for curve in curves]))
        # A run that reached its target early keeps its last score.
        scores = np.array([np.interp(steps, curve["steps"], curve[score.key]) for curve in curves])
        (line,) = axes.plot(steps, scores.mean(axis=0), ".-", markersize=3)
        axes.fill_between(
            steps, scores.min(axis=0), scores.max(axis=0), color=line.get_color(), alpha=0.15, linewidth=0
        )
        label = ", ".join(f"{key}={_text(value)}" for key, value in row["settings"].items())
        lines.append(line)
        labels.append(label[:MAX_LABEL] or "all")
    title = f"Validation {score.label}: mean and range over seeds"
    if len(rows) > MAX_CURVES:
        title += f"; the best {MAX_CURVES} of {len(rows)} variants"
    axes.set(xlabel="steps", xlim=(0, None), title=title)
    axes.xaxis.set_major_formatter(EngFormatter())
    show_as_score(axes, score)
    axes.grid(alpha=0.3)
    figure.legend(lines, labels, loc="outside right upper", frameon=False)
    return figure
