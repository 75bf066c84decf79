"""Reads PLY files. trimesh cannot read PCL's empty elements, nor binary faces that differ in their corners.

The header declares elements, such as vertices and faces, each with a count of records and their properties.
A property is a number or a list of numbers. The body holds the records, element after element.
"""

import dataclasses
import re
from typing import Literal

import numpy as np

BYTE_ORDERS: dict[str, Literal["<", ">", "="]] = {
    "binary_little_endian": "<",
    "binary_big_endian": ">",
    "ascii": "=",
}
# The sized names, such as uint8 and float32, are NumPy's too.
TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "float": "float32",
    "double": "float64",
}
CORNER_LISTS = ("vertex_indices", "vertex_index")
MAX_HEADER_BYTES = 1_000_000
_HEADER_END = re.compile(rb"^end_header[ \t]*\r?\n", re.MULTILINE)


@dataclasses.dataclass(frozen=True)
class _Property:
    name: str
    kind: np.dtype
    length_kind: np.dtype | None  # A list begins with its length.


@dataclasses.dataclass(frozen=True)
class _Element:
    name: str
    count: int
    properties: list[_Property]


def read_ply(content: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The vertices (count, 3), and the indices (count, 3) of the triangles' corners. Raises ValueError."""
    end = _HEADER_END.search(content, endpos=MAX_HEADER_BYTES)
    if not end:
        raise ValueError("it has no header")
    is_text, elements = _header(content[: end.start()].decode(errors="replace"))
    body = content[end.end() :]
    if is_text:  # Made binary, so that one reader serves both.
        body = np.array(body.split(), dtype=float).tobytes()

    offset = 0
    runs: dict[str, list[np.ndarray]] = {}
    for element in elements:
        runs[element.name], offset = _records(body, offset, element)
    if body[offset:].strip():
        raise ValueError("it holds more than its header promises")
    if runs.get("tristrips"):
        raise ValueError("it has triangle strips; save it with faces")
    vertices = [np.column_stack([run[axis] for axis in "xyz"]) for run in runs.get("vertex", [])]
    triangles = [_fans(run) for run in runs.get("face", [])]
    return np.vstack([np.empty((0, 3)), *vertices]), np.vstack([np.empty((0, 3), int), *triangles])


def _header(text: str) -> tuple[bool, list[_Element]]:
    """Whether the body is text, and its elements. Text is parsed first, so its values are all doubles."""
    lines = [line.split() for line in text.splitlines()]
    form = next((words[1] for words in lines if words[:1] == ["format"]), "")
    if form not in BYTE_ORDERS:
        raise ValueError(f"its format must be one of {', '.join(BYTE_ORDERS)}")
    is_text = form == "ascii"

    def kind(name: str) -> np.dtype:
        numpy_name = "float64" if is_text else TYPES.get(name, name)
        return np.dtype(numpy_name).newbyteorder(BYTE_ORDERS[form])

    elements: list[_Element] = []
    for words in lines:
        match words:
            case ["element", name, count]:
                elements.append(_Element(name, int(count), []))
            case ["property", "list", length, value, name]:
                elements[-1].properties.append(_Property(name, kind(value), kind(length)))
            case ["property", value, name]:
                elements[-1].properties.append(_Property(name, kind(value), length_kind=None))
    return is_text, elements


def _records(body: bytes, offset: int, element: _Element) -> tuple[list[np.ndarray], int]:
    """The element's records, in runs whose lists are equally long, and the offset of what follows them.

    NumPy reads records of one layout at once. So assume that the next ones are all like the first, and keep
    them up to the first whose lists have another length.
    """
    runs = []
    left = element.count if element.properties else 0
    most_at_once = left
    while left > 0:
        layout, length_fields = _layout(body, offset, element)
        count = min(most_at_once, left, (len(body) - offset) // layout.itemsize)
        if not count:
            raise ValueError(
                f"it ends after {element.count - left:,} of its {element.count:,} {element.name} rows"
            )
        run = np.frombuffer(body, layout, count, offset)
        for field in length_fields:
            differs = run[field] != run[field][0]
            if differs.any():
                run = run[: differs.argmax()]
        runs.append(run)
        offset += run.nbytes
        left -= len(run)
        most_at_once = 2 * len(run)  # Or a file of short runs would be read to its end for each of them.
    return runs, offset


def _layout(body: bytes, offset: int, element: _Element) -> tuple[np.dtype, list[str]]:
    """The fields of the record at `offset`, and the names of those that hold a list's length."""
    fields: list[tuple] = []
    length_fields = []
    for index, declared in enumerate(element.properties):
        name = f"padding {index}" if declared.name == "_" else declared.name
        if declared.length_kind is None:
            fields.append((name, declared.kind))
            offset += declared.kind.itemsize
            continue
        is_cut_short = offset + declared.length_kind.itemsize > len(body)
        length = 0 if is_cut_short else int(np.frombuffer(body, declared.length_kind, 1, offset)[0])
        length_field = f"length {index}"
        length_fields.append(length_field)
        fields.append((length_field, declared.length_kind))
        fields.append((name, declared.kind, (length,)))
        offset += declared.length_kind.itemsize + length * declared.kind.itemsize
    return np.dtype(fields), length_fields


def _fans(faces: np.ndarray) -> np.ndarray:
    """Triangles (count, 3) that cover faces with equally many corners, fanning out from each one's first."""
    name = next((name for name in CORNER_LISTS if name in (faces.dtype.names or ())), None)
    if name is None:
        raise ValueError(f"its faces have no {CORNER_LISTS[0]}")
    corners = faces[name].astype(int)
    seconds = np.arange(1, corners.shape[1] - 1)
    fan = np.column_stack([np.zeros_like(seconds), seconds, seconds + 1])
    return corners[:, fan].reshape(-1, 3)
