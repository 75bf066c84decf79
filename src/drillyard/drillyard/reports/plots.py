"""The files that plots are saved as."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from drillyard.core.files import atomic_write
from drillyard.core.pictures import DOTS_PER_INCH

TRUE_TYPE = 42  # publishers refuse the Type 3 fonts that Matplotlib embeds by default


def save_plot(figure: Figure, path: Path) -> None:
    """In the format that the path's suffix names."""
    with matplotlib.rc_context({"pdf.fonttype": TRUE_TYPE}), atomic_write(path) as file:
        figure.savefig(file, format=path.suffix.removeprefix("."), dpi=DOTS_PER_INCH)
