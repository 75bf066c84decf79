"""Trains an arm to reach targets; or, with model:=, runs that policy on a simulated or a real arm."""

import os

from launch.actions import SetEnvironmentVariable

from drillyard_bringup.launching import PARAMS_FILE, WINDOWS, Launch, describe_launch
from launch import Action, LaunchDescription

ARGUMENTS = {
    "model": ("", "A run to take targets with, on the action reach. Without one, a policy is trained."),
    "sim": ("mujoco", "With model: the arm is simulated by mujoco or embedded; none is a real arm."),
    "speed": ("", "With model: the most of the joints' speed limits that is used; by default 0.25."),
    "robot": ("", "zu7, panda, youbot, or a URDF, xacro or MJCF file; by default the model's, or zu7."),
    "joint_limits": ("", "MoveIt's joint_limits.yaml for the arm; by default one found near its file."),
    "algo": ("", "sac or ddpg."),
    "reward": ("", "sar, har, posture, stride or sparse."),
    "task": ("", "table or workspace."),
    "preset": ("", "fast or paper."),
    "seed": ("", "The same seed gives the same run."),
    "target": ("", "Stop once validation reaches this success rate."),
    "out": ("", "The run folder; by default a new one in runs/."),
    "resume": ("false", "Go on with the run in out, or with the latest."),
}
TRAINING_ONLY = ("algo", "reward", "task", "preset", "seed", "target", "out", "resume")
MODEL_ONLY = ("sim", "speed")


def nodes(launch: Launch) -> list[Action]:
    for name in TRAINING_ONLY if launch["model"] else MODEL_ONLY:
        if launch[name] != ARGUMENTS[name][0]:
            raise ValueError(f"{name} would have no effect {'with' if launch['model'] else 'without'} model")
    dashboard = launch.dashboard(view="xz", actions=0 if launch["model"] else 6)
    if not launch["model"]:
        parameters = launch.text("robot", "joint_limits", "algo", "reward", "task", "preset", "out")
        parameters |= launch.typed("seed", "target", "resume")
        return [launch.node("drillyard_reach", "reach_trainer", parameters), *dashboard]
    arm = launch.text("model", "robot")
    controls = launch.text("joint_limits") | launch.typed("speed")
    policy = launch.node("drillyard_reach", "reach_policy", arm | controls)
    if launch["sim"] == "none":
        return [policy, *dashboard]
    # A rehearsal's policy must not find the real arm.
    rehearsal = SetEnvironmentVariable("DRILLYARD_DISCOVERY", os.environ.get("DRILLYARD_DISCOVERY", "local"))
    return [
        rehearsal,
        policy,
        launch.node("drillyard_reach", "reach_arm", arm | launch.text("sim")),
        *dashboard,
    ]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)
