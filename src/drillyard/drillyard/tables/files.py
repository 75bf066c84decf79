"""Reads and writes tables of numbers, as loggers and spreadsheets save them."""

import csv
import io
import logging
import re
import reprlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes, write_text
from drillyard.tables.headings import ColumnHeading, heading_of, is_row_of_units, unit_scales

MAX_MEGABYTES = 256
MAX_TITLE_LINES = 100
DELIMITERS = ";\t,| "  # In the order in which they are tried: a comma may be a decimal mark.
_COMMENT = re.compile(r"#(?![A-Z/0#]+[!?]?$)")  # But not a spreadsheet's error, such as #DIV/0!
_ONLY_NUMBERS = re.compile(r"(?:[-+\d\s.,;|e]|nan)+", re.IGNORECASE)
_FORMULA_START = re.compile(r"^(?=[=+\-@\t\r])")

_log = logging.getLogger(__name__)


class TableLayout(NamedTuple):
    """The columns that a kind of table has."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    # The columns that one with no header may have; their number tells which.
    bare: tuple[tuple[str, ...], ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.required + self.optional


class NumberTable(NamedTuple):
    columns: dict[str, np.ndarray]  # Each (rows,), in metres or seconds. Empty cells are NaN.
    line_numbers: np.ndarray  # (rows,): where each row is in the file, counting from 1


class _TableHeader(NamedTuple):
    line_number: int  # 0 if the file has no header.
    delimiter: str
    texts: Sequence[str]

    @property
    def headings(self) -> list[ColumnHeading]:
        return [heading_of(text) for text in self.texts]


def read_table(path: Path, layout: TableLayout) -> NumberTable:
    """The columns of `layout` that the file has. A notice names any others."""
    lines = read_bytes(path, MAX_MEGABYTES).decode("utf-8-sig", errors="replace").splitlines()
    columns = {}
    unused = []
    try:
        header = _find_header(lines, layout)
        line_numbers, rows = _value_rows(lines, header)
        scales = _scales(lines[: line_numbers[0] - 1], header)
        for index, text in enumerate(header.texts):
            name = heading_of(text).name
            cells = [row[index] for row in rows]
            if name in columns:
                raise InputError(f"there are two columns for {name}")
            if name in layout.names:
                columns[name] = _numbers(cells, line_numbers, name) * scales.get(name, 1)
            elif not header.line_number:
                continue
            elif text:
                unused.append(reprlib.repr(text))
            elif any(cells):
                unused.append(f"number {index + 1}")
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None

    if unused:
        subject = f"the column {unused[0]} is" if len(unused) == 1 else f"the columns {', '.join(unused)} are"
        _log.warning("%s: %s not used; only %s are.", path, subject, ", ".join(columns))
    return NumberTable(columns, np.array(line_numbers))


def write_table(path: Path, header: Sequence[str], rows: np.ndarray) -> None:
    """Replace `path` atomically. Headings stay text in a spreadsheet, whatever they begin with."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(_FORMULA_START.sub("'", name) for name in header)
    np.savetxt(text, rows + 0.0, fmt="%.10g", delimiter=",")  # Adding zero turns −0 into 0.
    write_text(path, text.getvalue())


def _split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    stripped = (line.strip(" ") for line in lines)
    return list(csv.reader(stripped, delimiter=delimiter, skipinitialspace=True))


def _uncommented_cells(line: str, delimiter: str) -> list[str]:
    """NumPy and MATLAB write a header as a comment."""
    return _split([line.lstrip("#%")], delimiter)[0]


def _find_header(lines: list[str], layout: TableLayout) -> _TableHeader:
    """The first line that names the required columns or, for a table of bare numbers, the usual names."""
    top = lines[:MAX_TITLE_LINES]
    for number, line in enumerate(top, start=1):
        for delimiter in DELIMITERS:
            texts = _uncommented_cells(line, delimiter)
            names = {heading_of(text).name for text in texts}
            if names.issuperset(layout.required):
                while not texts[-1]:
                    texts.pop()
                return _TableHeader(number, delimiter, texts)

    first = next((line for line in top if line.strip() and not line.startswith("#")), "")
    if _ONLY_NUMBERS.fullmatch(first):
        delimiter = next((mark for mark in DELIMITERS if mark in first), ",")
        width = len(_split([first], delimiter)[0])
        for usual in layout.bare:
            if len(usual) == width:
                return _TableHeader(line_number=0, delimiter=delimiter, texts=usual)
    raise InputError(
        f"found no header row with the columns {', '.join(layout.required)} (the file must be UTF-8 text)"
    )


def _value_rows(lines: list[str], header: _TableHeader) -> tuple[list[int], list[list[str]]]:
    """The line numbers and the cells of the rows under the header, but for blanks, comments and units."""
    headings = header.headings
    width = len(headings)
    line_numbers: list[int] = []
    rows: list[list[str]] = []
    below_header = _split(lines[header.line_number :], header.delimiter)
    for number, row in enumerate(below_header, start=header.line_number + 1):
        is_units = not rows and is_row_of_units(row, headings)
        if is_units or not any(row) or _COMMENT.match(row[0]):
            continue
        if len(row) < width or any(row[width:]):
            raise InputError(f"row {number} has {len(row)} values, but there are {width} columns")
        line_numbers.append(number)
        rows.append(row)
    if not rows:
        raise InputError("there are no rows of numbers")
    return line_numbers, rows


def _scales(preamble: Sequence[str], header: _TableHeader) -> dict[str, float]:
    """The columns' units, from the header and the other lines that come before the values."""
    headings = header.headings
    unit_rows = []
    remarks = []
    for number, line in enumerate(preamble, start=1):
        if number == header.line_number:
            continue
        cells = _uncommented_cells(line, header.delimiter)
        if is_row_of_units(cells, headings):
            unit_rows.append(cells)
        else:
            remarks.append(line)
    return unit_scales(headings, unit_rows, remarks)


def _numbers(cells: list[str], line_numbers: list[int], name: str) -> np.ndarray:
    """A column's values (rows,), with a decimal point or a decimal comma."""
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        plain = cell.replace(",", ".").replace("−", "-").strip()
        try:
            values[index] = float(plain or "nan")
        except ValueError:
            raise InputError(
                f"row {line_numbers[index]}: {name} is {reprlib.repr(cell)}, not a number"
            ) from None

    def first_row_with(mark: str) -> int:
        return next(number for number, cell in zip(line_numbers, cells, strict=True) if mark in cell)

    # With both marks, one of them may part thousands, and a value would be 1000 times too small.
    joined = "".join(cells)
    if "," in joined and "." in joined:
        raise InputError(
            f"{name} has a comma in row {first_row_with(',')} and a point in row {first_row_with('.')}; "
            "use one decimal mark"
        )
    return values
