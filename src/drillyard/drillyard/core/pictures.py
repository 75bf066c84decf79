"""Writes figures and animations."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from drillyard.core.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Film = Sequence[Image.Image]

COLUMNS = 3
DOTS_PER_INCH = 110
TRUE_TYPE = 42  # publishers refuse the Type 3 fonts that Matplotlib embeds by default
FRAME_MILLISECONDS = 50
PALETTE_FRAMES = 3
PALETTE_COLORS = 255
FIGURE_STYLE = {
    "text.parse_math": False,  # a run's name is text, whatever it holds
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}


def save_figure(figure: "Figure", path: Path) -> None:
    """In the format that the path's suffix names."""
    import matplotlib

    with matplotlib.rc_context({"pdf.fonttype": TRUE_TYPE}), atomic_write(path) as file:
        figure.savefig(file, format=path.suffix.removeprefix("."), dpi=DOTS_PER_INCH)


def save_animation(frames: Film, path: Path, frame_milliseconds: int = FRAME_MILLISECONDS) -> None:
    """A GIF with one palette, which is far quicker to make than one a frame."""
    samples = [[frames[len(frames) * part // PALETTE_FRAMES]] for part in range(PALETTE_FRAMES)]
    palette = side_by_side(samples)[0].quantize(PALETTE_COLORS)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    with atomic_write(path) as file:
        first.save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=frame_milliseconds,
            loop=0,
            optimize=False,
        )


def side_by_side(films: Sequence[Film]) -> list[Image.Image]:
    """A grid of the films; a shorter one holds its last frame."""
    if len(films) == 1:
        return list(films[0])
    width = max(film[0].width for film in films)
    height = max(film[0].height for film in films)
    size = (width * min(len(films), COLUMNS), height * math.ceil(len(films) / COLUMNS))
    frames = []
    for index in range(max(map(len, films))):
        frame = Image.new("RGB", size, "white")
        for place, film in enumerate(films):
            row, column = divmod(place, COLUMNS)
            frame.paste(film[min(index, len(film) - 1)], (column * width, row * height))
        frames.append(frame)
    return frames
