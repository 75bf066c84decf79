"""The units of time and length that tables name, in their usual spellings.

>>> unit_of("[Millimetres]")
Unit(quantity='length', size=0.001)
>>> unit_of("furlongs") is None
True
"""

import re
import unicodedata
from typing import Literal, NamedTuple

Quantity = Literal["time", "length"]

MAX_NAME_CHARACTERS = 100  # Longer text is cut, so that the patterns stay quick.


class Unit(NamedTuple):
    quantity: Quantity
    size: float  # In seconds or metres.


# The keys of both tables are regular expressions.
_PREFIXES = {
    "": 1.0,
    "k|kilo": 1e3,
    "d|deci": 0.1,
    "c|centi": 1e-2,
    "m|milli": 1e-3,
    "u|μ|micro": 1e-6,
    "n|nano": 1e-9,
}
_SPELLINGS = {
    **{f"({prefix})(m|meters?|metres?)": Unit("length", size) for prefix, size in _PREFIXES.items()},
    **{f"({prefix})(s|secs?|seconds?)": Unit("time", size) for prefix, size in _PREFIXES.items()},
    'in|inch|inches|"': Unit("length", 0.0254),
    "ft|foot|feet": Unit("length", 0.3048),
    "millis": Unit("time", 1e-3),
    "micros": Unit("time", 1e-6),
    "nanos": Unit("time", 1e-9),
    "mins?|minutes?": Unit("time", 60.0),
    "h|hrs?|hours?": Unit("time", 3600.0),
}
_PATTERNS = {re.compile(spelling): unit for spelling, unit in _SPELLINGS.items()}
_TRIMMINGS = "#%()[]{}<>/.- \t\N{EN DASH}\N{EM DASH}"
# The "in" of "in mm", the "units:" of "units: mm", and the gap in "milli-metres".
_FILLER = re.compile(r"^in +|^units?\b[ :=]*|(?<=[a-z])[ -](?=met|sec)")


def bare(text: str) -> str:
    """A unit's name without the brackets, full stops or words round it; empty for a mark that means none."""
    name = unicodedata.normalize("NFKC", text[:MAX_NAME_CHARACTERS]).lower().strip(_TRIMMINGS)
    return _FILLER.sub("", name).strip("()[] ")


def unit_of(text: str) -> Unit | None:
    """The unit that `text` spells, if it is one of time or length."""
    name = bare(text)
    for pattern, unit in _PATTERNS.items():
        if pattern.fullmatch(name):
            return unit
    return None
