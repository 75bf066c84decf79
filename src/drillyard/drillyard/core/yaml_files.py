"""Reads users' YAML: data only, within limits, with no key silently overridden."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes, write_text

MAX_MEGABYTES = 4
MAX_DEPTH = 32
MAX_VALUES = 1_000_000


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path, last_key_wins: bool = False) -> dict[str, Any]:
    """The keys and values in a YAML file; an empty file has none.

    `last_key_wins` is for another program's file, which must mean to us what it means to that program.
    """
    content = parse_yaml(read_bytes(path, MAX_MEGABYTES), path, last_key_wins)
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: expected lines of the form 'key: value'")
    return content or {}


def parse_yaml(text: str | bytes, source: object, last_key_wins: bool = False) -> Any:
    """The value that `text` spells. Errors begin with `source`."""
    try:
        _check_limits(text)
        return yaml.load(text, yaml.CSafeLoader if last_key_wins else _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{source}: not UTF-8 text ({error.reason} at byte {error.position})") from None
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None


def write_yaml(path: Path, content: Mapping[str, Any]) -> None:
    """Replace `path` atomically, keeping the order of the keys."""
    write_text(path, yaml.safe_dump(dict(content), sort_keys=False, allow_unicode=True))


def _check_limits(text: str | bytes) -> None:
    """Count values with aliases expanded, before anything is built from them."""
    count = 0
    open_collections: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        count += anchor_sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, count_before = open_collections.pop()
            anchor_sizes[anchor] = count - count_before
        if len(open_collections) > MAX_DEPTH:
            raise ValueError(f"nested deeper than the limit of {MAX_DEPTH} levels")
        if count > MAX_VALUES:
            raise ValueError(f"holds more than the limit of {MAX_VALUES:,} values")
