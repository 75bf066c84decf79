"""Options that several commands share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import parse_yaml, read_settings
from drillyard.settings import describe, normal_key

PATH = click.Path(path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")


def setting_options(cls: type, *names: str) -> Callable[[Callable], Callable]:
    """An option for each named setting of `cls`, then --config and --set for all of them.

    The command receives them as keyword arguments, which `given_settings` merges.
    """
    texts = {}
    for name in names:
        about = describe(cls)[name]
        default = "" if about.default in (None, "") else f"  [default: {about.default}]"
        texts[name] = ("|".join(map(str, about.choices)) or name.upper(), about.help + default)
    return named_options(texts)


def named_options(texts: Mapping[str, tuple[str, str]]) -> Callable[[Callable], Callable]:
    """The same, from each setting's placeholder and help."""
    options = [
        click.option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
        for name, (metavar, text) in texts.items()
    ]
    options.append(click.option("--config", type=PATH, metavar="FILE", help="A YAML file of settings."))
    options.append(
        click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any one setting.")
    )

    def decorate(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """What the user chose. Named options win over --set, which wins over --config."""
    named = dict(options)
    config, assignments = named.pop("config"), named.pop("assignments")
    given = read_settings(config) if config else {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, got {assignment!r}")
        given[normal_key(key)] = parse_yaml(value, source=f"--set {key}")
    return given | {name: value for name, value in named.items() if value is not None}
