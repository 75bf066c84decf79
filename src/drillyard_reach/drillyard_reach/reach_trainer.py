"""`reach_trainer`: `drillyard train reach` as a node, which feeds the dashboard."""

from pathlib import Path

from drillyard.arm import Arm
from drillyard.envs.vector_env import TaskVectorEnv
from drillyard.jobs import Job, conclude
from drillyard.learn.learner import Transition
from drillyard.learn.loop import Observer, Training
from drillyard.learn.tally import EndedEpisodes
from drillyard.reach.skill import SKILL
from drillyard.reach.task.task import training_task
from drillyard.settings import build, setting, settings
from drillyard_reach.scene import ArmScene
from drillyard_ros.display.action_names import ActionNames
from drillyard_ros.display.arms import base_frame
from drillyard_ros.display.feed import TrainingFeed
from drillyard_ros.node import Node


@settings
class TrainerSettings:
    out: str = setting("", "The run folder; by default a new one in runs/.")
    resume: bool = setting(False, "Go on with the run in out, or with the latest.")


class Trainer(Node):
    def __init__(self) -> None:
        super().__init__("reach_trainer")
        given, own = self.given(SKILL.schema.describe(), TrainerSettings)
        config = self.declare(build(TrainerSettings, own))
        out = Path(config.out).expanduser() if config.out else None
        self._job = Job.chosen(SKILL, given, out, config.resume)
        for part in self._job.config.parts:
            self.declare(part)

    def work(self) -> None:
        task = training_task(self._job.config.task, self._job.config.task.robots)
        ActionNames(self).publish(task.interface.actions)
        observers = [TrainingFeed(self), FirstArm(self, task.arm)]
        training = self._job.train(self.stop, observers, TaskVectorEnv(task))
        folder = training.run.path.absolute()
        if training.finished:
            self.log.info(SKILL.describe(conclude(training)))
            self.log.info(f"To try it: ros2 launch drillyard_bringup reach.launch.py model:={folder}")
        else:
            self.log.info(f"Saved the run. To go on: resume:=true out:={folder}")


class FirstArm(Observer):
    """Shows the first of the arms, and answers the node's parameter services meanwhile."""

    def __init__(self, node: Node, arm: Arm) -> None:
        self._node = node
        self._scene = ArmScene(node, arm, base_frame(arm))

    def stepped(self, training: Training, step: Transition, ended: EndedEpisodes | None) -> None:
        joints = step.info["joint_positions"][0]
        target = step.info["target"][0]
        self._scene.show_if_due(lambda: self._scene.markers(joints, target))
        self._node.spinner.spin_once(0)
