"""Saves a policy for other programs."""

import dataclasses
from pathlib import Path

from drillyard.core.errors import InputError
from drillyard.core.notices import notify
from drillyard.jobs.opening import skill_and_settings, with_kept_files
from drillyard.policy.files import load_with_layers, shipped_or_own
from drillyard.policy.policy import Policy
from drillyard.settings.files import refuse_code

EXPORT_SUFFIXES = (".onnx", ".keras", ".h5")


def export(run_or_model: Path, file: Path) -> None:
    """Save a policy as an ONNX or Keras file that says what it is for."""
    if file.suffix not in EXPORT_SUFFIXES:
        raise InputError(f"{file}: an ONNX file ends in .onnx, and a Keras file ends in .keras or .h5")
    source = shipped_or_own(run_or_model).absolute()
    policy = with_kept_files(load_with_layers(source), source)
    if policy.kind == "table":
        raise InputError("this policy is a table, not a network, so it has no ONNX or Keras form")
    if file.suffix == ".onnx":
        _export_onnx(policy, file)
    else:
        from drillyard.learn.deep.export import write_keras_file

        write_keras_file(policy, file)


def _export_onnx(policy: Policy, file: Path) -> None:
    """Its reader has no Drillyard to ask, so an older or foreign policy gets the interface that `eval` gives it."""
    from drillyard.policy.onnx_files.writing import write_onnx_file

    skill, stored = skill_and_settings(policy)
    settings = skill.schema.build(stored).task
    if not policy.interface:
        refuse_code(stored, "the policy", replaced=["reward"])
        interface = skill.interface(settings)
        about = {**policy.about, "skill": skill.name, "settings": stored}
        try:
            policy = dataclasses.replace(policy, about=about, interface=interface)
        except InputError as error:
            notify(f"{file} will not describe its observations and actions, since {error}.")
    write_onnx_file(policy, skill.constants(policy, settings), file)
