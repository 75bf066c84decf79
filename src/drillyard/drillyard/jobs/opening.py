"""Opens a policy together with the task that it is for."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from drillyard.policy.files import POLICY_FILE, load_policy, shipped_or_own
from drillyard.policy.policy import Policy
from drillyard.runs.folder import RUN_FILE, Run
from drillyard.runs.migrations import migrated_settings
from drillyard.settings.files import refuse_code
from drillyard.skills import Skill, find_skill


class OpenedPolicy(NamedTuple):
    policy: Policy
    skill: Skill
    settings: Any  # of the task to try it on


def open_policy(path: str | os.PathLike, given: Mapping[str, Any]) -> OpenedPolicy:
    """A run's or model's policy, its skill, and the settings that it was trained with under those `given`."""
    source = shipped_or_own(path)
    policy = with_kept_files(load_policy(source), source)
    skill, stored = skill_and_settings(policy)
    refuse_code(stored, path, replaced=["reward", *given])  # no evaluation runs a user's reward
    skill.refuse_conflicts(given)
    return OpenedPolicy(policy, skill, skill.configure_evaluation(stored, given))


def skill_and_settings(policy: Policy) -> tuple[Skill, dict[str, Any]]:
    """Those that it was trained with."""
    skill = find_skill(policy.about.get("skill", "nav"))
    return skill, migrated_settings(skill.name, policy.about.get("settings", {}))


def with_kept_files(policy: Policy, path: Path) -> Policy:
    """If the policy's `path` lies in a run, its settings name the run's own copies of their files."""
    folder = path.parent if path.name == POLICY_FILE else path
    if not (folder / RUN_FILE).exists():
        return policy
    run = Run(folder)
    about = {**policy.about, "skill": run.record.skill, "settings": run.settings}
    return dataclasses.replace(policy, about=about)
