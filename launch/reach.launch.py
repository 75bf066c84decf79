"""Trains an arm to reach targets; or, with model:=, runs that policy on a simulated or a real arm."""

from drillyard_bringup.launching import (
    PARAMS_FILE,
    WINDOWS,
    Argument,
    Launch,
    describe_launch,
    stay_on_this_host,
)
from launch import Action, LaunchDescription

ARGUMENTS = {
    "model": Argument("A run to take targets with, on the action reach. Without one, a policy is trained."),
    "sim": Argument("With model: the arm is simulated by mujoco or embedded; none is a real arm.", "mujoco"),
    "speed": Argument("With model: the most of the joints' speed limits that is used; by default 0.25."),
    "robot": Argument("zu7, panda, youbot, or a URDF, xacro or MJCF file; by default the model's, or zu7."),
    "joint_limits": Argument("MoveIt's joint_limits.yaml for the arm; by default one found near its file."),
    "algo": Argument("sac or ddpg."),
    "reward": Argument("sar, har, posture, stride or sparse."),
    "task": Argument("table or workspace."),
    "preset": Argument("fast or paper."),
    "seed": Argument("The same seed gives the same run."),
    "target": Argument("Stop once validation reaches this success rate."),
    "out": Argument("The run folder; by default a new one in runs/."),
    "resume": Argument("Go on with the run in out, or with the latest.", "false"),
}
TRAINING_ONLY = ("algo", "reward", "task", "preset", "seed", "target", "out", "resume")
MODEL_ONLY = ("sim", "speed")
ACTION_BARS = 6  # on the dashboard: one for each joint of the default arm


def nodes(launch: Launch) -> list[Action]:
    if launch["model"]:
        refuse_given(launch, TRAINING_ONLY, "with model")
        return policy_nodes(launch)
    refuse_given(launch, MODEL_ONLY, "without model")
    return training_nodes(launch)


def refuse_given(launch: Launch, names: tuple[str, ...], case: str) -> None:
    """Raise if one of these arguments, which this case ignores, is not at its default."""
    for name in names:
        if launch[name] != ARGUMENTS[name].default:
            raise ValueError(f"{name} would have no effect {case}")


def training_nodes(launch: Launch) -> list[Action]:
    trainer = launch.text("robot", "joint_limits", "algo", "reward", "task", "preset", "out")
    trainer |= launch.typed("seed", "target", "resume")
    dashboard = launch.dashboard(view="xz", actions=ACTION_BARS)
    return [launch.node("drillyard_reach", "reach_trainer", trainer), *dashboard]


def policy_nodes(launch: Launch) -> list[Action]:
    arm = launch.text("model", "robot")
    controls = launch.text("joint_limits") | launch.typed("speed")
    policy = launch.node("drillyard_reach", "reach_policy", arm | controls)
    dashboard = launch.dashboard(view="xz", actions=0)
    if launch["sim"] == "none":
        return [policy, *dashboard]
    return [
        stay_on_this_host(),  # A rehearsal's policy must not find the real arm.
        policy,
        launch.node("drillyard_reach", "reach_arm", arm | launch.text("sim")),
        *dashboard,
    ]


def generate_launch_description() -> LaunchDescription:
    return describe_launch({**ARGUMENTS, **WINDOWS, **PARAMS_FILE}, nodes)
