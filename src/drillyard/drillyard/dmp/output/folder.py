"""The folder that `drillyard plan` writes."""

from pathlib import Path
from typing import Any

import numpy as np

from drillyard.core.files import make_folder
from drillyard.dmp.files.demonstrations import write_trajectory
from drillyard.dmp.planning.results import Plan
from drillyard.dmp.primitive.model import DMP
from drillyard.tables.files import write_table

JOINT_FILES = ("joints.csv", "velocities.csv", "accelerations.csv")
FILE_NAMES = ("path.csv", *JOINT_FILES, "dmp.json", "paths.png", "arm.png", "learning.png")
PREVIOUS = "previous"


def set_aside(folder: Path) -> None:
    """Move an earlier plan into `previous/`, so that it is neither lost nor run in a scene it never saw."""
    earlier = [name for name in FILE_NAMES if (folder / name).is_file()]
    if not earlier:
        return
    previous = folder / PREVIOUS
    previous.mkdir(exist_ok=True)
    for name in FILE_NAMES:
        if name in earlier:
            (folder / name).replace(previous / name)
        else:  # Or the files of two plans would be mixed.
            (previous / name).unlink(missing_ok=True)


def write_plan(folder: Path, plan: Plan, learned: DMP, with_pictures: bool = True) -> None:
    """Write the path, the joints' motion, the DMP `learned` from the demonstrations, and the pictures."""
    make_folder(folder)
    set_aside(folder)
    write_trajectory(folder / "path.csv", plan.path)
    arm = plan.problem.arm
    if arm:
        for name, values in zip(JOINT_FILES, (plan.joints, plan.velocities, plan.accelerations), strict=True):
            assert values is not None
            write_table(folder / name, ["t", *arm.joint_names], np.column_stack([plan.path.times, values]))
    learned.save(folder / "dmp.json")
    if with_pictures:
        from drillyard.dmp.output import pictures  # Matplotlib is slow to import.

        pictures.save(pictures.paths_figure(plan), folder / "paths.png")
        pictures.save(pictures.learning_figure(plan.history), folder / "learning.png")
        if arm:
            pictures.save(pictures.arm_figure(plan, arm), folder / "arm.png")


def summary(plan: Plan) -> dict[str, Any]:
    """A plan's figures, in metres and seconds, as plain values for JSON."""
    arm = plan.problem.arm
    last_update = plan.history[-1]
    return {
        "tool": arm.tool_name if arm else None,
        "limits_source": arm.limits_source if arm else None,
        "duration": plan.path.duration,
        "slowed_by": plan.path.duration / plan.problem.dmp.duration,
        "samples": len(plan.path.times),
        "clearance": plan.clearance if np.isfinite(plan.clearance) else None,
        "deviation": plan.deviation,
        "via_miss": plan.via_miss,
        "strength": plan.strength,
        "updates": last_update.number,
        "cost": last_update.cost,
        "ignored_strays": plan.ignored_strays,
    }
