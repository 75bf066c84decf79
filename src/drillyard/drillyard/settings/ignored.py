"""Refuses a setting that another setting would leave without effect."""

from collections.abc import Mapping
from typing import Any

from drillyard.core.errors import InputError
from drillyard.settings import pick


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
        unchosen = (pick(type(config), values, name) for values in ({}, usual))
        if getattr(config, name) not in unchosen:
            raise IgnoredSetting(name, needs)
