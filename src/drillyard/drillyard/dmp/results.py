"""The folder that `drillyard plan` writes."""

from pathlib import Path
from typing import Any

import numpy as np

from drillyard.core.files import make_folder
from drillyard.dmp.planner import Plan
from drillyard.dmp.primitive import DMP
from drillyard.dmp.tables import write_table

JOINT_FILES = ("joints.csv", "velocities.csv", "accelerations.csv")
FILE_NAMES = ("path.csv", *JOINT_FILES, "dmp.json", "paths.png", "arm.png", "learning.png")
PREVIOUS = "previous"


def set_aside(folder: Path) -> None:
    """Move an earlier plan into `previous/`, so that it is neither lost nor run in a scene it never saw."""
    earlier = [name for name in FILE_NAMES if (folder / name).is_file()]
    if earlier:
        (folder / PREVIOUS).mkdir(exist_ok=True)
        for name in FILE_NAMES:
            if name in earlier:
                (folder / name).replace(folder / PREVIOUS / name)
            else:
                (folder / PREVIOUS / name).unlink(missing_ok=True)


def write_plan(folder: Path, plan: Plan, learned: DMP, with_pictures: bool = True) -> None:
    """Write the path, the joints' motion, the DMP `learned` from the demonstrations, and the pictures."""
    make_folder(folder)
    set_aside(folder)
    arm, joints = plan.task.arm, plan.joints
    plan.path.write_csv(folder / "path.csv")
    if arm and joints is not None:
        for name, values in zip(JOINT_FILES, (joints, plan.velocities, plan.accelerations), strict=True):
            assert values is not None
            write_table(folder / name, ["t", *arm.joint_names], np.column_stack([plan.path.times, values]))
    learned.save(folder / "dmp.json")
    if with_pictures:
        from drillyard.dmp import pictures

        pictures.save(pictures.paths_figure(plan), folder / "paths.png")
        pictures.save(pictures.learning_figure(plan.history), folder / "learning.png")
        if arm and joints is not None:
            pictures.save(pictures.arm_figure(plan, arm, joints), folder / "arm.png")


def summary(plan: Plan) -> dict[str, Any]:
    """A plan's figures, in metres and seconds, as plain values for JSON."""
    arm = plan.task.arm
    return {
        "tool": arm.tool_name if arm else None,
        "limits_source": arm.limits_source if arm else None,
        "duration": plan.path.duration,
        "slowed_by": plan.path.duration / plan.task.dmp.duration,
        "samples": len(plan.path.times),
        "clearance": plan.clearance if np.isfinite(plan.clearance) else None,
        "deviation": plan.deviation,
        "via_miss": plan.via_miss,
        "strength": plan.strength,
        "updates": plan.history[-1].number,
        "cost": plan.history[-1].cost,
        "ignored_strays": plan.ignored_strays,
    }
