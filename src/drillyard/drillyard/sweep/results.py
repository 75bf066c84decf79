"""A sweep's table and plot, from the run folders of its finished trials."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from scipy.special import stdtrit

from drillyard.core.files import write_text
from drillyard.core.rates import text_table
from drillyard.reports.report import STYLE, save_figure
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics
from drillyard.sweep.trials import Trial

MEASURES = ("success_rate", "training_steps", "training_seconds")
MAX_CURVES = 10
Row = dict[str, Any]


def mean_interval(values: Sequence[float], high: float = np.inf) -> list[float] | None:
    """Student's 95% interval of the mean, within 0 and `high`.

    >>> np.round(mean_interval([4, 5, 6]), 2)
    array([2.52, 7.48])
    """
    if len(values) < 2:
        return None
    half = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values))
    return np.clip(np.mean(values) + np.array([-half, half]), 0, high).tolist()


def summarise(variants: Sequence[Mapping[str, Any]], trials: Sequence[Trial]) -> list[Row]:
    """A row for each variant that has a finished trial, the best first."""
    folders: dict[int, list[Path]] = {}
    for trial in trials:
        if trial.is_finished:
            folders.setdefault(trial.variant, []).append(trial.folder)
    rows = []
    for index, runs in folders.items():
        scores = [Run(folder).read_evaluation() for folder in runs]
        row: Row = {"variant": index + 1, "settings": dict(variants[index]), "runs": list(map(str, runs))}
        for name in MEASURES:
            values = [score[name] for score in scores]
            row[name] = float(np.mean(values))
            row[f"{name}_interval"] = mean_interval(values, 1 if name == "success_rate" else np.inf)
        rows.append(row)
    return sorted(rows, key=lambda row: (-row["success_rate"], row["training_steps"]))


def describe_rows(rows: Sequence[Row]) -> str:
    def cell(row: Row, name: str, form: str) -> str:
        interval = row[f"{name}_interval"]
        return format(row[name], form) + (f" ({interval[0]:{form}}-{interval[1]:{form}})" if interval else "")

    lines = [["variant", *rows[0]["settings"], "seeds", "success", "steps", "seconds"]]
    for row in rows:
        cells = map(cell, [row] * 3, MEASURES, (".1%", ",.0f", ".1f"))
        lines.append(
            [str(row["variant"]), *map(_text, row["settings"].values()), str(len(row["runs"])), *cells]
        )
    return f"Means over seeds, with 95% intervals\n{text_table(lines)}"


def write_results(rows: Sequence[Row], out: Path) -> list[Path]:
    table = io.StringIO()
    writer = csv.writer(table)
    columns = [f"{name}{part}" for name in MEASURES for part in ("", "_low", "_high")]
    writer.writerow(["variant", *rows[0]["settings"], "seeds", *columns])
    for row in rows:
        figures = [
            value for name in MEASURES for value in (row[name], *(row[f"{name}_interval"] or ("", "")))
        ]
        writer.writerow([row["variant"], *map(_cell, row["settings"].values()), len(row["runs"]), *figures])
    write_text(out / "results.csv", table.getvalue())
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        save_figure(_curves(rows), out / "curves.png")
    return [out / "results.csv", out / "curves.png"]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _cell(value: Any) -> str:
    """A spreadsheet would take text that begins like a formula for one."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else _text(value)


def _curves(rows: Sequence[Row]) -> Figure:
    figure = Figure((10, 5), layout="constrained")
    axes, lines, labels = figure.subplots(), [], []
    for row in rows[:MAX_CURVES]:
        curves = [read_metrics(Path(run)) for run in row["runs"]]
        steps = np.unique(np.concatenate([curve["steps"] for curve in curves]))
        # A run that reached its target early keeps its last rate.
        rates = np.array([np.interp(steps, curve["steps"], curve["success_rate"]) for curve in curves])
        lines += axes.plot(steps, rates.mean(axis=0), ".-", markersize=3)
        axes.fill_between(
            steps, rates.min(axis=0), rates.max(axis=0), color=lines[-1].get_color(), alpha=0.15, lw=0
        )
        labels.append(
            ", ".join(f"{key}={_text(value)}" for key, value in row["settings"].items())[:70] or "all"
        )
    best = f"; the best {MAX_CURVES} of {len(rows)} variants" if len(rows) > MAX_CURVES else ""
    axes.set(
        xlabel="steps",
        xlim=(0, None),
        ylim=(-0.02, 1.02),
        title=f"Validation success: mean and range over seeds{best}",
    )
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    figure.legend(lines, labels, loc="outside right upper", frameon=False)
    return figure
