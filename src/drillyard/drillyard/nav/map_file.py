"""Nav2's map format: a YAML file beside an image."""

import dataclasses
import io
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import yaml
from PIL import Image
from pydantic import Field

from drillyard.errors import InputError
from drillyard.files import read_bytes
from drillyard.nav.grid import Grid
from drillyard.nav.robots import Robot
from drillyard.nav.room import CELL, GoalRule, Room
from drillyard.nav.shapes import room_shapes
from drillyard.settings import REQUIRED, as_dict, build, setting, settings

MAX_CELLS = 25_000_000
MAX_SIDE = 250.0
MAX_IMAGE_MEGABYTES = 128
SAVED_AS_UNKNOWN = 205

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


@settings
class MapFile:
    image: str = setting(REQUIRED, "A PGM or PNG file, relative to this one.")
    resolution: float = setting(REQUIRED, "The side of a pixel.", unit="m", ge=0.002, le=1)
    origin: tuple[Coordinate, Coordinate, Coordinate] = setting(
        REQUIRED, "x, y and yaw of the lower left corner."
    )
    negate: bool = setting(False, "White is occupied.")
    occupied_thresh: float = setting(0.65, "A darker pixel is occupied.", ge=0, le=1)
    free_thresh: float = setting(0.196, "A lighter pixel is free.", ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = setting(
        "trinary", "With raw, a pixel is its occupancy in percent."
    )

    def __post_init__(self) -> None:
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh is above occupied_thresh")


class MapRoom(Room):
    """Starts and goals lie anywhere. Unknown cells are solid, so that nothing is ever placed in them."""

    def __init__(self, name: str, grid: Grid, robot: Robot) -> None:
        self.grid = grid
        super().__init__(name, room_shapes(np.empty((0, 6)), []), robot, None, GoalRule())

    @cached_property
    def bounds(self) -> np.ndarray:
        assert self.grid
        x, y = (np.flatnonzero(~self.grid.blocked.all(axis=axis))[[0, -1]] + [-1, 2] for axis in (1, 0))
        corners = self.grid.to_world(np.array([(u, v) for u in x for v in y]))
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    @cached_property
    def cell(self) -> float:
        return CELL

    def clearance(self, points: np.ndarray) -> np.ndarray:
        assert self.grid
        return self.grid.clearance(np.ascontiguousarray(points))


def read_map_file(path: Path, content: Mapping[str, Any], robot: Robot) -> MapRoom:
    about = build(MapFile, content, source=path)
    free = _free_pixels(path.parent / about.image, about)
    if not free.any():
        raise InputError(f"{path}: no free start: no cell is free; check negate and free_thresh")
    return MapRoom(
        str(path), Grid(np.ascontiguousarray(~free[::-1].T), about.resolution, np.array(about.origin)), robot
    )


def map_copies(path: Path, content: Mapping[str, Any]) -> dict[str, bytes]:
    """The map as two files that can stand in any folder."""
    about = build(MapFile, content, source=path)
    copy = dataclasses.replace(about, image="world_image" + Path(about.image).suffix)
    return {
        "world.yaml": yaml.safe_dump(as_dict(copy)).encode(),
        copy.image: (path.parent / about.image).read_bytes(),
    }


def _free_pixels(path: Path, about: MapFile) -> np.ndarray:
    data = read_bytes(path, MAX_IMAGE_MEGABYTES)
    limits = f"the limits are {MAX_CELLS:,} pixels and {MAX_SIDE:g} m a side"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(io.BytesIO(data), formats=("PPM", "PNG", "BMP"))
        if image.width * image.height > MAX_CELLS or max(image.size) * about.resolution > MAX_SIDE:
            raise InputError(
                f"{path} has {image.width} x {image.height} pixels of {about.resolution} m; {limits}"
            )
        if image.mode.startswith("I"):
            shade, opaque = np.asarray(image, np.float32) / 257, np.array(True)
        else:
            pixels = np.asarray(image.convert("RGBA"))
            shade, opaque = pixels[..., :3].mean(axis=2, dtype=np.float32), pixels[..., 3] == 255
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path} is too large; {limits}") from None
    except (OSError, ValueError, SyntaxError) as error:
        cause = "it is not PGM, PNG or BMP" if isinstance(error, Image.UnidentifiedImageError) else error
        raise InputError(f"cannot read the image {path}: {cause}") from None
    if about.mode == "raw":
        return opaque & (shade / 100 < about.free_thresh)
    light = 255 - shade if about.negate else shade
    # Map savers write unknown as 205, and often a free_thresh of 0.25 by which that would be free.
    unknown = (light == SAVED_AS_UNKNOWN) & (about.mode == "trinary")
    return opaque & ~unknown & (1 - light / 255 < about.free_thresh)
