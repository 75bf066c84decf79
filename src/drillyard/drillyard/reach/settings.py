"""The settings of the reaching task."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from drillyard.core.memory import MAX_ROBOTS
from drillyard.settings import setting, settings

Point = tuple[float, float, float]


def _absolute(file: Any) -> Any:
    """A run notes where its files came from, whatever the working folder was."""
    if not isinstance(file, str | Path) or not file:
        return file
    from drillyard.arm.naming import anchored  # the package is too slow to import for --help

    return anchored(file, Path.cwd())


@settings
class ReachSettings:
    """The arm, its targets and the rules of an episode. The table is the plane z = 0 of the base frame."""

    task: Literal["table", "workspace"] = setting(
        "table", "From home to a target in a box, or from anywhere to anywhere."
    )
    robot: Annotated[str, BeforeValidator(_absolute)] = setting(
        "zu7", "zu7, panda, youbot, or a URDF, MJCF or xacro file with its arguments."
    )
    tool: str = setting("", "The link or site that is the tip, if the model leaves it open.")
    joint_limits: Annotated[str, BeforeValidator(_absolute)] = setting(
        "", "MoveIt's joint_limits.yaml for the arm; by default one found near its model."
    )
    sim: Literal["embedded", "mujoco"] = setting("embedded", "Kinematics, or MuJoCo's dynamics.")
    observation: Literal["kinematic", "plain"] = setting(
        "kinematic", "Whether the policy also sees what each joint can do for the tip, or positions alone."
    )
    reward: Literal["sar", "har", "posture", "stride", "sparse"] = setting("sar", "The reward.")
    success_bonus: float = setting(20.0, "Added to the reward at the target.", ge=0)
    blocked_cost: float = setting(
        0.0, "Training's cost of each joint that pushes in vain at full speed.", ge=0
    )
    retries: float = setting(0.0, "The chance that training repeats an episode that failed.", ge=0, lt=1)
    direction: Literal["motion", "quaternion"] = setting(
        "motion", "The tip's direction in the posture reward: its motion, or its rotation's axis."
    )
    box_low: Point = setting((0.25, -0.35, 0.1), "The low corner of the table task's targets.", unit="m")
    box_high: Point = setting((0.6, 0.35, 0.55), "The high corner of those targets.", unit="m")
    min_height: float = setting(0.1, "The workspace task's targets lie above this.", unit="m", ge=0)
    tolerance: float = setting(0.01, "A target nearer than this is reached.", unit="m", ge=0.001, le=0.5)
    period: float = setting(0.05, "The time that an action lasts.", unit="s", ge=0.005, le=0.25)
    max_steps: int = setting(50, "The time limit of an episode.", unit="steps", ge=1, le=10_000)
    servo_lag: float = setting(
        0.01, "The time constant of MuJoCo's velocity servos.", unit="s", ge=0.002, le=0.5
    )

    def __post_init__(self) -> None:
        if any(low > high for low, high in zip(self.box_low, self.box_high, strict=True)):
            raise ValueError(f"box_low {self.box_low} lies above box_high {self.box_high} on some axis")

    def ignored_outside_training(self) -> dict[str, str]:
        """A run also keeps `servo_lag` for later use in MuJoCo, which nothing else can."""
        if self.sim == "mujoco":
            return self.ignored()
        return self.ignored() | {"servo_lag": "sim=mujoco"}

    def ignored(self) -> dict[str, str]:
        """The settings that the others leave without effect, and what each is for."""
        if self.task == "table":
            ignored = {"min_height": "task=workspace"}
        else:
            ignored = dict.fromkeys(("box_low", "box_high"), "task=table")
        if self.reward in ("stride", "sparse"):
            ignored["direction"] = "the rewards posture, har and sar"
        return ignored


@settings
class ReachTraining(ReachSettings):
    """The task as a training sets it up."""

    preset: Literal["fast", "paper"] = setting("fast", "The defaults: our best, or the paper's Table 2.")
    robots: int = setting(64, "Arms that gather experience at once.", ge=1, le=MAX_ROBOTS)
    render: str = setting("", "A GIF file in which eval shows its first episodes.")
