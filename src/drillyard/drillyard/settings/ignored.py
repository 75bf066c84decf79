"""Refuses a setting that another setting would leave without effect."""

from collections.abc import Mapping
from typing import Any

from drillyard.core.errors import InputError
from drillyard.settings import own_values, pick


class IgnoredSetting(InputError):
    """A sweep may drop `name` from the variants that have no use for it."""

    def __init__(self, name: str, needs: str) -> None:
        super().__init__(f"{name} would have no effect, since it is only for {needs}; leave it out")
        self.name = name


def refuse_ignored(config: Any, ignored: Mapping[str, str], usual: Mapping[str, Any] = {}) -> None:
    """`ignored` gives, for each setting that `config` makes no use of, what it would need.

    One that has its default, or its value in `usual`, was not chosen: a whole file of settings can be reused.
    """
    for name, needs in ignored.items():
        if is_chosen(type(config), name, getattr(config, name), usual):
            raise IgnoredSetting(name, needs)


def is_chosen(cls: type, name: str, value: Any, usual: Mapping[str, Any]) -> bool:
    """Whether `value` is neither the setting's default nor what `usual` gives it."""
    return value not in (pick(cls, {}, name), pick(cls, own_values(cls, usual), name))
