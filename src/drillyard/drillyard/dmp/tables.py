"""Reads and writes tables of numbers, as loggers and spreadsheets save them."""

import csv
import io
import re
import reprlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from drillyard.errors import InputError
from drillyard.files import read_bytes, write_text

MAX_MEGABYTES = 256
MAX_TITLE_LINES = 100
DELIMITERS = ";\t,| "
UNITS = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "m": 1, "cm": 1e-2, "mm": 1e-3}
_HEADING = re.compile(r"(?P<name>.*?)(?:\s*[(\[](?P<unit>.*)[)\]]|[ _/](?P<suffix>" + "|".join(UNITS) + "))?")
_COMMENT = re.compile(r"#(?![A-Z/0#]+[!?]?$)")  # But not a spreadsheet's error, such as #DIV/0!
_SPELLINGS = {
    r"time|timestamp|stamp": "t",
    r"(?:pose)?(?:p|pos|position)([xyz])": r"\1",
    r"(?:pose)?(?:quat|quaternion|orientation)([wxyz])": r"q\1",
}


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str], bare_widths: Sequence[int]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The named columns, in metres and seconds, and each row's line number. Empty cells read as NaN.

    A table with no header may have any of `bare_widths` columns, in the order `required`, then `optional`.
    """
    lines = read_bytes(path, MAX_MEGABYTES).decode("utf-8-sig", errors="replace").splitlines()
    known = [*required, *optional]
    try:
        skipped, delimiter, header = _find_header(lines, required, known, bare_widths)
        numbers, rows = [], []
        for number, row in enumerate(_split(lines[skipped:], delimiter), skipped + 1):
            if any(row) and not _COMMENT.match(row[0]):
                if len(row) < len(header) or any(row[len(header) :]):
                    raise InputError(
                        f"row {number} has {len(row)} values, but there are {len(header)} columns"
                    )
                numbers.append(number)
                rows.append(row)
        units = [cell.strip("()[] -").lower() for cell in rows[0]] if rows else []
        if any(unit in UNITS for unit in units):
            header = [f"{name} ({unit})" if unit else name for name, unit in zip(header, units, strict=False)]
            del numbers[0], rows[0]
        if not rows:
            raise InputError("there are no rows of numbers")
        columns = {}
        for index, heading in enumerate(header):
            name, unit = _name_and_unit(heading)
            if name in columns:
                raise InputError(f"there are two columns for {name}")
            if name in known:
                if unit and (unit not in UNITS or (unit[-1] == "m") == (name == "t")):
                    raise InputError(
                        f"column {heading!r} must be in {'seconds' if name == 't' else 'metres'}"
                    )
                columns[name] = _numbers([row[index] for row in rows], numbers, name) * UNITS.get(unit, 1)
        return columns, np.array(numbers)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def write_table(path: Path, header: Sequence[str], rows: np.ndarray) -> None:
    """Replace `path` atomically. Headings stay text in a spreadsheet, whatever they begin with."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(re.sub(r"^(?=[=+\-@\t\r])", "'", name) for name in header)
    np.savetxt(text, rows + 0.0, fmt="%.10g", delimiter=",")
    write_text(path, text.getvalue())


def _split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    stripped = (line.strip(" ") for line in lines)
    return list(csv.reader(stripped, delimiter=delimiter, skipinitialspace=True))


def _find_header(
    lines: list[str], required: Sequence[str], known: list[str], bare_widths: Sequence[int]
) -> tuple[int, str, list[str]]:
    """The number of lines before the values, the delimiter and the headings."""
    top = lines[:MAX_TITLE_LINES]
    for number, line in enumerate(top, 1):
        for delimiter in DELIMITERS:
            header = _split([line.lstrip("#%")], delimiter)[0]
            if {_name_and_unit(heading)[0] for heading in header}.issuperset(required):
                while not header[-1]:
                    header.pop()
                return number, delimiter, header
    first = next((line for line in top if line.strip() and not line.startswith("#")), "")
    if re.fullmatch(r"(?:[-+\d\s.,;|e]|nan)+", first, re.IGNORECASE):
        delimiter = next((mark for mark in DELIMITERS if mark in first), ",")
        width = len(_split([first], delimiter)[0])
        if width in bare_widths:
            return 0, delimiter, known[:width]
    raise InputError(
        f"found no header row with the columns {', '.join(required)} (the file must be UTF-8 text)"
    )


def _name_and_unit(heading: str) -> tuple[str, str]:
    parts = _HEADING.fullmatch(" ".join(heading[:100].lower().split()))
    assert parts is not None
    name = re.sub(r"[\W_]", "", parts["name"])
    for pattern, usual in _SPELLINGS.items():
        if spelled := re.fullmatch(pattern, name):
            name = spelled.expand(usual)
    return name, "" if name.startswith("q") else parts["unit"] or parts["suffix"] or ""


def _numbers(cells: list[str], lines: list[int], name: str) -> np.ndarray:
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        try:
            values[index] = float(cell.replace(",", ".").replace("−", "-").strip() or "nan")
        except ValueError:
            raise InputError(f"row {lines[index]}: {name} is {reprlib.repr(cell)}, not a number") from None
    joined = "".join(cells)
    if "," in joined and "." in joined:
        comma, point = (next(n for n, cell in zip(lines, cells, strict=True) if m in cell) for m in ",.")
        raise InputError(
            f"{name} has a comma in row {comma} and a point in row {point}; use one decimal mark"
        )
    return values
