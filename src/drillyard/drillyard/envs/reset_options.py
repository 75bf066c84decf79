"""The `options` of Gymnasium's `reset`."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from drillyard.core.errors import InputError
from drillyard.settings import unknown


def reset_options(options: Mapping[str, Any] | None, **defaults: Any) -> dict[str, Any]:
    """The options over their defaults. Any other is refused, since ignoring it would give other episodes.

    >>> reset_options(None, evaluation=False)
    {'evaluation': False}
    >>> reset_options({"evalution": True}, evaluation=False)
    Traceback (most recent call last):
    drillyard.core.errors.InputError: unknown reset option 'evalution'; did you mean 'evaluation'?
    """
    if options is None:
        return defaults
    if not isinstance(options, Mapping):
        raise InputError(f"reset options are a dict, got {type(options).__name__}")
    for name, value in options.items():
        if name not in defaults:
            raise unknown("reset option", name, defaults)
        if isinstance(defaults[name], bool) and value not in (True, False):
            raise InputError(f"reset option {name}: should be True or False, got {value!r}")
    return defaults | dict(options)


def chosen_rows(options: Mapping[str, Any], count: int, **parts: Sequence[str]) -> dict[str, np.ndarray]:
    """Those of the named options that are given, each with a row of its `parts` for each of `count` robots.

    >>> chosen_rows({"start": None, "goal": [1, 2]}, 2, start=("x", "y", "yaw"), goal=("x", "y"))["goal"]
    array([[1., 2.],
           [1., 2.]])
    """
    given = [name for name in parts if options[name] is not None]
    return {name: _rows(name, options[name], count, parts[name]) for name in given}


def _rows(name: str, value: Any, count: int, parts: Sequence[str]) -> np.ndarray:
    expected = f"reset option {name}: expected the numbers {', '.join(parts)}"
    if count > 1:
        expected += f", once or for each of {count} robots"
    try:
        rows = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{expected}; got {reprlib.repr(value)}") from None
    if rows.shape not in ((len(parts),), (count, len(parts))):
        raise InputError(f"{expected}; got shape {rows.shape}")
    if not np.isfinite(rows).all():
        raise InputError(f"reset option {name}: it holds a value that is not finite")
    return np.broadcast_to(rows, (count, len(parts))).copy()
