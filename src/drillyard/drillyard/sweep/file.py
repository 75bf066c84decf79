"""The YAML format of a sweep, and the variants of the settings that it stands for."""

import itertools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import read_yaml
from drillyard.settings import REQUIRED, build, normal_key, setting, settings, unknown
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
    version: int = setting(1, "The version of this format.", ge=1, le=1)
    skill: str = setting(REQUIRED, "nav, reach or valve.")
    seeds: tuple[int, ...] = setting((0, 1, 2), "Each variant is trained with each of these.", min_length=1)
    settings: Annotated[dict[str, Any], Keys] = setting({}, "What every trial shares.")
    grid: Annotated[dict[str, Values], Keys] = setting({}, "Lists of values; every combination is tried.")
    random: Annotated[dict[str, Any], Keys] = setting(
        {}, "Lists, or spans with low, high and log, to draw from."
    )
    samples: int = setting(10, "Random draws for each point of the grid.", ge=1)
    search_seed: int = setting(0, "The same seed gives the same draws.", ge=0)

    def __post_init__(self) -> None:
        names = [*self.settings, *self.grid, *self.random]
        if "seed" in names:
            raise ValueError("give the seeds as a list under `seeds`")
        twice = [name for name in names if names.count(name) > 1]
        if twice:
            raise ValueError(f"{twice[0]!r} stands in more than one of settings, grid and random")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds: a seed is given twice")
        if len(self.seeds) * self.draws * math.prod(map(len, self.grid.values())) > MAX_TRIALS:
            raise ValueError(f"that makes more than the limit of {MAX_TRIALS:,} trials")

    @property
    def draws(self) -> int:
        return self.samples if self.random else 1


class Sweep:
    """`variants` holds only the settings that vary. `given` settings win over the file's shared ones."""

    def __init__(self, path: Path, given: Mapping[str, Any]) -> None:
        content = build(SweepFile, read_yaml(path), source=path)
        self.path = path
        self.seeds = content.seeds
        self.given = dict(given)
        try:
            self.skill: Skill = find_skill(content.skill.lower())
            self.variants = _variants(content, self.skill)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        self._shared = {key: value for key, value in content.settings.items() if key not in given}
        for values in (self._shared, *self.variants):
            refuse_code(values, path)
        clash = {"seed", *self.variants[0]} & set(given)
        if clash:
            raise InputError(f"{min(clash)} varies in {path}, so it cannot be set")

    def settings(self, variant: Mapping[str, Any], seed: int) -> dict[str, Any]:
        """One trial's. A file that lies beside the sweep's own is found there."""
        values = {**self._shared, **variant}
        folder = self.path.parent.resolve()
        for name in FILE_SETTINGS:
            if isinstance(values.get(name), str) and values[name] and (folder / values[name]).exists():
                values[name] = str(folder / values[name])
        if isinstance(values.get("robot"), str):
            values["robot"] = _robot_beside(values["robot"], folder)
        return values | self.given | {"seed": seed}


def _robot_beside(robot: str, folder: Path) -> str:
    from drillyard.arm.naming import anchored, split_arguments  # slow to import

    return anchored(robot, folder) if (folder / split_arguments(robot)[0]).is_file() else robot


def _variants(content: SweepFile, skill: Skill) -> list[dict[str, Any]]:
    known = skill.schema.describe()
    rng = np.random.default_rng(content.search_seed)
    for name in (*content.settings, *content.grid, *content.random):
        if name not in known:
            raise unknown("setting", name, known)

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
