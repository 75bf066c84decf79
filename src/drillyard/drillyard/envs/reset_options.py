"""The `options` of Gymnasium's `reset`."""

from collections.abc import Mapping
from typing import Any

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
