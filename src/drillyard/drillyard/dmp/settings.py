"""How a plan is searched for. The defaults need no tuning."""

from collections.abc import Mapping
from typing import Any, Literal

from drillyard.settings import build, setting, settings

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "method": "paper",
        "bases": 10,
        "rollouts": 400,
        "updates": 100,
        "shape_noise": 0.1,
        "strength_noise": 0.3,
        "final_noise": 1.0,
        "steering_reach": None,
        "pin_via_points": False,
    },
}


@settings
class PlanSettings:
    """The search's settings. `of` applies a preset; the constructor alone does not."""

    preset: Literal["default", "paper"] = setting("default", "A named set of the other settings.")
    seed: int = setting(0, "Seed of the exploration noise.", ge=0)
    method: Literal["local", "paper"] = setting(
        "local",
        "`local` explores smooth bumps, each judged by the cost where it acts, with a graded cost of "
        "collision. `paper` explores the weights, judged by the cost to go, with a fixed cost of collision.",
    )
    bases: int | None = setting(
        None, "Gaussian bases; by default, as many as the motion needs.", ge=5, le=500
    )
    rollouts: int = setting(25, "Rollouts in each update.", ge=3, le=10_000)
    updates: int = setting(30, "Updates in each attempt.", ge=1, le=100_000)
    attempts: int = setting(8, "Searches, each wider than the last, before giving up.", ge=1, le=100)
    shape_noise: float = setting(
        0.08, "First noise in the shape, as a share of the motion's size.", ge=0, le=10
    )
    strength: float = setting(0.1, "First strength λ of the steering term.", ge=0, le=100)
    strength_noise: float = setting(0.5, "First noise in log λ; 0 keeps λ fixed.", ge=0, le=3)
    final_noise: float = setting(0.02, "The last update's noise, as a share of the first's.", gt=0, le=1)
    beta: float = setting(
        1.0, "How fast steering falls with the angle to an obstacle.", unit="1/rad", ge=0, le=8
    )
    steering_reach: float | None = setting(
        0.15,
        "Distance at which steering halves, as a share of the motion's size; null ignores distance.",
        gt=0,
    )
    pin_via_points: bool = setting(True, "Bend every rollout through the via points, rather than learn to.")
    via_tolerance: float = setting(0.001, "How closely a plan must meet its via points.", unit="m", gt=0)
    step: float = setting(0.01, "Longest time between the plan's samples.", unit="s", ge=0.001, le=0.1)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "PlanSettings":
        """The preset that `given` names, overridden by the rest of `given`."""
        preset = build(cls, given).preset
        return build(cls, PRESETS[preset], given)
