"""Settings that come from a file."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import read_yaml
from drillyard.settings import normal_key


def read_settings(path: Path) -> dict[str, Any]:
    """A file of settings, with its keys as we spell them."""
    content = read_yaml(path)
    values = {normal_key(key): value for key, value in content.items()}
    if len(values) < len(content):
        raise InputError(f"{path}: a key is given twice, in two spellings")
    refuse_code(values, path)
    return values


def refuse_code(values: Mapping[str, Any], source: object) -> None:
    """A file may not make us run code: only whoever starts a training can name a reward function."""
    reward = str(values.get("reward", ""))
    if ":" in reward:
        raise InputError(
            f"{source} names code to run, which a file may not do; "
            f"if you trust it, give it yourself: --set {shlex.quote(f'reward={reward}')}"
        )
