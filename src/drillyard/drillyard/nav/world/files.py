"""Worlds on disk: the built-in stages, world files and Nav2 maps."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from drillyard.core.errors import InputError
from drillyard.core.yaml_files import read_yaml
from drillyard.nav.world.map_file import MAX_SIDE, map_copies, read_map
from drillyard.nav.world.world import World
from drillyard.nav.world.world_file import WorldFile
from drillyard.settings import as_dict, build, normal_key

STAGES = Path(__file__).parents[1] / "worlds"
# What a run calls its copies.
WORLD_COPY = "world.yaml"
MAP_COPY = "world_map.yaml"


def stage_file(stage: int) -> Path:
    return STAGES / f"stage{stage}.yaml"


def read_world(path: Path) -> World:
    """The world of a world file or of a map."""
    content = read_yaml(path)
    if _is_map(content):
        return World(str(path), grid=read_map(path, content))
    described = build(WorldFile, content, source=path)
    if not described.map:
        return described.world(str(path), None)
    grid = read_map(*_named_map(path, described))
    world = described.world(str(path), grid)
    side = np.ptp(world.bounds, axis=0).max()
    # Routes are searched on cells that cover it all. The bounds of a turned map may pass the limit themselves.
    if side > max(MAX_SIDE, np.ptp(grid.bounds, axis=0).max()):
        raise InputError(
            f"{path}: its shapes, start or goals lie far outside its map; "
            f"together they span {side:.0f} m, and the limit is {MAX_SIDE:g} m"
        )
    return world


def world_copies(path: Path) -> dict[str, bytes]:
    """Files that hold the same world in any folder; the one to read comes first."""
    content = read_yaml(path)
    if _is_map(content):
        return map_copies(path, content, WORLD_COPY)
    described = build(WorldFile, content, source=path)
    if not described.map:
        return {WORLD_COPY: path.read_bytes()}
    text = yaml.safe_dump(as_dict(described) | {"map": MAP_COPY}, sort_keys=False)
    return {WORLD_COPY: text.encode()} | map_copies(*_named_map(path, described), MAP_COPY)


def _named_map(path: Path, described: WorldFile) -> tuple[Path, dict[str, Any]]:
    """The path and the content of the map that a world file names."""
    map_path = path.parent / os.path.expanduser(described.map)  # noqa: PTH111, which raises for an unknown user
    content = read_yaml(map_path)
    if not _is_map(content):
        raise InputError(f"{path}: map: {map_path} is not a map, since it has no image and no resolution")
    return map_path, content


def _is_map(content: Mapping[str, Any]) -> bool:
    return not {"image", "resolution"}.isdisjoint(map(normal_key, content))
