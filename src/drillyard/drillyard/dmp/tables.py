"""Reads and writes tables of numbers, as loggers and spreadsheets save them."""

import csv
import io
import logging
import re
import reprlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes, write_text
from drillyard.dmp.headings import Heading, heading_of, is_row_of_units, scales

MAX_MEGABYTES = 256
MAX_TITLE_LINES = 100
DELIMITERS = ";\t,| "
_COMMENT = re.compile(r"#(?![A-Z/0#]+[!?]?$)")  # But not a spreadsheet's error, such as #DIV/0!

_log = logging.getLogger(__name__)


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str], bare_widths: Sequence[int]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The named columns, in metres and seconds, and each row's line number. Empty cells read as NaN.

    A table with no header may have any of `bare_widths` columns, in the order `required`, then `optional`.
    A notice names the columns that are not used.
    """
    lines = read_bytes(path, MAX_MEGABYTES).decode("utf-8-sig", errors="replace").splitlines()
    known = [*required, *optional]
    try:
        skipped, delimiter, header = _find_header(lines, required, known, bare_widths)
        headings = [heading_of(text) for text in header]
        numbers: list[int] = []
        rows: list[list[str]] = []
        for number, row in enumerate(_split(lines[skipped:], delimiter), skipped + 1):
            is_units = not rows and is_row_of_units(row, headings)
            if any(row) and not is_units and not _COMMENT.match(row[0]):
                if len(row) < len(header) or any(row[len(header) :]):
                    raise InputError(
                        f"row {number} has {len(row)} values, but there are {len(header)} columns"
                    )
                numbers.append(number)
                rows.append(row)
        if not rows:
            raise InputError("there are no rows of numbers")
        preamble = [line for number, line in enumerate(lines[: numbers[0] - 1], 1) if number != skipped]
        sizes = scales(headings, *_units_and_remarks(preamble, delimiter, headings))
        columns, unused = {}, []
        for index, (name, _) in enumerate(headings):
            cells = [row[index] for row in rows]
            if name in columns:
                raise InputError(f"there are two columns for {name}")
            if name in known:
                columns[name] = _numbers(cells, numbers, name) * sizes.get(name, 1)
            elif header[index] or any(cells):
                unused.append(reprlib.repr(header[index]) if header[index] else f"number {index + 1}")
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    if unused:
        subject = f"the column {unused[0]} is" if len(unused) == 1 else f"the columns {', '.join(unused)} are"
        _log.warning("%s: %s not used; only %s are.", path, subject, ", ".join(columns))
    return columns, np.array(numbers)


def write_table(path: Path, header: Sequence[str], rows: np.ndarray) -> None:
    """Replace `path` atomically. Headings stay text in a spreadsheet, whatever they begin with."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(re.sub(r"^(?=[=+\-@\t\r])", "'", name) for name in header)
    np.savetxt(text, rows + 0.0, fmt="%.10g", delimiter=",")
    write_text(path, text.getvalue())


def _split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    stripped = (line.strip(" ") for line in lines)
    return list(csv.reader(stripped, delimiter=delimiter, skipinitialspace=True))


def _units_and_remarks(
    lines: Sequence[str], delimiter: str, headings: Sequence[Heading]
) -> tuple[list[list[str]], list[str]]:
    """Sort the lines before the values, but for the header, into rows of units and free text."""
    unit_rows, remarks = [], []
    for line in lines:
        cells = _split([line.lstrip("#%")], delimiter)[0]
        if is_row_of_units(cells, headings):
            unit_rows.append(cells)
        else:
            remarks.append(line)
    return unit_rows, remarks


def _find_header(
    lines: list[str], required: Sequence[str], known: list[str], bare_widths: Sequence[int]
) -> tuple[int, str, list[str]]:
    """The number of lines before the values, the delimiter and the headings."""
    top = lines[:MAX_TITLE_LINES]
    for number, line in enumerate(top, 1):
        for delimiter in DELIMITERS:
            header = _split([line.lstrip("#%")], delimiter)[0]
            if {heading_of(heading).name for heading in header}.issuperset(required):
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
