"""`reach_trainer`: `drillyard train reach` as a node, which feeds the dashboard."""

from pathlib import Path

from drillyard.jobs import Job, conclude
from drillyard.learn.loop import Episodes, Observer, Training, Transition
from drillyard.reach.env import ReachVectorEnv
from drillyard.reach.settings import ReachTraining
from drillyard.reach.skill import SKILL
from drillyard.settings import build, setting, settings
from drillyard_reach.scene import ArmScene
from drillyard_ros.arms import base_frame
from drillyard_ros.display.action_names import ActionNames
from drillyard_ros.display.feed import TrainingFeed
from drillyard_ros.node import Node


@settings
class TrainerSettings:
    out: str = setting("", "The run folder; by default a new one in runs/.")
    resume: bool = setting(False, "Go on with the run in out, or with the latest.")


class Trainer(Node):
    def __init__(self) -> None:
        super().__init__("reach_trainer")
        given, own = self.given(ReachTraining, TrainerSettings)
        config = self.declare(build(TrainerSettings, own))
        out = Path(config.out).expanduser() if config.out else None
        self._job = (Job.resumed if config.resume else Job.new)(SKILL, given, out)
        self.declare(self._job.config)

    def work(self) -> None:
        envs = ReachVectorEnv(self._job.config, self._job.config.robots)
        ActionNames(self).publish(envs.task.arm.joint_names)
        training = self._job.train(self.stop, [TrainingFeed(self), FirstArm(self, envs)], envs)
        folder = training.run.path.absolute()
        if training.finished:
            self.log.info(SKILL.describe(conclude(training)))
            self.log.info(f"To try it: ros2 launch drillyard_bringup reach.launch.py model:={folder}")
        else:
            self.log.info(f"Saved the run. To go on: resume:=true out:={folder}")


class FirstArm(Observer):
    """Shows the first of the arms, and answers the node's parameter services meanwhile."""

    def __init__(self, node: Node, envs: ReachVectorEnv) -> None:
        self._node, self._scene = node, ArmScene(node, envs.task.arm, base_frame(envs.task.arm))

    def stepped(self, training: Training, step: Transition, ended: Episodes | None) -> None:
        joints, target = step.info["joint_positions"][0], step.info["target"][0]
        self._scene.show_if_due(lambda: self._scene.markers(joints, target))
        self._node.spinner.spin_once(0)
