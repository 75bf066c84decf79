"""Nav2's map format: a YAML file beside an image."""

import dataclasses
import io
import os
import reprlib
import warnings
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import numpy as np
import yaml
from pydantic import Field

from drillyard.core.errors import InputError
from drillyard.core.files import read_bytes
from drillyard.core.notices import notify
from drillyard.nav.world.grid import Grid
from drillyard.settings import REQUIRED, as_dict, build, close_name, describe, normal_key, setting, settings

MAX_CELLS = 25_000_000
MAX_SIDE = 250.0
MAX_IMAGE_MEGABYTES = 128
IMAGE_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF")
WHITE = 255
WHITE_16_BIT = 65_535
SAVED_AS_UNKNOWN = 205
JPEG_BLUR = 24  # compression shifts shades; this is half way from unknown to free, which is saved as 254

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


@settings
class MapFile:
    image: str = setting(REQUIRED, "The picture, relative to this file.")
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


def read_map(path: Path, content: Mapping[str, Any]) -> Grid:
    """Unknown cells are solid, so that nothing is ever placed in them."""
    about = _describe_map(path, content)
    free = _free_pixels(_find_image(path, about.image), about)
    if not free.any():
        raise InputError(f"{path}: no free start: no cell is free; check negate and free_thresh")
    blocked = ~free[::-1].T  # an image's rows run from the top down
    return Grid(np.ascontiguousarray(blocked), about.resolution, np.array(about.origin))


def map_copies(path: Path, content: Mapping[str, Any], name: str) -> dict[str, bytes]:
    """The map as two files that can stand in any folder, the first of that name."""
    about = _describe_map(path, content)
    image = _find_image(path, about.image)
    copy = dataclasses.replace(about, image="world_image" + image.suffix)
    return {name: yaml.safe_dump(as_dict(copy)).encode(), copy.image: image.read_bytes()}


def _describe_map(path: Path, content: Mapping[str, Any]) -> MapFile:
    """Keys that Nav2 ignores are left out, unless they look like a slip for one that is missing."""
    known = describe(MapFile).keys()
    missing = known - set(map(normal_key, content))
    values = {}
    for key, value in content.items():
        if normal_key(key) in known or close_name(key, missing):
            values[key] = _with_yaw(path, value) if normal_key(key) == "origin" else value
        else:
            notify(f"{path}: the key {reprlib.repr(key)} is ignored, as Nav2 ignores it.")
    return build(MapFile, values, source=path)


def _with_yaw(path: Path, origin: Any) -> Any:
    """ROS 1's map saver wrote nan for a map that had no orientation."""
    if isinstance(origin, list) and len(origin) == 3 and str(origin[2]).lower().lstrip("+-.") == "nan":
        notify(f"{path}: the origin's yaw is {origin[2]}, and is taken as 0.")
        return [*origin[:2], 0.0]
    return origin


def _find_image(path: Path, image: str) -> Path:
    """Savers write the path that they were given, which may hold only on the computer that ran them."""
    named = path.parent / os.path.expanduser(image)  # noqa: PTH111, which raises for an unknown user
    beside = path.parent / PureWindowsPath(image).name  # it splits at either kind of slash
    if os.path.isfile(named) or not os.path.isfile(beside):  # noqa: PTH113, which raises in a private folder
        return named
    notify(f"{path}: there is no {image}, so {beside} is read.")
    return beside


def _free_pixels(path: Path, about: MapFile) -> np.ndarray:
    """(rows, columns) of booleans."""
    shade, is_opaque, is_jpeg = _read_image(path, about.resolution)
    if about.mode == "raw":
        return is_opaque & (shade / 100 < about.free_thresh)
    light = WHITE - shade if about.negate else shade
    occupancy = 1 - light / WHITE
    # Map savers write unknown as 205, and often a free_thresh of 0.25 by which that would be free.
    blur = JPEG_BLUR if is_jpeg else 0
    is_unknown = (np.abs(light - SAVED_AS_UNKNOWN) <= blur) & (about.mode == "trinary")
    return is_opaque & ~is_unknown & (occupancy < about.free_thresh)


def _read_image(path: Path, resolution: float) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each pixel's shade from 0 to WHITE, which pixels are opaque, and whether the file is a JPEG."""
    data = read_bytes(path, MAX_IMAGE_MEGABYTES)
    from PIL import Image  # a world of shapes alone does not wait for it

    limits = f"the limits are {MAX_CELLS:,} pixels and {MAX_SIDE:g} m a side"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(io.BytesIO(data), formats=IMAGE_FORMATS)
        if image.width * image.height > MAX_CELLS or max(image.size) * resolution > MAX_SIDE:
            raise InputError(f"{path} has {image.width} x {image.height} pixels of {resolution} m; {limits}")
        if image.mode.startswith("I"):
            return np.asarray(image, np.float32) / (WHITE_16_BIT / WHITE), np.array(True), False
        pixels = np.asarray(image.convert("RGBA"))
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path} is too large; {limits}") from None
    except Image.UnidentifiedImageError:
        raise InputError(
            f"cannot read the image {path}: it is not PGM, PNG, BMP, JPEG, TIFF or GIF"
        ) from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"cannot read the image {path}: {error}") from None
    colors = pixels[..., :3]
    alpha = pixels[..., 3]
    return colors.mean(axis=2, dtype=np.float32), alpha == WHITE, image.format == "JPEG"
