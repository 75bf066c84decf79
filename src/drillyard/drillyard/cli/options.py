"""Options that several commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import parse_yaml
from drillyard.settings import Description, normal_key
from drillyard.settings.files import read_settings

PATH = click.Path(path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")


def setting_options(settings: Mapping[str, Description], *names: str) -> list[click.Parameter]:
    """An option for each named setting, then --config and --set for all of them.

    The command receives them as keyword arguments, which `given_settings` merges.
    """
    texts = {}
    for name in names:
        about = settings[name]
        default = "" if about.default in (None, "") else f"  [default: {about.default}]"
        texts[name] = ("|".join(map(str, about.choices)) or name.upper(), about.help + default)
    return named_options(texts)


def named_options(texts: Mapping[str, tuple[str, str]]) -> list[click.Parameter]:
    """The same, from each setting's placeholder and help."""
    named = [
        click.Option([f"--{name.replace('_', '-')}"], metavar=metavar, help=text)
        for name, (metavar, text) in texts.items()
    ]
    return [
        *named,
        click.Option(["--config"], type=PATH, metavar="FILE", help="A YAML file of settings."),
        click.Option(["--set", "assignments"], multiple=True, metavar="KEY=VALUE", help="Any one setting."),
    ]


def given_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """What the user chose. Named options win over --set, which wins over --config."""
    named = dict(options)
    config = named.pop("config")
    assignments = named.pop("assignments")
    given = read_settings(config) if config else {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, got {assignment!r}")
        given[normal_key(key)] = parse_yaml(value, source=f"--set {key}")
    return given | {name: value for name, value in named.items() if value is not None}
