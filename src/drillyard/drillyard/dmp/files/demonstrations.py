"""Trajectories as CSV files, with the columns t, x, y and perhaps z, qw, qx, qy and qz."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from drillyard.core.errors import InputError
from drillyard.dmp.primitive.model import DMP
from drillyard.dmp.primitive.trajectory import Trajectory
from drillyard.tables.files import TableLayout, read_table, write_table

AXES = ("x", "y", "z")
QUATERNION = ("qw", "qx", "qy", "qz")
PLANAR = ("t", "x", "y")
LAYOUT = TableLayout(PLANAR, ("z", *QUATERNION), bare=(PLANAR, (*PLANAR, "z"), (*PLANAR, "z", *QUATERNION)))


def read_demonstration(path: Path | str) -> Trajectory:
    """The file's trajectory, in seconds and metres, checked and with its time from zero."""
    columns, line_numbers = read_table(Path(path), LAYOUT)
    positions = np.column_stack([columns[axis] for axis in AXES if axis in columns])
    parts = [columns[name] for name in QUATERNION if name in columns]
    try:
        if 0 < len(parts) < len(QUATERNION):
            raise InputError(f"an orientation needs all of the columns {', '.join(QUATERNION)}")
        quaternions = np.column_stack(parts) if parts else None
        return Trajectory(columns["t"], positions, quaternions).checked(line_numbers)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_trajectory(path: Path, trajectory: Trajectory) -> None:
    """Write the columns that `read_demonstration` reads."""
    dimensions = trajectory.positions.shape[1]
    header = ["t", *AXES[:dimensions]]
    columns = [trajectory.times, trajectory.positions]
    if trajectory.orientations is not None:
        header.extend(QUATERNION)
        columns.append(trajectory.orientations)
    write_table(path, header, np.column_stack(columns))


def learn(paths: Sequence[Path], bases: int | None = None) -> DMP:
    """The DMP fitted to the demonstrations in CSV files, or the one saved in a JSON file."""
    if not any(path.suffix.lower() == ".json" for path in paths):
        return DMP.fit([read_demonstration(path) for path in paths], bases)
    if len(paths) > 1:
        raise InputError("give one saved DMP, or any number of demonstrations")
    return DMP.load(paths[0])
