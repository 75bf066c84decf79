"""Reads recorded pedestrians: a table with a row for each person at each time."""

import heapq
import re
from pathlib import Path

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes
from drillyard.tables.files import MAX_MEGABYTES, TableLayout, read_table

SUFFIXES = (".csv", ".tsv", ".txt")
_KEY = re.compile(rb"\b(walls|posts|goals|map|image|people)\W?:", re.IGNORECASE)
KEY_BYTES = 10_000
INTERVAL = 0.2  # s between the samples that are made of it
MAX_SAMPLES = 20_000_000  # times the most people at once: a day of 45 people
MAX_COORDINATE = 100.0  # m, as for anything else in a world
MAX_SPEED = 12.0  # m/s, a sprinter's
LONGEST_GAP = 3.0  # s, or three usual steps; a person who is missing for longer has left and come back
GAP_STEPS = 3
LAYOUT = TableLayout(
    required=("person", "x", "y"),
    optional=("t", "frame"),
    # The two forms in which the ETH and UCY data are passed round.
    bare=(("frame", "person", "x", "y"), ("frame", "person", "x", "z", "y", "vx", "vz", "vy")),
)


def is_recording(path: Path) -> bool:
    """A world file may end in .txt too, and then has keys."""
    return path.suffix.lower() in SUFFIXES and not _KEY.search(read_bytes(path, MAX_MEGABYTES)[:KEY_BYTES])


def read_recording(path: Path, frame_rate: float) -> np.ndarray:
    """(places, times) complex positions, INTERVAL apart, and NaN for nobody. People take a place in turn."""
    columns, line_numbers = read_table(path, LAYOUT)
    if "t" not in columns and "frame" not in columns:
        raise InputError(f"{path}: a recording needs a column t, in seconds, or frame")
    times = columns["t"] if "t" in columns else columns["frame"] / frame_rate
    rows = np.column_stack([columns["person"], times, columns["x"], columns["y"]])
    order = np.lexsort((times, columns["person"]))
    try:
        return _sampled(_appearances(rows[order], line_numbers[order]))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _appearances(rows: np.ndarray, line_numbers: np.ndarray) -> list[np.ndarray]:
    """Each is (samples, 3) times, x and y, from rows of person, time, x and y that are sorted by the first two."""

    def refuse(is_wrong: np.ndarray, problem: str) -> None:
        if is_wrong.any():
            raise InputError(f"row {line_numbers[len(rows) - len(is_wrong) + is_wrong.argmax()]}: {problem}")

    refuse(~np.isfinite(rows).all(axis=1), "a value is missing or not finite")
    is_far = np.abs(rows[:, 2:]).max(axis=1) > MAX_COORDINATE
    refuse(is_far, f"it is over {MAX_COORDINATE:g} m from the origin; are the positions in metres?")
    changes, seconds, along_x, along_y = np.diff(rows, axis=0).T
    is_same_person = changes == 0
    if not (is_same_person & (seconds > 0)).any():
        raise InputError("nobody is there at two different times")
    refuse(
        is_same_person & (np.hypot(along_x, along_y) > MAX_SPEED * seconds),
        f"this person moves faster than {MAX_SPEED:g} m/s; check the units, the frame rate and the columns' order",
    )
    longest_gap = max(LONGEST_GAP, GAP_STEPS * np.median(seconds[is_same_person]))
    timed = rows[:, 1:] - [rows[:, 1].min(), 0, 0]
    return np.split(timed, np.flatnonzero(~is_same_person | (seconds > longest_gap)) + 1)


def _sampled(appearances: list[np.ndarray]) -> np.ndarray:
    appearances = sorted(appearances, key=lambda rows: rows[0, 0])
    places = _places([(rows[0, 0], rows[-1, 0]) for rows in appearances])
    duration = max(rows[-1, 0] for rows in appearances)
    if (max(places) + 1) * duration / INTERVAL > MAX_SAMPLES:
        raise InputError(
            f"it lasts {duration:.0f} s with up to {max(places) + 1} people at once; "
            f"the limit is {MAX_SAMPLES * INTERVAL:,.0f} for their product"
        )
    positions = np.full((max(places) + 1, round(duration / INTERVAL) + 2), np.nan, np.complex64)
    for place, rows in zip(places, appearances, strict=True):
        times, x, y = rows.T
        samples = np.arange(round(times[0] / INTERVAL), round(times[-1] / INTERVAL) + 1)
        positions[place, samples] = np.interp(samples * INTERVAL, times, x + 1j * y)
    return positions


def _places(spans: list[tuple[float, float]]) -> list[int]:
    """For spans of time in the order of their starts: numbers that are reused only after an empty sample."""
    places = []
    taken: list[tuple[float, int]] = []  # a heap of when each place is left
    for start, end in spans:
        is_one_free = bool(taken) and taken[0][0] < start - 3 * INTERVAL
        place = heapq.heappop(taken)[1] if is_one_free else len(taken)
        heapq.heappush(taken, (end, place))
        places.append(place)
    return places
