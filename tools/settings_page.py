"""Prints docs/settings.md from the settings' declarations. `make docs` runs it."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

from drillyard.dmp.settings import PlanSettings
from drillyard.gym.presets import PRESETS as GYM_PRESETS
from drillyard.nav.drive.status import SafetySettings
from drillyard.settings import Description, as_dict, describe
from drillyard.skills import SKILLS, Skill, find_skill

HEAD = """# Settings

Give a setting as `--set KEY=VALUE`, in a YAML file with `--config`, as a keyword in Python, or as a ROS parameter.
Named options win over `--set`, which wins over the file, which wins over the preset. A node's further parameters
are described by `ros2 param describe NODE NAME`. `make docs` writes this page.

Each training's table has the task's settings, then the algorithm's, then the loop's."""

# Beside a skill's defaults, those that follow from another choice.
PPO = {"`ppo`, if other": {"algo": "ppo"}}
DQN = {"`dqn`, if other": {"algo": "dqn"}}
OTHER_COLUMNS = {
    "nav": {"`manual`, if other": {"preset": "manual"}} | PPO,
    "pilot": DQN | PPO,
    "reach": PPO,
    "gym": DQN | PPO,
}


def table(title: str, settings: Mapping[str, Description], columns: Mapping[str, Mapping[str, Any]]) -> str:
    """`columns` holds the settings' values, by heading. Later columns show only what differs from the first."""
    rows = [["Setting", *columns, "Allowed", "Meaning"], ["---"] * (len(columns) + 3)]
    for name, about in settings.items():
        first, *others = (f"`{json.dumps(values[name])}`" for values in columns.values())
        differing = ["" if other == first else other for other in others]
        meaning = f"{about.help} [{about.unit}]" if about.unit else about.help
        rows.append([f"`{name}`", first, *differing, about.allowed, meaning])
    lines = [f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in rows]
    return f"## {title}\n\n" + "\n".join(lines)


def skill_table(name: str) -> str:
    skill = find_skill(name)
    defaults = _of_every_algorithm(skill)
    columns = {"Default": defaults}
    for heading, given in OTHER_COLUMNS.get(name, {}).items():
        columns[heading] = defaults | _configured(skill, given)
    settings = skill.schema.describe()
    for key, about in settings.items():
        users = [algo for algo, kind in skill.schema.algorithms.items() if key in describe(kind.settings)]
        if 0 < len(users) < len(skill.schema.algorithms):
            settings[key] = dataclasses.replace(about, help=f"Only {', '.join(users)}. {about.help}")
    return table(f"`drillyard train {name}`", settings, columns)


def class_table(title: str, cls: type) -> str:
    return table(title, describe(cls), {"Default": as_dict(cls())})


def page() -> str:
    tables = [
        *map(skill_table, SKILLS),
        class_table("`drillyard plan`", PlanSettings),
        class_table("`dqn_drive`", SafetySettings),
    ]
    return "\n\n".join([HEAD, *tables])


def _of_every_algorithm(skill: Skill) -> dict[str, Any]:
    """The defaults, with the settings that only another algorithm has, as far as the usual preset gives those."""
    own = _configured(skill, {})
    preset = GYM_PRESETS["td3"] if skill.name == "gym" else skill.defaults(own.get)
    values: dict[str, Any] = {}
    for algo in skill.schema.algorithms:
        values |= skill.schema.build(preset, {"algo": algo}).flat()
    return values | own


def _configured(skill: Skill, given: Mapping[str, Any]) -> dict[str, Any]:
    if skill.name != "gym":
        return skill.configure(given).flat()
    algo = given.get("algo", "sac")  # it has no environment to ask, and shows those of continuous actions
    return skill.schema.build(GYM_PRESETS[algo], {"algo": algo}).flat()


if __name__ == "__main__":
    print(page())
