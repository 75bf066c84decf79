"""What a sweep's finished trials scored, by task and by variant."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from drillyard.core.means import mean_interval
from drillyard.core.score import Score
from drillyard.runs.folder import Run
from drillyard.sweep.file import Variant
from drillyard.sweep.trials import Trial

COSTS = {"training_steps": ",.0f", "training_seconds": ".1f"}  # with their formats


class Estimate(NamedTuple):
    """A mean over seeds. One seed gives no interval."""

    mean: float
    interval: list[float] | None


class Result(NamedTuple):
    """One variant's."""

    number: int  # from 1, as in its folders' names
    variant: Variant
    runs: list[Run]
    estimates: dict[str, Estimate]  # of the score and of each cost


class TaskResults(NamedTuple):
    """The variants whose scores can be compared, the best first."""

    task: str  # the skill's name, or the Gymnasium environment's
    score: Score
    results: list[Result]


def summarise(variants: Sequence[Variant], trials: Sequence[Trial]) -> list[TaskResults]:
    """Each variant that has a finished trial, under its task."""
    finished: dict[int, list[Run]] = {}
    for trial in trials:
        if trial.is_finished:
            finished.setdefault(trial.variant, []).append(Run(trial.folder))
    by_task: dict[tuple[str, Score], list[Result]] = {}
    for index, runs in finished.items():
        skill = variants[index].skill
        settings = runs[0].record.settings
        score = skill.score_with(skill.schema.build(settings).task)
        result = Result(index + 1, variants[index], runs, _estimates(runs, score))
        by_task.setdefault((settings.get("env", skill.name), score), []).append(result)
    return [TaskResults(task, score, _ranked(results, score)) for (task, score), results in by_task.items()]


def json_rows(tasks: Sequence[TaskResults]) -> list[dict[str, Any]]:
    """An object for each variant, as `sweep --json` prints it."""
    rows = []
    for task, _, results in tasks:
        for number, variant, runs, estimates in results:
            row: dict[str, Any] = {"variant": number, "task": task, "name": variant.name}
            row |= {"settings": variant.settings, "runs": [str(run.path) for run in runs]}
            for measure, (mean, interval) in estimates.items():
                row |= {measure: mean, f"{measure}_interval": interval}
            rows.append(row)
    return rows


def value_text(value: Any) -> str:
    """A setting's value, as a user would type it."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _estimates(runs: Sequence[Run], score: Score) -> dict[str, Estimate]:
    evaluations = [run.read_evaluation() for run in runs]
    limits = {score.key: (score.lowest, score.highest)} | dict.fromkeys(COSTS, (0, np.inf))
    estimates = {}
    for measure, (low, high) in limits.items():
        values = [evaluation[measure] for evaluation in evaluations]
        interval = mean_interval(values, low, high).tolist() if len(values) > 1 else None
        estimates[measure] = Estimate(float(np.mean(values)), interval)
    return estimates


def _ranked(results: Sequence[Result], score: Score) -> list[Result]:
    """The highest score first, and among equal scores the fewest steps."""
    return sorted(
        results,
        key=lambda result: (-result.estimates[score.key].mean, result.estimates["training_steps"].mean),
    )
