"""What became of each episode of an evaluation, as a table with a row for each."""

import csv
import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from drillyard.core.files import atomic_write
from drillyard.core.score import Scores
from drillyard.envs.rollouts import Recorder, Rollouts
from drillyard.envs.task import Outcome, StepResult

Columns = dict[str, np.ndarray]  # numbers, with an entry for each episode
ROWS_AT_ONCE = 10_000  # so that a million rows are never all in memory as text


class Evaluation(NamedTuple):
    scores: Scores
    played: Rollouts
    details: Columns  # what places each episode, such as its start, goal and end


class Ends(Recorder):
    """`places` has a row for each episode, which `locate` gave for its robot after its last step."""

    def __init__(self, locate: Callable[[np.ndarray], np.ndarray], episodes: int, size: int) -> None:
        self.places = np.zeros((episodes, size))
        self._locate = locate

    def stepped(self, robots: np.ndarray, numbers: np.ndarray, result: StepResult) -> None:
        (ended,) = result.outcomes.nonzero()
        if len(ended):
            self.places[numbers[ended]] = self._locate(robots[ended])


def columns_of(name: str, values: np.ndarray, labels: Sequence[object] = ()) -> Columns:
    """A column for each value of an episode; without `labels` they are numbered.

    >>> columns_of("goal", np.array([[1, 2], [3, 4]]), "xy")
    {'goal_x': array([1, 3]), 'goal_y': array([2, 4])}
    """
    if values.ndim == 1:
        return {name: values}
    columns = values.reshape(len(values), -1).T
    labels = labels or range(len(columns))
    return {f"{name}_{label}": column for label, column in zip(labels, columns, strict=True)}


def fields_of(episodes: np.ndarray) -> Columns:
    """All that a task drew for each episode. With no named fields, that counts as its start."""
    if not episodes.dtype.names:
        return columns_of("start", episodes)
    columns: Columns = {}
    for name in episodes.dtype.names:
        columns |= columns_of(name, episodes[name])
    return columns


def write_episodes(evaluation: Evaluation, path: Path) -> None:
    """A CSV file. A cell with no value is empty."""
    played = evaluation.played
    labels = np.array([outcome.label for outcome in Outcome], object)
    columns = {
        "episode": np.arange(len(played.outcomes)),
        "outcome": labels[played.outcomes],
        "steps": played.steps,
        "return": played.returns,
        **evaluation.details,
    }
    with atomic_write(path) as file:
        file.write(_lines([list(columns)]))
        for first in range(0, len(played.outcomes), ROWS_AT_ONCE):
            cells = [_cells(column[first : first + ROWS_AT_ONCE]) for column in columns.values()]
            file.write(_lines(list(zip(*cells, strict=True))))


def _cells(values: np.ndarray) -> list:
    cells = values.astype(object)
    if values.dtype.kind == "f":
        cells[np.isnan(values)] = None
    return cells.tolist()


def _lines(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
