"""A trial is an ordinary run folder. It is made on the caller's machine, trained anywhere, and sent back."""

import dataclasses
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from drillyard import __version__
from drillyard.core.errors import InputError
from drillyard.core.files import write_files
from drillyard.jobs import Job, conclude
from drillyard.jobs.curriculum import with_last_world
from drillyard.learn.learner import Transition
from drillyard.learn.loop import Observer, Training
from drillyard.learn.tally import EndedEpisodes
from drillyard.runs.folder import EVALUATION_FILE, RUN_FILE, Run, with_copies
from drillyard.settings.ignored import IgnoredSetting
from drillyard.skills import Skill, find_skill
from drillyard.sweep.file import Sweep, Variant

SENDING_PERIOD = 30.0
Files = dict[str, bytes]


class Trial(NamedTuple):
    variant: int
    seed: int
    folder: Path

    @property
    def is_finished(self) -> bool:
        return (self.folder / EVALUATION_FILE).exists()


def prepare_trials(sweep: Sweep, out: Path) -> list[Trial]:
    """Check every trial's settings, and then make the run folders that `out` lacks."""
    jobs = {}
    # Each setting must have an effect on some trial, and an entry's own on one of that entry's.
    unused: dict[tuple[str, int | None], str] = {}
    used = set()
    for index, variant in enumerate(sweep.variants):
        source = f"{sweep.path}: {variant.name}" if variant.name else sweep.path
        for seed in sweep.seeds:
            trial = Trial(index, seed, out / f"variant{index + 1}-seed{seed}")
            is_begun = (trial.folder / RUN_FILE).exists()
            try:
                values, ignored = _without_ignored(variant.skill, sweep.settings(variant, seed))
                variant.skill.refuse_conflicts(values)
                jobs[trial] = Job.new(variant.skill, values, None if is_begun else trial.folder)
            except InputError as error:
                raise InputError(f"{source}: {error}") from None
            if is_begun:
                _require_same(Run(trial.folder), jobs[trial], values)
        used |= {_origin(name, variant) for name in values}
        unused |= {_origin(name, variant): f"{source}: {reason}" for name, reason in ignored.items()}
    for origin, reason in unused.items():
        if origin not in used:
            raise InputError(reason)
    for job in jobs.values():
        if job.out:
            job.create_run()
    return list(jobs)


def _origin(name: str, variant: Variant) -> tuple[str, int | None]:
    """A setting's name, and the entry of `variants` that gives it, if one does."""
    return name, variant.entry if name in variant.listed else None


def _without_ignored(
    skill: Skill, values: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, IgnoredSetting]]:
    """A sweep over learners may set what only one of them uses. Also returns why each setting was dropped."""
    ignored: dict[str, IgnoredSetting] = {}
    while True:
        kept = {name: value for name, value in values.items() if name not in ignored}
        try:
            Job.new(skill, kept)
        except IgnoredSetting as error:
            if error.name not in kept:
                raise
            ignored[error.name] = error
        else:
            return kept, ignored


def _require_same(run: Run, job: Job, given: Mapping[str, Any]) -> None:
    stored = run.record.settings
    if run.record.skill == job.skill.name and run.record.versions.get("drillyard") != __version__:
        # Defaults may change between releases, and a trial keeps those that it began with.
        config = job.skill.schema.build(stored, with_last_world(job.skill, given))
        job = dataclasses.replace(job, config=config, run=run)
    inputs = {key: files for key, files in job.inputs().items() if key in run.record.inputs}
    copies = {key: run.record.inputs[key] for key in inputs}  # a file counts by its content, not by its path
    begun = with_copies(stored, copies)
    wanted = with_copies(job.config.flat(), copies)
    changed = [key for key, value in wanted.items() if begun.get(key, value) != value]
    for key, files in inputs.items():
        if not files.items() <= pack(run.path, files).items():
            changed.append(key)
    if run.record.skill != job.skill.name or changed:
        what = changed[0] if run.record.skill == job.skill.name else "skill"
        raise InputError(
            f"{run.path} was begun with another {what}; give this sweep a folder of its own with --out"
        )


def pack(folder: Path, names: Mapping[str, Any] | None = None) -> Files:
    """The folder's files, or those named. The evaluation comes last, since it marks a trial as finished."""
    paths = [folder / name for name in names] if names else folder.rglob("[!.]*")
    ordered = sorted(filter(Path.is_file, paths), key=lambda path: path.name == EVALUATION_FILE)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in ordered}


def train_trial(files: Files, home: str, code: Mapping[str, Any], send: Callable[[Files], None]) -> None:
    """Train the run in `files`, whose folder is `home`, and `send` it back now and then and at the end.

    `code` holds the settings that name the user's code, which a run's own files may not give.
    """

    def send_changes(now: Files) -> None:  # an arm's meshes can outweigh all the rest
        send({name: content for name, content in now.items() if files.get(name) != content})

    with tempfile.TemporaryDirectory(prefix="drillyard-trial-") as name:
        folder = Path(name)
        write_files(folder, files)
        record = Run(folder).record
        own_code = {key: value for key, value in code.items() if key in record.settings}
        job = Job.resumed(find_skill(record.skill), own_code, folder)
        training = job.train(observers=[_Sender(send_changes)])
        training.run.write_evaluation(conclude(training) | {"run": home})
        send_changes(pack(folder))


class _Sender(Observer):
    def __init__(self, send: Callable[[Files], None]) -> None:
        self._send = send
        self._sent = time.monotonic()

    def stepped(self, training: Training, step: Transition, ended: EndedEpisodes | None) -> None:
        if time.monotonic() - self._sent > SENDING_PERIOD:
            self._send(pack(training.run.path))
            self._sent = time.monotonic()
