"""What a table's columns hold and in which units, from its header and the rows round that."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from drillyard.core.errors import InputError
from drillyard.tables.units import MAX_NAME_CHARACTERS, Quantity, bare, unit_of

QUANTITIES: dict[str, Quantity] = {"t": "time", "x": "length", "y": "length", "z": "length"}
MAX_REMARK_CHARACTERS = 1000
MAX_QUOTED_CHARACTERS = 40
_BASE_UNITS = {"time": "seconds", "length": "metres"}

_BRACKETED = re.compile(r"(?P<name>.*?)\s*[(\[{<](?P<unit>.*)[)\]}>]")  # x (mm)
_SUFFIXED = re.compile(r"(?P<name>.+?)(?:[ _]in)?[ _/,.:-]+(?P<unit>[^ _/,.:-]+)")  # x_mm, or x in mm
_JOINED = re.compile(r"(?P<name>time|timestamp|[xyz])(?P<unit>.+)")  # xmm
_PUNCTUATION = re.compile(r"[\W_]")
_NUMBER_START = re.compile(r"[-+−]?[.,]?\d")
# "Units: mm" speaks of the table. So does "in mm" or "(mm)", unless it stands beside a number of its own.
_STATED = re.compile(r"\bunits?\b(.*)|(?<!\d)(?<!\d )(?:\bin |[(\[])(\w+)\b(?!\W*\d)")
# Within a phrase "in" is a preposition. Where it stands alone or last, it means inches.
_PREPOSITION = re.compile(r"\bin\s+(?=\w)")
_WORD = re.compile(r"[^\W\d]+")
# Other programs' names for the columns, and ours.
_SPELLINGS = {
    r"time|timestamp|stamp": "t",
    r"(?:person|pedestrian|ped|agent|track)(?:id)?": "person",
    r"frame(?:id|number)?": "frame",
    r"(?:pose)?(?:p|pos|position)([xyz])": r"\1",
    r"(?:pose)?(?:quat|quaternion|orientation)([wxyz])": r"q\1",
}


class ColumnHeading(NamedTuple):
    name: str
    unit: str  # Empty if the heading gives none.


def heading_of(text: str) -> ColumnHeading:
    """A column's name as we spell it, and the unit that its heading gives, if any.

    >>> heading_of("Pos X [mm]")
    ColumnHeading(name='x', unit='mm')
    >>> heading_of("time_in_seconds")
    ColumnHeading(name='t', unit='seconds')
    """
    tidy = " ".join(text[:MAX_NAME_CHARACTERS].lower().split())
    written = _split_off_unit(tidy)
    name = _PUNCTUATION.sub("", written.name)
    for spelling, ours in _SPELLINGS.items():
        match = re.fullmatch(spelling, name)
        if match:
            name = match.expand(ours)
    return ColumnHeading(name, written.unit)


def is_row_of_units(cells: Sequence[str], headings: Sequence[ColumnHeading]) -> bool:
    """Whether a row gives units for the time and the positions, or dashes, and no number or prose."""
    measured = [cell for cell, heading in zip(cells, headings, strict=False) if heading.name in QUANTITIES]
    is_whole = len(measured) == sum(heading.name in QUANTITIES for heading in headings)
    has_number = any(_NUMBER_START.match(cell.strip("#% ")) for cell in measured)
    has_prose = any(" " in bare(cell) for cell in measured)
    if not is_whole or has_number or has_prose:
        return False
    has_unit = any(unit_of(cell) for cell in measured)
    has_only_dashes = all(cell.strip() and not bare(cell) for cell in measured)
    return has_unit or has_only_dashes


def unit_scales(
    headings: Sequence[ColumnHeading], unit_rows: Sequence[Sequence[str]], remarks: Sequence[str]
) -> dict[str, float]:
    """What to multiply the time and each position by, to get seconds and metres.

    A column's unit comes from its heading and from `unit_rows`, which must agree. If those give none, it
    comes from `remarks`, such as a title line that says "units: mm".
    """
    sizes: dict[str, float | None] = {}
    for index, heading in enumerate(headings):
        if heading.name not in QUANTITIES:
            continue
        in_rows = [row[index] for row in unit_rows if index < len(row)]
        stated = [text for text in (heading.unit, *in_rows) if bare(text)]
        if not stated:
            stated = _remarked_units(remarks, QUANTITIES[heading.name])
        sizes[heading.name] = _unit_size(heading.name, stated)

    positions = {name: size for name, size in sizes.items() if QUANTITIES[name] == "length"}
    unstated = [name for name, size in positions.items() if size is None]
    if unstated and any(size not in (None, 1) for size in positions.values()):
        raise InputError(
            f"{unstated[0]} has no unit, but another position is not in metres; give each its unit"
        )
    return {name: size or 1.0 for name, size in sizes.items()}


def _split_off_unit(text: str) -> ColumnHeading:
    """Whatever is in brackets is meant as a unit. A bare ending is one only if we know it."""
    bracketed = _BRACKETED.fullmatch(text)
    if bracketed and bracketed["unit"]:
        return ColumnHeading(bracketed["name"], bracketed["unit"])
    for pattern in (_SUFFIXED, _JOINED):
        match = pattern.fullmatch(text)
        if match and unit_of(match["unit"]):
            return ColumnHeading(match["name"], match["unit"])
    return ColumnHeading(text, unit="")


def _unit_size(name: str, texts: Sequence[str]) -> float | None:
    """The size of the one unit that all of `texts` spell for the column `name`, or None if there are none."""
    quantity = QUANTITIES[name]
    sizes = set()
    for text in texts:
        unit = unit_of(text)
        if unit is None or unit.quantity != quantity:
            raise InputError(
                f"{name} is in {text.strip()[:MAX_QUOTED_CHARACTERS]!r}, but must be in "
                f"{_BASE_UNITS[quantity]} or another usual unit of {quantity}"
            )
        sizes.add(unit.size)
    if len(sizes) > 1:
        spellings = dict.fromkeys(bare(text) for text in texts)
        raise InputError(f"{name} is given in different units: {' and '.join(spellings)}")
    return sizes.pop() if sizes else None


def _remarked_units(remarks: Sequence[str], quantity: Quantity) -> list[str]:
    """The units of `quantity` that free text states, as in "Length units: mm", "in inches" or "(ms)"."""
    found = []
    for remark in remarks:
        for groups in _STATED.findall(remark[:MAX_REMARK_CHARACTERS].lower()):
            phrase = _PREPOSITION.sub("", "".join(groups))
            for word in _WORD.findall(phrase):
                unit = unit_of(word)
                if unit and unit.quantity == quantity:
                    found.append(word)
    return found
