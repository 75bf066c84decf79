"""The YAML format of a sweep, and the variants of the settings that it stands for."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import read_yaml
from drillyard.settings import REQUIRED, Description, build, normal_key, setting, settings, unknown
from drillyard.settings.files import refuse_code
from drillyard.skills import Skill, find_skill

MAX_TRIALS = 10_000
FILE_SETTINGS = ("world", "start_from", "joint_limits")


def _by_normal_key(values: Any) -> Any:
    if not isinstance(values, Mapping):
        return values or {}
    normal = {normal_key(key): value for key, value in values.items()}
    if len(normal) < len(values):
        raise ValueError("a key is given twice, in two spellings")
    return normal


Keys = BeforeValidator(_by_normal_key)
Values = Annotated[list[Any], Field(min_length=1)]


@settings
class Span:
    low: float = setting(REQUIRED, "The least value.")
    high: float = setting(REQUIRED, "The greatest value.")
    log: bool = setting(False, "Draw evenly on a logarithmic scale.")

    def __post_init__(self) -> None:
        if not (0 if self.log else -math.inf) < self.low < self.high:
            raise ValueError("low must be below high, and above 0 on a logarithmic scale")

    def draw(self, rng: np.random.Generator, whole: bool) -> float:
        share = rng.random()
        value = (
            self.low * (self.high / self.low) ** share
            if self.log
            else self.low + share * (self.high - self.low)
        )
        return round(value) if whole else min(max(float(f"{value:.4g}"), self.low), self.high)


@settings
class SweepFile:
    version: int = setting(2, "The version of this format; 2 added `variants`.", ge=1, le=2)
    skill: str = setting("", "What to train, for each variant that names no skill of its own.")
    seeds: tuple[int, ...] = setting((0, 1, 2), "Each variant is trained with each of these.", min_length=1)
    settings: Annotated[dict[str, Any], Keys] = setting({}, "What every trial shares.")
    variants: list[Annotated[dict[str, Any], Keys]] = setting(
        [], "Sets of settings to compare, each with an optional name and skill."
    )
    grid: Annotated[dict[str, Values], Keys] = setting({}, "Lists of values; every combination is tried.")
    random: Annotated[dict[str, Any], Keys] = setting(
        {}, "Lists, or spans with low, high and log, to draw from."
    )
    samples: int = setting(10, "Random draws for each point of the grid.", ge=1)
    search_seed: int = setting(0, "The same seed gives the same draws.", ge=0)

    def __post_init__(self) -> None:
        names = [*self.settings, *self.grid, *self.random]
        listed = {name for entry in self.variants for name in entry}
        if not self.skill and not all("skill" in entry for entry in self.entries):
            raise ValueError("skill: a value is missing; give one for the file, or one in each variant")
        if "seed" in names or "seed" in listed:
            raise ValueError("give the seeds as a list under `seeds`")
        twice = [name for name in names if names.count(name) > 1]
        if twice:
            raise ValueError(f"{twice[0]!r} stands in more than one of settings, grid and random")
        searched_too = listed & {*self.grid, *self.random}
        if searched_too:
            raise ValueError(f"{min(searched_too)!r} stands in a variant, and also in grid or random")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds: a seed is given twice")
        grid_points = math.prod(map(len, self.grid.values()))
        if len(self.entries) * grid_points * self.draws * len(self.seeds) > MAX_TRIALS:
            raise ValueError(f"that makes more than the limit of {MAX_TRIALS:,} trials")

    @property
    def entries(self) -> list[dict[str, Any]]:
        return self.variants or [{}]

    @property
    def draws(self) -> int:
        return self.samples if self.random else 1


class Variant(NamedTuple):
    """An entry of the file's `variants`, at one point of its grid and its draws."""

    skill: Skill
    entry: int  # its place in that list; a file without the list has one empty entry
    name: str
    listed: dict[str, Any]  # the entry's settings
    searched: dict[str, Any]  # those from `grid` and `random`

    @property
    def settings(self) -> dict[str, Any]:
        """Only those that vary."""
        return self.listed | self.searched

    @property
    def description(self) -> dict[str, Any]:
        """What tells it from the others. A name stands for its entry's settings."""
        return {"name": self.name} | self.searched if self.name else self.settings


class Sweep:
    """`given` settings win over the file's shared ones."""

    def __init__(self, path: Path, given: Mapping[str, Any]) -> None:
        content = build(SweepFile, read_yaml(path), source=path)
        self.path = path
        self.seeds = content.seeds
        self.given = dict(given)
        try:
            entries = [_entry(content, index) for index in range(len(content.entries))]
            known = _known_settings(entries, [*content.settings, *content.grid, *content.random, *given])
            points = _searched_points(content, known)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        self.variants = [entry._replace(searched=point) for entry in entries for point in points]
        self._shared = {key: value for key, value in content.settings.items() if key not in given}
        refuse_code(self._shared, path)
        for variant in self.variants:
            refuse_code(variant.settings, path)
            clash = {"seed", *variant.settings} & set(given)
            if clash:
                raise InputError(f"{min(clash)} varies in {path}, so it cannot be set")

    def settings(self, variant: Variant, seed: int) -> dict[str, Any]:
        """One trial's, without those of other skills. A file that lies beside the sweep's own is found there."""
        values = self._shared | variant.settings
        folder = self.path.parent.resolve()
        for name in FILE_SETTINGS:
            if name in values:
                values[name] = _file_beside(values[name], folder)
        if isinstance(values.get("curriculum"), list):
            values["curriculum"] = [_file_beside(world, folder) for world in values["curriculum"]]
        if isinstance(values.get("robot"), str):
            values["robot"] = _robot_beside(values["robot"], folder)
        values |= self.given | {"seed": seed}
        known = variant.skill.schema.describe()
        return {name: value for name, value in values.items() if name in known}


def _file_beside(name: Any, folder: Path) -> Any:
    return str(folder / name) if isinstance(name, str) and name and (folder / name).exists() else name


def _robot_beside(robot: str, folder: Path) -> str:
    from drillyard.arm.naming import anchored, split_arguments  # slow to import

    return anchored(robot, folder) if (folder / split_arguments(robot)[0]).is_file() else robot


def _entry(content: SweepFile, index: int) -> Variant:
    listed = dict(content.entries[index])
    name = listed.pop("name", None) or ""
    skill = find_skill(str(listed.pop("skill", content.skill)).lower())
    entry = Variant(skill, index, str(name), listed, searched={})
    _known_settings([entry], listed)
    return entry


def _known_settings(entries: Sequence[Variant], names: Iterable[str]) -> dict[str, Description]:
    """The settings of these entries' skills, among which each of `names` must be."""
    known: dict[str, Description] = {}
    for skill in dict.fromkeys(entry.skill for entry in entries):
        known |= skill.schema.describe()
    for name in names:
        if name not in known:
            raise unknown("setting", name, known)
    return known


def _searched_points(content: SweepFile, known: Mapping[str, Description]) -> list[dict[str, Any]]:
    """Each point of the grid with each random draw."""
    rng = np.random.default_rng(content.search_seed)

    def draw(name: str, source: Any) -> Any:
        if isinstance(source, list) and source:
            return source[rng.integers(len(source))]
        span = build(Span, source if isinstance(source, dict) else {}, source=f"random.{name}")
        return span.draw(rng, whole=known[name].type is int)

    draws = [
        {name: draw(name, source) for name, source in content.random.items()} for _ in range(content.draws)
    ]
    points = [
        dict(zip(content.grid, values, strict=True)) for values in itertools.product(*content.grid.values())
    ]
    return [point | drawn for drawn in draws for point in points]
