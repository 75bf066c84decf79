"""Worlds on disk: the built-in stages, world files, Nav2 maps and recordings."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes
from drillyard.core.yaml_files import read_yaml
from drillyard.nav.robot.frames import as_pairs
from drillyard.nav.world import recordings
from drillyard.nav.world.map_file import MAX_SIDE, map_copies, read_map
from drillyard.nav.world.walks import make_walks
from drillyard.nav.world.world import World
from drillyard.nav.world.world_file import People, WorldFile
from drillyard.settings import as_dict, build, normal_key
from drillyard.tables.files import MAX_MEGABYTES

STAGES = Path(__file__).parents[1] / "worlds"
RECORDED_RADIUS = 0.2  # m; real people pass each other closely
# What a run calls its copies.
WORLD_COPY = "world.yaml"
MAP_COPY = "world_map.yaml"
RECORDING_COPY = "world_people.txt"


def stage_file(stage: int) -> Path:
    return STAGES / f"stage{stage}.yaml"


def read_world(path: Path) -> World:
    """The world of a world file, a map or a recording."""
    if recordings.is_recording(path):
        return with_recording(World(str(path)), path, People(radius=RECORDED_RADIUS))
    content = read_yaml(path)
    if _is_map(content):
        return World(str(path), grid=read_map(path, content))
    described = build(WorldFile, content, source=path)
    grid = read_map(*_named_map(path, described)) if described.map else None
    world = described.world(str(path), grid)
    if described.people.recording:
        world = with_recording(world, _beside(path, described.people.recording), described.people)
    if not grid:
        return world
    side = np.ptp(world.bounds, axis=0).max()
    # Routes are searched on cells that cover it all. The bounds of a turned map may pass the limit themselves.
    if side > max(MAX_SIDE, np.ptp(grid.bounds, axis=0).max()):
        raise InputError(
            f"{path}: its shapes, start or goals lie far outside its map; "
            f"together they span {side:.0f} m, and the limit is {MAX_SIDE:g} m"
        )
    return world


def with_recording(world: World, path: Path, people: People) -> World:
    """In a world with nothing else in it, goals lie where the people walked."""
    positions = recordings.read_recording(path, people.frame_rate)
    rng = np.random.default_rng(0)
    walks = make_walks(positions, recordings.INTERVAL, people.radius, people.give_way or 0.0, rng)
    goals = world.goals
    if (
        not (world.grid or len(world.shapes.boxes) or world.posts)
        and goals.points is None
        and goals.area is None
    ):
        points = as_pairs(positions[~np.isnan(positions)]).astype(float)
        goals = dataclasses.replace(goals, area=np.array([points.min(axis=0), points.max(axis=0)]))
    return dataclasses.replace(world, goals=goals, walks=walks, openings=walks.early_times())


def world_copies(path: Path) -> dict[str, bytes]:
    """Files that hold the same world in any folder; the one to read comes first."""
    if recordings.is_recording(path):
        return {RECORDING_COPY: read_bytes(path, MAX_MEGABYTES)}
    content = read_yaml(path)
    if _is_map(content):
        return map_copies(path, content, WORLD_COPY)
    described = build(WorldFile, content, source=path)
    content = as_dict(described)
    copies: dict[str, bytes] = {}
    if described.map:
        content["map"] = MAP_COPY
        copies |= map_copies(*_named_map(path, described), MAP_COPY)
    if described.people.recording:
        content["people"]["recording"] = RECORDING_COPY
        copies[RECORDING_COPY] = read_bytes(_beside(path, described.people.recording), MAX_MEGABYTES)
    text = yaml.safe_dump(content, sort_keys=False).encode() if copies else path.read_bytes()
    return {WORLD_COPY: text} | copies


def _beside(path: Path, name: str) -> Path:
    return path.parent / os.path.expanduser(name)  # noqa: PTH111, which raises for an unknown user


def _named_map(path: Path, described: WorldFile) -> tuple[Path, dict[str, Any]]:
    """The path and the content of the map that a world file names."""
    map_path = _beside(path, described.map)
    content = read_yaml(map_path)
    if not _is_map(content):
        raise InputError(f"{path}: map: {map_path} is not a map, since it has no image and no resolution")
    return map_path, content


def _is_map(content: Mapping[str, Any]) -> bool:
    return not {"image", "resolution"}.isdisjoint(map(normal_key, content))
