"""Loads the code that a user's own setting names. `files.refuse_code` keeps stored settings from getting here."""

import importlib
import runpy
from pathlib import Path
from typing import Any

from drillyard.core.errors import InputError


def load_names(key: str, place: str) -> dict[str, Any]:
    """All that a `FILE.py` or a `MODULE` defines."""
    try:
        if place.endswith(".py"):
            return runpy.run_path(str(Path(place).expanduser()))
        return vars(importlib.import_module(place))
    except Exception as error:
        raise InputError(f"{key}: cannot load {place}: {type(error).__name__}: {error}") from error


def load_named(key: str, name: str) -> Any:
    """What `FILE.py:NAME` or `MODULE:NAME` names, whose code this runs. Errors begin with the setting's `key`.

    >>> load_named("reward", "math:sqrt")(9)
    3.0
    """
    place, _, attribute = name.rpartition(":")
    names = load_names(key, place)
    if attribute not in names:
        raise InputError(f"{key}: {place} has no function {attribute!r}")
    return names[attribute]
