"""What a table's columns hold and in which units, from its header and the rows round that."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from drillyard.core.errors import InputError
from drillyard.dmp.units import Quantity, bare, unit_of

QUANTITIES: dict[str, Quantity] = {"t": "time", "x": "length", "y": "length", "z": "length"}
_BASE_UNITS = {"time": "seconds", "length": "metres"}
_BRACKETED = re.compile(r"(?P<name>.*?)\s*[(\[{<](?P<unit>.*)[)\]}>]")
_SUFFIXED = re.compile(r"(?P<name>.+?)(?:[ _]in)?[ _/,.:-]+(?P<unit>[^ _/,.:-]+)")
_JOINED = re.compile(r"(?P<name>time|timestamp|[xyz])(?P<unit>.+)")
# "Units: mm" speaks of the table. So does "in mm" or "(mm)", unless it stands beside a number of its own.
_STATED = re.compile(r"\bunits?\b(.*)|(?<!\d)(?<!\d )(?:\bin |[(\[])(\w+)\b(?!\W*\d)")
_SPELLINGS = {
    r"time|timestamp|stamp": "t",
    r"(?:pose)?(?:p|pos|position)([xyz])": r"\1",
    r"(?:pose)?(?:quat|quaternion|orientation)([wxyz])": r"q\1",
}


class Heading(NamedTuple):
    name: str
    unit: str


def heading_of(text: str) -> Heading:
    """A column's name as we spell it, and the unit that its heading gives, if any.

    >>> heading_of("Pos X [mm]"), heading_of("time_in_seconds")
    (Heading(name='x', unit='mm'), Heading(name='t', unit='seconds'))
    """
    text = " ".join(text[:100].lower().split())
    name, unit = text, ""
    if parts := _BRACKETED.fullmatch(text):
        name, unit = parts["name"], parts["unit"]
    for pattern in (_SUFFIXED, _JOINED):
        if not unit and (parts := pattern.fullmatch(text)) and unit_of(parts["unit"]):
            name, unit = parts["name"], parts["unit"]
    name = re.sub(r"[\W_]", "", name)
    for spelling, usual in _SPELLINGS.items():
        if spelled := re.fullmatch(spelling, name):
            name = spelled.expand(usual)
    return Heading(name, unit)


def is_row_of_units(cells: Sequence[str], headings: Sequence[Heading]) -> bool:
    """Whether a row gives units for the time and the positions, or dashes, and no number or prose."""
    measured = [cell for cell, heading in zip(cells, headings, strict=False) if heading.name in QUANTITIES]
    has_number = any(re.match(r"[-+−]?[.,]?\d", cell.strip("#% ")) for cell in measured)
    is_whole = len(measured) == sum(heading.name in QUANTITIES for heading in headings)
    has_prose = any(" " in bare(cell) for cell in measured)
    only_dashes = all(cell.strip() and not bare(cell) for cell in measured)
    return is_whole and not has_number and not has_prose and (any(map(unit_of, measured)) or only_dashes)


def scales(
    headings: Sequence[Heading], unit_rows: Sequence[Sequence[str]], remarks: Sequence[str]
) -> dict[str, float]:
    """What to multiply the time and each position by, to get seconds and metres.

    A column's unit comes from its heading and from `unit_rows`, which must agree. If those give none, it
    comes from `remarks`, such as a title line that says "units: mm".
    """
    sizes: dict[str, float | None] = {}
    for index, (name, unit) in enumerate(headings):
        if name in QUANTITIES:
            given = [unit, *(row[index] for row in unit_rows if index < len(row))]
            named = [text for text in given if bare(text)]
            sizes[name] = _size(name, named or _remarked(remarks, QUANTITIES[name]))
    positions = {name: size for name, size in sizes.items() if name != "t"}
    unstated = [name for name, size in positions.items() if size is None]
    if unstated and any(size not in (None, 1) for size in positions.values()):
        raise InputError(
            f"{unstated[0]} has no unit, but another position is not in metres; give each its unit"
        )
    return {name: size or 1.0 for name, size in sizes.items()}


def _size(name: str, texts: Sequence[str]) -> float | None:
    """The size of the one unit that all of `texts` spell."""
    quantity = QUANTITIES[name]
    sizes = set()
    for text in texts:
        unit = unit_of(text)
        if unit is None or unit.quantity != quantity:
            raise InputError(
                f"{name} is in {text.strip()[:40]!r}, but must be in {_BASE_UNITS[quantity]} or another usual "
                f"unit of {quantity}"
            )
        sizes.add(unit.size)
    if len(sizes) > 1:
        raise InputError(
            f"{name} is given in different units: {' and '.join(dict.fromkeys(map(bare, texts)))}"
        )
    return sizes.pop() if sizes else None


def _remarked(remarks: Sequence[str], quantity: Quantity) -> list[str]:
    """The units of `quantity` that free text states, as in "Length units: mm", "in inches" or "(ms)"."""
    phrases = ["".join(parts) for remark in remarks for parts in _STATED.findall(remark[:1000].lower())]
    # Within a phrase "in" is a preposition, unless it stands alone or last.
    words = [
        word for phrase in phrases for word in re.findall(r"[^\W\d]+", re.sub(r"\bin\s+(?=\w)", "", phrase))
    ]
    return [word for word in words if (unit := unit_of(word)) and unit.quantity == quantity]
