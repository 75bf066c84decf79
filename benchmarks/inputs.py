"""Generated worlds of any size, so that nothing is timed only on what it was tuned on."""

from pathlib import Path

import numpy as np
import yaml
from PIL import Image

RESOLUTION = 0.05
FREE, OCCUPIED, UNKNOWN = 254, 0, 205


def crowded_world(folder: Path, shapes: int) -> Path:
    """Walls, posts and movers at stage 4's density."""
    rng, half = np.random.default_rng(shapes), 2.5 * (shapes / 13) ** 0.5
    places = rng.uniform(-half, half, (shapes, 2, 2)).tolist()
    walls = [
        {"center": place[0], "size": [1, 0.15], "yaw": place[1][0] % 3} for place in places[shapes // 6 :]
    ]
    movers = [{"path": place, "radius": 0.12} for place in places[: shapes // 6]]
    path = folder / f"crowded{shapes}.yaml"
    path.write_text(yaml.safe_dump({"walls": walls, "movers": movers}))
    return path


def flat_map(folder: Path, metres: int, seed: int = 0) -> Path:
    """A furnished flat as a mapper saves it: rooms of 3.3 m, 0.8 m doors in most walls, and ragged edges."""
    rng, side, room, door = np.random.default_rng(seed), round(metres / RESOLUTION), 66, 16
    image = np.full((side, side), FREE, np.uint8)
    corners = range(0, side - room // 2, room)
    for y, x in ((y, x) for y in corners for x in corners):
        for _ in range(2):
            (height, width), (top, left) = rng.integers(6, 17, 2), rng.integers(14, room - 28, 2)
            image[y + top : y + top + height, x + left : x + left + width] = OCCUPIED
            image[y + top + 1 : y + top + height - 1, x + left + 1 : x + left + width - 1] = UNKNOWN
        closed = rng.integers(3) if x and y else 2
        for index, wall in enumerate((image[y : y + 2, x : x + room], image[y : y + room, x : x + 2].T)):
            wall[:] = OCCUPIED
            if index != closed:
                wall[:, (gap := rng.integers(6, room - door - 4)) : gap + door] = FREE
    image[:2] = image[-2:] = image[:, :2] = image[:, -2:] = OCCUPIED
    beside = np.roll(image == OCCUPIED, 1, axis=0) | np.roll(image == OCCUPIED, 1, axis=1)
    image[beside & (rng.random(image.shape) < 0.15)] = OCCUPIED
    path = folder / f"flat{metres}-{seed}.yaml"
    Image.fromarray(image).save(path.with_suffix(".pgm"))
    about = {"image": path.with_suffix(".pgm").name, "resolution": RESOLUTION, "origin": [-3.0, -2.0, 0.0]}
    path.write_text(yaml.safe_dump(about | {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.25}))
    return path
