"""A run folder: what was asked for, and what training made of it."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import itertools
import json
import platform
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from drillyard import __version__
from drillyard.core.archive import Arrays, read_arrays, write_arrays
from drillyard.core.errors import InputError
from drillyard.core.files import make_folder, write_files, write_text
from drillyard.core.yaml_files import read_yaml, write_yaml
from drillyard.policy.files import POLICY_FILE, policy_arrays
from drillyard.policy.policy import Policy
from drillyard.runs.migrations import migrated_checkpoint, migrated_settings
from drillyard.settings import REQUIRED, as_dict, build, setting, settings

FORMAT = 2
RUN_FILE = "run.yaml"
CHECKPOINT_FILE = "checkpoint.npz"
EVALUATION_FILE = "evaluation.json"
MODEL_SETTING = "robot"  # its copy lies in a folder of its own, with all that it names
MAX_CHECKPOINT_MEGABYTES = 65_536
LIBRARIES = ("numpy", "numba", "gymnasium", "keras", "tensorflow", "tensorflow-cpu", "mujoco")


@settings
class RunRecord:
    """The content of run.yaml."""

    format: int = setting(FORMAT, "The version of the folder's layout.")
    skill: str = setting(REQUIRED, "What was trained.")
    settings: dict[str, Any] = setting(REQUIRED, "Every setting, the seed among them.")
    inputs: dict[str, str] = setting({}, "For each setting that names a file, the run's own copy.")
    versions: dict[str, str] = setting({}, "The software that it began with.")


class Run:
    """`record` is its run.yaml, in today's format whichever release wrote it."""

    def __init__(self, path: Path) -> None:
        """Open an existing run."""
        if not (path / RUN_FILE).is_file():
            raise InputError(f"{path} is not a run: it has no {RUN_FILE}")
        content = read_yaml(path / RUN_FILE)
        if isinstance(content.get("format"), int) and content["format"] > FORMAT:
            raise InputError(
                f"{path} has format {content['format']}, from a newer Drillyard; we read {FORMAT}"
            )
        record = build(RunRecord, content, source=path / RUN_FILE)
        values = migrated_settings(record.skill, record.settings)
        self.path = path
        self.record = dataclasses.replace(record, format=FORMAT, settings=values)

    @classmethod
    def create(
        cls, path: Path, skill: str, values: dict[str, Any], inputs: Mapping[str, Mapping[str, bytes]]
    ) -> "Run":
        """Start a run in a new or empty folder.

        `inputs` gives, for each setting that names a file, the files to keep; the setting's own comes first.
        """
        with locked(make_folder(path)):
            require_unused(path)
            for files in inputs.values():
                write_files(path, files)
            copies = {key: next(iter(files)) for key, files in inputs.items()}
            record = RunRecord(skill=skill, settings=values, inputs=copies, versions=_versions())
            write_yaml(path / RUN_FILE, as_dict(record))
        return cls(path)

    @property
    def settings(self) -> dict[str, Any]:
        """The run's settings, pointing at its own copies of the files that they name."""
        copies = {key: str(self.path / name) for key, name in self.record.inputs.items()}
        return with_copies(self.record.settings, copies)

    def change_settings(self, changes: Mapping[str, Any]) -> None:
        self.record = dataclasses.replace(self.record, settings=self.record.settings | dict(changes))
        write_yaml(self.path / RUN_FILE, as_dict(self.record))

    def locked(self) -> contextlib.AbstractContextManager[None]:
        """Keeps a second training out of this folder."""
        return locked(self.path)

    @functools.cached_property
    def _digests(self) -> dict[str, str]:
        """A policy file that leaves the run still names the original model, so it notes what that was like."""
        model = self.record.inputs.get(MODEL_SETTING)
        if model is None or not Path(model).parent.name:  # an arm's model has a folder of its own
            return {}
        files = (self.path / model).parent.glob("[!.]*")
        return {self.record.settings[MODEL_SETTING]: digest(file.read_bytes() for file in files)}

    def write_policy(self, policy: Policy) -> None:
        about = {"skill": self.record.skill, "settings": self.record.settings}
        if self._digests:
            about["digests"] = self._digests
        write_arrays(self.path / POLICY_FILE, policy_arrays(dataclasses.replace(policy, about=about)))

    def write_checkpoint(self, progress: Mapping[str, Any], arrays: Arrays) -> None:
        header = {"format": np.array(FORMAT), "progress": np.array(json.dumps(progress))}
        write_arrays(self.path / CHECKPOINT_FILE, header | arrays)

    def read_checkpoint(self) -> tuple[dict[str, Any], Arrays] | None:
        """The training's progress and its arrays, or None if it has not saved yet."""
        if not (self.path / CHECKPOINT_FILE).exists():
            return None
        arrays = read_arrays(self.path / CHECKPOINT_FILE, MAX_CHECKPOINT_MEGABYTES)
        if "progress" not in arrays:
            raise InputError(f"{self.path / CHECKPOINT_FILE} is not a checkpoint")
        progress = json.loads(str(arrays["progress"]))
        if "format" not in arrays:  # its own mark, since a resumed run rewrites run.yaml first
            return migrated_checkpoint(self.record.skill, progress, arrays)
        return progress, arrays

    def write_evaluation(self, scores: Mapping[str, Any]) -> None:
        write_text(self.path / EVALUATION_FILE, json.dumps(scores, indent=2) + "\n")

    def read_evaluation(self) -> dict[str, Any]:
        try:
            return json.loads((self.path / EVALUATION_FILE).read_bytes())
        except ValueError as error:
            raise InputError(f"{self.path / EVALUATION_FILE} is damaged: {error}") from None


def item_key(name: str, index: int) -> str:
    """What a run's `inputs` call one item of a setting that is a list."""
    return f"{name}[{index}]"


def with_copies(values: Mapping[str, Any], copies: Mapping[str, str]) -> dict[str, Any]:
    """The settings, with these copies in place of the files that they name.

    >>> with_copies({"world": "a", "curriculum": ["b", "c"]}, {"world": "A", "curriculum[1]": "C"})
    {'world': 'A', 'curriculum': ['b', 'C']}
    """
    replaced: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, list):
            replaced[name] = [copies.get(item_key(name, index), item) for index, item in enumerate(value)]
        else:
            replaced[name] = copies.get(name, value)
    return replaced


def digest(contents: Iterable[bytes]) -> str:
    """A fingerprint of some files, in whatever order."""
    digests = sorted(hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def require_unused(path: Path) -> None:
    """Refuse a folder that holds anything; hidden files, such as a killed start leaves, do not count."""
    if (path / RUN_FILE).exists():
        raise InputError(f"{path} already holds a run; go on with it by --resume, or choose another folder")
    is_empty = path.is_dir() and all(entry.name.startswith(".") for entry in path.iterdir())
    if path.exists() and not is_empty:
        raise InputError(f"{path} exists and is not an empty folder; choose another")


def claim_folder(parent: Path, name: str) -> Path:
    """Make the folder NAME, or NAME-2, NAME-3 and so on after the last that exists."""
    for number in itertools.count(_last_number(make_folder(parent), name) + 1):
        path = _numbered(parent, name, number)
        with contextlib.suppress(FileExistsError):  # another training was quicker
            path.mkdir()
            break
    return path


def latest_folder(parent: Path, name: str) -> Path:
    """The last of NAME, NAME-2 and so on."""
    return _numbered(parent, name, _last_number(parent, name))


def _numbered(parent: Path, name: str, number: int) -> Path:
    return parent / (f"{name}-{number}" if number > 1 else name)


def _last_number(parent: Path, name: str) -> int:
    matches = (re.fullmatch(rf"{re.escape(name)}(?:-(\d+))?", entry.name) for entry in parent.glob("*"))
    return max((int(match[1] or 1) for match in matches if match), default=0)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    try:
        held = filelock.FileLock(path / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another training is writing to {path}") from None
    with held:
        yield


def _versions() -> dict[str, str]:
    versions = {"drillyard": __version__, "python": platform.python_version()}
    for library in LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    return versions
