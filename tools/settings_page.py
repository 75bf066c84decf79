"""Prints docs/settings.md from the settings' declarations. `make docs` runs it."""

import json
from collections.abc import Mapping
from typing import Any

from drillyard.dmp.settings import PlanSettings
from drillyard.nav.drive.pilot import SafetySettings
from drillyard.nav.skill import SKILL as NAV
from drillyard.settings import as_dict, describe
from drillyard.skills import SKILLS, find_skill

HEAD = """# Settings

Give a setting as `--set KEY=VALUE`, in a YAML file with `--config`, as a keyword in Python, or as a ROS parameter.
Named options win over `--set`, which wins over the file, which wins over the preset. A node's further parameters
are described by `ros2 param describe NODE NAME`. `make docs` writes this page."""


def table(title: str, columns: Mapping[str, Any]) -> str:
    """`columns` holds settings of one class, by heading."""
    values = list(map(as_dict, columns.values()))
    rows = [["Setting", *columns, "Allowed", "Meaning"], ["---"] * (len(columns) + 3)]
    for name, about in describe(type(next(iter(columns.values())))).items():
        defaults = [f"`{json.dumps(column[name])}`" for column in values]
        defaults[1:] = ["" if other == defaults[0] else other for other in defaults[1:]]
        rows.append(
            [f"`{name}`", *defaults, about.allowed, about.help + (f" [{about.unit}]" if about.unit else "")]
        )
    return f"## {title}\n\n" + "\n".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in rows
    )


def page() -> str:
    tables = [
        table(
            "`drillyard train nav`",
            {"Default": NAV.configure({}), "`manual`, if other": NAV.configure({"preset": "manual"})},
        )
    ]
    tables += [
        table(f"`drillyard train {name}`", {"Default": find_skill(name).configure({})})
        for name in SKILLS
        if name != "nav"
    ]
    tables += [
        table("`drillyard plan`", {"Default": PlanSettings()}),
        table("`dqn_drive`", {"Default": SafetySettings()}),
    ]
    return "\n\n".join([HEAD, *tables])


if __name__ == "__main__":
    print(page())
