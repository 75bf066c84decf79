"""A sweep's results as text and as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from drillyard.core.files import write_text
from drillyard.core.rates import text_table
from drillyard.sweep.results import COSTS, Estimate, TaskResults, value_text


def describe_results(tasks: Sequence[TaskResults]) -> str:
    """A table for each task."""
    tables = [f"{each.task}\n{_table(each)}" if len(tasks) > 1 else _table(each) for each in tasks]
    return "Means over seeds, with 95% intervals\n" + "\n\n".join(tables)


def write_table(tasks: Sequence[TaskResults], path: Path) -> None:
    """A row for each variant. A cell is empty where the variant has no such setting or score."""
    descriptions = []
    figures = []
    for task, _, results in tasks:
        for number, variant, runs, estimates in results:
            description: dict[str, Any] = {"variant": number}
            if len(tasks) > 1:
                description["task"] = task
            if variant.name:
                description["name"] = variant.name
            descriptions.append(
                {key: _cell(value) for key, value in (description | variant.settings).items()}
            )
            figures.append({"seeds": len(runs)} | _figure_cells(estimates))
    table = io.StringIO()
    writer = csv.DictWriter(table, [*_keys(descriptions), *_keys(figures)])
    writer.writeheader()
    writer.writerows(left | right for left, right in zip(descriptions, figures, strict=True))
    write_text(path, table.getvalue())


def _table(task: TaskResults) -> str:
    formats = {task.score.key: task.score.format_spec} | COSTS
    columns = _keys(result.variant.description for result in task.results)
    lines = [["variant", *columns, "seeds", task.score.label, "steps", "seconds"]]
    for number, variant, runs, estimates in task.results:
        description = [value_text(variant.description.get(key, "")) for key in columns]
        figures = [_estimate_text(estimates[measure], spec) for measure, spec in formats.items()]
        lines.append([str(number), *description, str(len(runs)), *figures])
    return text_table(lines)


def _estimate_text(estimate: Estimate, format_spec: str) -> str:
    """
    >>> _estimate_text(Estimate(-150, [-200, -100]), ".1f")
    '-150.0 (-200.0 to -100.0)'
    """
    mean = format(estimate.mean, format_spec)
    if not estimate.interval or estimate.interval[0] == estimate.interval[1]:
        return mean
    low, high = estimate.interval
    return f"{mean} ({low:{format_spec}} to {high:{format_spec}})"


def _figure_cells(estimates: dict[str, Estimate]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for measure, (mean, interval) in estimates.items():
        low, high = interval or ("", "")
        cells |= {measure: mean, f"{measure}_low": low, f"{measure}_high": high}
    return cells


def _keys(rows: Iterable[dict[str, Any]]) -> list[str]:
    """Each key that any row has, in the order of their first use."""
    return list(dict.fromkeys(key for row in rows for key in row))


def _cell(value: Any) -> str:
    """A spreadsheet would take text that begins like a formula for one."""
    looks_like_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if looks_like_formula else value_text(value)
