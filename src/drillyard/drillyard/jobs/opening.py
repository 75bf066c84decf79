"""Opens a policy together with the task that it is for."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from drillyard.core.errors import InputError
from drillyard.policy.files import POLICY_FILE, load_policy, shipped_or_own
from drillyard.policy.function import BatchFunction, function_policy
from drillyard.policy.policy import Policy
from drillyard.runs.folder import RUN_FILE, Run
from drillyard.runs.migrations import migrated_settings
from drillyard.settings.files import refuse_code
from drillyard.skills import Skill, find_skill

DEFAULT_SKILL = "nav"
PolicySource = str | os.PathLike | Policy | BatchFunction


class OpenedPolicy(NamedTuple):
    policy: Policy
    skill: Skill
    settings: Any  # of the task to try it on


def open_policy(path: str | os.PathLike, given: Mapping[str, Any]) -> OpenedPolicy:
    """A run's or model's policy, its skill, and the settings that it was trained with under those `given`."""
    source = shipped_or_own(path)
    return _with_task(with_kept_files(load_policy(source), source), path, given)


def open_any_policy(source: PolicySource, skill_name: str | None, given: Mapping[str, Any]) -> OpenedPolicy:
    """The same for a `Policy` or a function too. `skill_name` is for one that does not say what it is for."""
    if isinstance(source, str | os.PathLike):
        opened = open_policy(source, given)
    elif isinstance(source, Policy):
        about = {"skill": skill_name or DEFAULT_SKILL, **source.about}
        opened = _with_task(dataclasses.replace(source, about=about), "the policy", given)
    elif callable(source):
        opened = _open_function(source, find_skill(skill_name or DEFAULT_SKILL), given)
    else:
        raise InputError(
            "policy: expected a path, a Policy, or a function from observations to actions such as a model's "
            f"predict, got a {type(source).__name__}"
        )
    if skill_name and find_skill(skill_name) is not opened.skill:
        raise InputError(f"skill: this policy is for {opened.skill.name}, not {skill_name}")
    return opened


def _open_function(function: BatchFunction, skill: Skill, given: Mapping[str, Any]) -> OpenedPolicy:
    """It is tried on the task that a training with these settings would have."""
    skill.refuse_conflicts(given)
    defaults = skill.defaults(lambda name: skill.schema.pick(given, name))
    settings = skill.configure_evaluation(defaults, given)
    return OpenedPolicy(function_policy(function, skill.interface(settings)), skill, settings)


def _with_task(policy: Policy, source: object, given: Mapping[str, Any]) -> OpenedPolicy:
    skill, stored = skill_and_settings(policy)
    refuse_code(stored, source, replaced=["reward", *given])  # no evaluation runs a user's reward
    skill.refuse_conflicts(given)
    return OpenedPolicy(policy, skill, skill.configure_evaluation(stored, given))


def skill_and_settings(policy: Policy) -> tuple[Skill, dict[str, Any]]:
    """Those that it was trained with."""
    skill = find_skill(policy.about.get("skill", DEFAULT_SKILL))
    return skill, migrated_settings(skill.name, policy.about.get("settings", {}))


def with_kept_files(policy: Policy, path: Path) -> Policy:
    """If the policy's `path` lies in a run, its settings name the run's own copies of their files."""
    folder = path.parent if path.name == POLICY_FILE else path
    if not (folder / RUN_FILE).exists():
        return policy
    run = Run(folder)
    about = {**policy.about, "skill": run.record.skill, "settings": run.settings}
    return dataclasses.replace(policy, about=about)
