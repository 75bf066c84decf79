"""Sorts a report's runs into groups whose settings differ only by seed."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from drillyard.policy.files import shipped_or_own
from drillyard.runs.folder import Run

SEED_SUFFIX = re.compile(r"([-_]|[-_]?seed)\d+$")


@dataclasses.dataclass
class Group:
    """The seeds of one training, or one model, which has no runs. Its first member's policy is drawn."""

    source: Path  # of the first member
    names: list[str]  # of each member
    runs: list[Run]

    @property
    def label(self) -> str:
        """
        >>> Group(Path("sac-seed0"), ["sac-seed0", "sac-seed1"], runs=[]).label
        'sac (2 seeds)'
        """
        if len(self.names) == 1:
            return self.names[0]
        stems = {SEED_SUFFIX.sub("", name) for name in self.names}
        shared = stems.pop() if len(stems) == 1 else ""
        return f"{shared or self.names[0]} ({len(self.names)} seeds)"


def seed_groups(sources: Sequence[Path]) -> list[Group]:
    """In the order of their first members. A repeat of a seed is no further sample, so it stands apart."""
    groups: list[Group] = []
    by_training: dict[str, list[Group]] = {}
    for source, name in zip(sources, _names(sources), strict=True):
        if not shipped_or_own(source).is_dir():
            groups.append(Group(source, [name], runs=[]))
            continue
        run = Run(source)
        alike = by_training.setdefault(_training(run), [])
        group = next((group for group in alike if _seed(run) not in map(_seed, group.runs)), None)
        if not group:
            group = Group(source, names=[], runs=[])
            alike.append(group)
            groups.append(group)
        group.names.append(name)
        group.runs.append(run)
    return groups


def distinct_labels(groups: Sequence[Group]) -> list[str]:
    """A label for each group, with its algorithm if they have several."""
    labels = [group.label for group in groups]
    if len(set(labels)) < len(labels):  # as with stage4 to stage4-5 beside stage4-6 to stage4-10
        labels = [_first_and_last(group.names) for group in groups]
    algorithms = [group.runs[0].record.settings.get("algo") if group.runs else None for group in groups]
    if len(set(filter(None, algorithms))) < 2:
        return labels
    return [f"{algo}: {label}" if algo else label for algo, label in zip(algorithms, labels, strict=True)]


def _first_and_last(names: Sequence[str]) -> str:
    return f"{names[0]} to {names[-1]} ({len(names)} seeds)" if len(names) > 1 else names[0]


def _seed(run: Run) -> Any:
    return run.record.settings.get("seed")


def _training(run: Run) -> str:
    """All that was asked for but the seed. A file counts by its content, which may have been edited in between."""
    settings = {key: value for key, value in run.record.settings.items() if key != "seed"}
    copies = {key: run.path / name for key, name in run.record.inputs.items() if key != "start_from"}
    contents = {key: hash(path.read_bytes()) for key, path in copies.items() if path.is_file()}
    return repr((run.record.skill, sorted(settings.items()), contents))


def _names(sources: Sequence[Path]) -> list[str]:
    """The folders' own names, if those tell them apart."""
    names = [source.resolve().name for source in sources]
    return names if len(set(names)) == len(names) else list(map(str, sources))
