"""A run's learning curves, as CSV and for TensorBoard."""

import csv
import io
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.files import append, atomic_write, read_bytes, write_text
from drillyard.core.score import SUCCESS_RATE, Score

Row = dict[str, float]
METRICS_FILE = "metrics.csv"
WORLD_COLUMN = "world"  # in a run with a curriculum, the place of the row's world in it, from 1
MAX_MEGABYTES = 256


class TensorBoardLog:
    """Scalars in one events file, which starts afresh with the given (step, values) pairs."""

    def __init__(self, folder: Path, earlier: Iterable[tuple[int, Mapping[str, float]]] = ()) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / "events.out.tfevents.drillyard"
        with atomic_write(self.path) as file:
            file.write(_records(earlier))

    def add(self, points: Iterable[tuple[int, Mapping[str, float]]]) -> None:
        append(self.path, _records(points))


class Metrics:
    """Starts from the checkpoint's rows, so that a resumed run logs no step twice."""

    def __init__(self, folder: Path, history: Sequence[Row]) -> None:
        self._path = folder / METRICS_FILE
        self._has_header = bool(history)
        lines = [_line(row, with_header=index == 0) for index, row in enumerate(history)]
        write_text(self._path, "".join(lines))
        self._board = TensorBoardLog(folder / "tensorboard", [(int(row["steps"]), row) for row in history])

    def add(self, row: Row) -> None:
        append(self._path, _line(row, with_header=not self._has_header).encode())
        self._has_header = True
        self._board.add([(int(row["steps"]), row)])


def read_metrics(folder: Path, score: Score = SUCCESS_RATE) -> dict[str, np.ndarray]:
    """Each column of a run's metrics."""
    path = folder / METRICS_FILE
    try:
        text = read_bytes(path, MAX_MEGABYTES).decode("utf-8-sig")
        # A line with no end was cut by a full disk.
        rows = list(csv.DictReader(text[: text.rfind("\n") + 1].splitlines()))
        keys = list(rows[0]) if rows else []
        columns = {key: np.array([float(row[key]) for row in rows]) for key in keys}
    except (ValueError, TypeError, csv.Error) as error:
        raise InputError(f"{path} is not as training wrote it: {error}") from None
    if columns and not {"steps", "seconds", score.key, "return"} <= set(columns):
        raise InputError(f"{path} is not as training wrote it: columns are missing")
    return columns


def _line(row: Row, with_header: bool) -> str:
    values = ",".join(str(value) if isinstance(value, int) else f"{value:.6g}" for value in row.values())
    return f"{','.join(row)}\n{values}\n" if with_header else f"{values}\n"


def _records(points: Iterable[tuple[int, Mapping[str, float]]]) -> bytes:
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    buffer = io.BytesIO()
    for step, values in points:
        scalars = [{"tag": tag, "simple_value": value} for tag, value in values.items() if np.isfinite(value)]
        event = Event(wall_time=time.time(), step=step, summary={"value": scalars})
        RecordWriter(buffer).write(event.SerializeToString())
    return buffer.getvalue()
