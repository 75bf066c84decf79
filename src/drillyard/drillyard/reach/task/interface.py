"""What a reaching policy sees and decides. Its observations follow from the joint positions and the target."""

import functools
from typing import NamedTuple

import numpy as np

from drillyard.arm import Arm
from drillyard.arm.geometry.frames import ORIGIN, ROTATION
from drillyard.policy.interface import Interface
from drillyard.policy.terms import Actions, Observations, Term
from drillyard.reach.guard import HORIZON, Guard
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task import features

LIMIT = 10.0  # values are about ±1 in size, and are clipped at ± this
XYZ = ("x", "y", "z")
NOT_MEASURED = np.empty(0)

_term = functools.partial(Term, low=-LIMIT, high=LIMIT)


class ArmSenses(NamedTuple):
    """What is known of a batch of arms, from which each observation term takes its values."""

    joints: np.ndarray  # (arms, n)
    targets: np.ndarray  # (arms, 3)
    frames: np.ndarray  # (arms, n + 2, 3, 4): the base's, each link's and the tip's
    clearances: np.ndarray  # (arms, 2) m, from the table and from itself; only for `kinematic`
    slopes: np.ndarray  # (arms, n): how each joint changes the lesser of those; likewise

    @property
    def tips(self) -> np.ndarray:
        return self.frames[:, -1, :, ORIGIN]


def plain_terms(arm: Arm) -> tuple[Term, ...]:
    """Where the joints, the tip and the target are, and no more: the policy must learn the kinematics."""

    def way_to_target(senses: ArmSenses) -> tuple[np.ndarray, ...]:
        offsets = senses.targets - senses.tips
        distances = np.linalg.norm(offsets, axis=1, keepdims=True) + features.LEAST_DISTANCE
        logarithms = 0.5 * np.log(distances / (features.NEAR * arm.reach) + features.LOG_FLOOR)
        return offsets / distances, 2 * distances / arm.reach, logarithms

    return (
        _term("joint_sines", size=arm.dof, measure=lambda senses: np.sin(senses.joints)),
        _term("joint_cosines", size=arm.dof, measure=lambda senses: np.cos(senses.joints)),
        _term("tip", labels=XYZ, measure=lambda senses: 2 * senses.tips / arm.reach),
        _term("target", labels=XYZ, measure=lambda senses: 2 * senses.targets / arm.reach),
        _term("way_to_target", labels=(*XYZ, "distance", "log_distance"), measure=way_to_target),
    )


def kinematic_terms(arm: Arm, period: float) -> tuple[Term, ...]:
    """Also what each joint can do for the tip, and what stands in its way."""
    limits = features.joint_limits(arm, period)

    def way_from_first_link(senses: ArmSenses) -> np.ndarray:
        return features.way_features(arm.reach, senses.frames, senses.targets)

    def joint_effects(senses: ArmSenses) -> np.ndarray:
        values = features.joint_features(limits, arm.reach, senses.joints, senses.frames, senses.targets)
        values["escape"] = np.tanh(senses.slopes / HORIZON)
        return values.view(np.float32)

    joint_labels = tuple(f"{joint}.{name}" for joint in range(arm.dof) for name in features.JOINT_FEATURES)
    return (
        _term("way_from_first_link", labels=features.WAY_FEATURES, measure=way_from_first_link),
        _term("clearances", labels=("table", "itself"), measure=lambda senses: senses.clearances / HORIZON),
        _term("joint_effects", labels=joint_labels, measure=joint_effects),
    )


def reach_interface(arm: Arm, settings: ReachSettings) -> Interface:
    terms = plain_terms(arm) if settings.observation == "plain" else kinematic_terms(arm, settings.period)
    speeds = Term(
        "joint_speeds",
        unit="rad/s or m/s",
        low=tuple((-arm.max_speed).tolist()),
        high=tuple(arm.max_speed.tolist()),
        labels=tuple(arm.joint_names),
    )
    robot = {"name": arm.name, "tool": arm.tool_name}
    return Interface(Observations(terms), Actions((speeds,)), settings.period, robot)


class View(NamedTuple):
    """Arms and their targets at one moment."""

    joints: np.ndarray  # (arms, n)
    targets: np.ndarray  # (arms, 3)
    tips: np.ndarray  # (arms, 3)
    rotations: np.ndarray  # (arms, 3, 3), of the tips
    distances: np.ndarray  # (arms,) m
    reached: np.ndarray
    observations: np.ndarray


class Viewer:
    """Turns joint positions and targets into observations, for the simulators and for a real arm alike."""

    def __init__(self, arm: Arm, settings: ReachSettings) -> None:
        self.arm = arm
        self.guard = Guard(arm, settings.period)
        self.interface = reach_interface(arm, settings)
        self._settings = settings

    def look(self, joints: np.ndarray, targets: np.ndarray) -> View:
        """For `joints` (arms, n) and `targets` (arms, 3), which the view copies."""
        joints = np.array(joints, float, order="C")
        targets = np.array(targets, float, order="C")
        frames = self.arm.frames(joints)
        if self._settings.observation == "plain":
            senses = ArmSenses(joints, targets, frames, NOT_MEASURED, NOT_MEASURED)
        else:
            senses = ArmSenses(joints, targets, frames, *self.guard.surroundings(joints))
        observations = self.interface.observations.measure(senses)
        distances = np.sqrt(np.square(targets - senses.tips).sum(axis=1))
        return View(
            joints=joints,
            targets=targets,
            tips=senses.tips,
            rotations=frames[:, -1, :, ROTATION],
            distances=distances,
            reached=distances < self._settings.tolerance,
            observations=np.minimum(np.maximum(observations, -LIMIT), LIMIT),
        )
