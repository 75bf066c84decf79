"""Pictures of one run, or of several side by side."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from PIL import Image

from drillyard.core.errors import InputError
from drillyard.core.files import atomic_write, make_folder
from drillyard.jobs import open_policy
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics

MAX_RUNS = 24
COLUMNS = 3
FRAME_MILLISECONDS = 50
STYLE = {
    "text.parse_math": False,  # a run's name is text, whatever it holds
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}


def write_report(folders: Sequence[Path], out: Path | None = None) -> list[Path]:
    """Write a figure and an animation into `out`, and return their paths."""
    if len(folders) > MAX_RUNS:
        raise InputError(f"a report takes at most {MAX_RUNS} runs, got {len(folders)}")
    curves = [read_metrics(Run(folder).path) for folder in folders]
    policies = [open_policy(folder, {}) for folder in folders]
    names = [folder.resolve().name for folder in folders]
    names = names if len(set(names)) == len(names) else list(map(str, folders))
    single = len(folders) == 1
    out = make_folder(out or (folders[0] if single else folders[0].resolve().parent))
    picture = out / ("report.png" if single else "comparison.png")

    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        panels = _curve_panels_and_others(len(folders))
        _draw_curves(panels[:3], names, curves)
        for axes, name, (policy, skill, config) in zip(panels[3:], names, policies, strict=True):
            skill.draw(axes, policy, config)
            axes.set_title(f"{name}: {axes.get_title()}")
        save_figure(panels[0].figure, picture)  # type: ignore[arg-type]
    films = [[Image.fromarray(f) for f in skill.frames(policy, config)] for policy, skill, config in policies]
    save_animation(_side_by_side(films), picture.with_suffix(".gif"))
    return [picture, picture.with_suffix(".gif")]


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=110)


def save_animation(frames: Sequence[Image.Image], path: Path) -> None:
    """A GIF with one palette, which is far quicker to make than one a frame."""
    palette = _side_by_side([[frames[len(frames) * part // 3]] for part in range(3)])[0].quantize(255)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    with atomic_write(path) as file:
        first.save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=FRAME_MILLISECONDS,
            loop=0,
            optimize=False,
        )


def _curve_panels_and_others(runs: int) -> list[Axes]:
    if runs == 1:
        layout, size = [["0", "3"], ["1", "3"], ["2", "3"]], (11.0, 6.0)
    else:
        cells = [*map(str, range(3 + runs)), *"." * (-runs % COLUMNS)]
        layout = [cells[start : start + COLUMNS] for start in range(0, len(cells), COLUMNS)]
        size = (12.0, 3.8 * len(layout))
    panels = Figure(size, layout="constrained").subplot_mosaic(layout)  # type: ignore[arg-type]
    return [panels[str(index)] for index in range(3 + runs)]


def _draw_curves(
    panels: Sequence[Axes], names: Sequence[str], curves: Sequence[dict[str, np.ndarray]]
) -> None:
    plots = [
        ("seconds", "success_rate", "Validation success"),
        ("steps", "success_rate", "Validation success"),
        ("steps", "return", "Mean return in training"),
    ]
    for axes, (x, y, title) in zip(panels, plots, strict=True):
        lines = [axes.plot(curve.get(x, []), curve.get(y, []), ".-", markersize=3)[0] for curve in curves]
        axes.set(xlabel=x, title=title, xlim=(0, None))
        axes.grid(alpha=0.3)
        if x == "steps":
            axes.xaxis.set_major_formatter(EngFormatter())
        if y == "success_rate":
            axes.set_ylim(-0.02, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    if len(names) > 1:
        axes.legend(lines, names, frameon=False)


def _side_by_side(films: Sequence[Sequence[Image.Image]]) -> list[Image.Image]:
    """A grid of the films; a shorter one holds its last frame."""
    if len(films) == 1:
        return list(films[0])
    width, height = (max(film[0].size[axis] for film in films) for axis in (0, 1))
    frames = []
    for index in range(max(map(len, films))):
        frame = Image.new(
            "RGB", (width * min(len(films), COLUMNS), height * -(-len(films) // COLUMNS)), "white"
        )
        for film, (row, column) in zip(
            films, itertools.product(range(len(films)), range(COLUMNS)), strict=False
        ):
            frame.paste(film[min(index, len(film) - 1)], (column * width, row * height))
        frames.append(frame)
    return frames
