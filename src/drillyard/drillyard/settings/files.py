"""Settings that come from a file."""

import json
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import read_yaml
from drillyard.settings import normal_key

CODE_SETTINGS = ("reward", "observations", "env")


def read_settings(path: Path) -> dict[str, Any]:
    """A file of settings, with its keys as we spell them."""
    content = read_yaml(path)
    values = {normal_key(key): value for key, value in content.items()}
    if len(values) < len(content):
        raise InputError(f"{path}: a key is given twice, in two spellings")
    refuse_code(values, path)
    return values


def named_code(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of these settings that name a user's own code, as FILE.py:NAME or MODULE:NAME.

    >>> named_code({"reward": "wary", "observations": ["goal_angle", "mine.py:nearest"], "seed": 3})
    {'observations': ['goal_angle', 'mine.py:nearest']}
    """
    spelled = {normal_key(key): value for key, value in values.items()}
    return {key: spelled[key] for key in CODE_SETTINGS if ":" in str(spelled.get(key))}


def refuse_code(values: Mapping[str, Any], source: object, replaced: Iterable[str] = ()) -> None:
    """A file may not make us run code: only whoever starts a job can name it. `replaced` keys will not be used."""
    unused = set(map(normal_key, replaced))
    for key, value in named_code(values).items():
        if key not in unused:
            text = value if isinstance(value, str) else json.dumps(value, default=str)
            raise InputError(
                f"{source} names code to run, which a file may not do; "
                f"if you trust it, give it yourself, as a node's parameter or with "
                f"--set {shlex.quote(f'{key}={text}')}"
            )
