"""`dqn_agent`: trains against dqn_environment, with the loop that the command uses."""

import dataclasses
import json
import time
from pathlib import Path
from typing import Any

from drillyard.core.errors import InputError
from drillyard.core.files import write_text
from drillyard.envs.task import Outcome
from drillyard.jobs import Job, conclude, export
from drillyard.learn.deep.backend import import_tensorflow
from drillyard.learn.learner import Transition
from drillyard.learn.loop import Observer, Training
from drillyard.learn.tally import EndedEpisodes
from drillyard.nav.settings import NavSettings
from drillyard.nav.skill import SKILL
from drillyard.policy.files import load_with_layers
from drillyard.runs.folder import Run, require_unused
from drillyard.runs.metrics import TensorBoardLog
from drillyard.settings import as_dict, build, own_values, setting, settings
from drillyard.settings.files import refuse_code
from drillyard_ros.display.action_names import ActionNames
from drillyard_ros.display.feed import TrainingFeed
from drillyard_ros.node import Node
from turtlebot3_dqn.models import ModelSettings, claim_model_folder
from turtlebot3_dqn.remote_env import RemoteEnv

ALIASES = {"max_training_episodes": "max_episodes"}
MANUAL_DEFAULTS = {"preset": "manual", "use_gpu": True}
FAST_DEFAULTS = {"robots": 4096}  # a service call costs as much as the step of 2,000 robots
FAST_PPO_DEFAULTS = {"robots": 1024}  # more would make its rollouts too few
LOGS = Path("~/turtlebot3_dqn_logs/gradient_tape")
UNVALIDATED_EPISODES = 100
LOG_PERIOD = 1.0


@settings
class AgentSettings(ModelSettings):
    out: str = setting("", "The run folder; by default a new one in saved_model.")
    resume: bool = setting(False, "Go on with the run in out or model_file, with its replay and optimiser.")
    verbose: bool = setting(True, "Log each episode, or with many robots each validation.")
    peer_timeout: float = setting(300.0, "How long to wait for a missing peer.", unit="s", gt=0)


class DqnAgent(Node):
    def __init__(self) -> None:
        super().__init__("dqn_agent")
        self._given, own = self.given(SKILL.schema.describe(), AgentSettings, aliases=ALIASES)
        self.config = self.declare(build(AgentSettings, own))
        self._out = Path(self.config.out).expanduser() if self.config.out else None
        self._stored: dict[str, Any] = {}
        if self.config.resume:
            self._out = self._out or self.config.find_model()
            self._stored = Run(self._out).record.settings
            refuse_code(self._stored, self._out, replaced=self._given)
        else:
            if self._out:
                require_unused(self._out)
            if self.config.model_file:
                self._given["start_from"] = str(self.config.find_model())
                load_with_layers(self._given["start_from"])
            is_fast = SKILL.schema.pick(MANUAL_DEFAULTS | self._given, "preset") == "fast"
            is_ppo = SKILL.schema.pick(self._given, "algo").lower() == "ppo"
            fast_defaults = FAST_PPO_DEFAULTS if is_ppo else FAST_DEFAULTS
            self._given = MANUAL_DEFAULTS | (fast_defaults if is_fast else {}) | self._given
        SKILL.refuse_conflicts(self._given)
        self._wanted = SKILL.configure(self._stored | self._given)
        if self._wanted.loop.curriculum:
            raise InputError(
                "curriculum: the world is dqn_environment's, so the agent cannot change it; "
                "use `drillyard train nav`, or go on in each world from the last one's model_file"
            )
        for part in self._wanted.parts:
            self.declare(part, ALIASES)

    def work(self) -> None:
        feed = TrainingFeed(self, self.config.verbose)
        import_tensorflow()  # while the other nodes start
        envs = self._connect()
        ActionNames(self).publish(envs.interface.actions)
        is_validated = envs.sim == "embedded"
        job = self._job(envs, is_validated)
        episodes = EpisodeLog(self)
        try:
            training = job.train(self.stop, [feed, episodes], envs, is_validated)
        finally:
            if episodes.training:
                self._leave_model(episodes.training)
                episodes.flush()
        if training.finished and is_validated:
            self.log.info(SKILL.describe(conclude(training)))
        if training.finished:
            self.log.info(f"Training is done after {training.progress.episodes:,} episodes.")

    def _connect(self) -> RemoteEnv:
        chosen = self._stored | self._given

        def task(known: dict[str, Any]) -> dict[str, Any]:
            return own_values(NavSettings, SKILL.configure(known | chosen).flat())

        required = {key: value for key, value in task({}).items() if key in chosen}
        return RemoteEnv(self, required, task, self._wanted.task.robots, self.config.peer_timeout)

    def _job(self, envs: RemoteEnv, is_validated: bool) -> Job:
        given: dict[str, Any] = self._given | as_dict(envs.settings) | {"robots": envs.num_envs}
        if self.config.resume:
            return Job.resumed(SKILL, given, self._out)
        if envs.sim == "gazebo":
            given["sim"] = "gazebo"
        elif given.get("sim") == "gazebo":
            raise InputError("sim: the simulator is dqn_environment's parameter; set it there")
        job = Job.new(SKILL, given if is_validated else {"validation_episodes": UNVALIDATED_EPISODES} | given)
        return dataclasses.replace(job, out=self._out or claim_model_folder(self.config.folder))

    def _leave_model(self, training: Training) -> None:
        folder = training.run.path
        if folder.resolve().parent == self.config.folder.resolve():
            self.log.info(f"Saved the best policy as {export_for_upstream(training)}")
        if not training.finished:
            self.log.info(f"Saved the run. To go on: -p resume:=true -p out:={folder}")


def export_for_upstream(training: Training) -> Path:
    """NAME.h5 and NAME.json beside the run NAME, as upstream's nodes write them."""
    model = training.run.path.with_name(f"{training.run.path.name}.h5")
    progress = training.progress
    export(training.run.path, model)
    epsilon = training.learner.metrics().get("epsilon", 0.0)  # PPO has none
    about = {"epsilon": epsilon, "step_counter": progress.steps, "trained_episodes": progress.episodes}
    write_text(model.with_suffix(".json"), json.dumps(about))
    return model


class EpisodeLog(Observer):
    """The manual's `dqn_reward` for TensorBoard, and its line for each episode of a single robot."""

    def __init__(self, node: DqnAgent) -> None:
        self._node = node
        self._next_write = 0.0
        self._points: list[tuple[int, dict[str, float]]] = []
        self.training: Training | None = None

    def started(self, training: Training) -> None:
        parts = (
            time.strftime("%Y-%m-%d_%H-%M-%S"),
            *self._node.get_namespace().split("/"),
            training.run.path.name,
        )
        self._board = TensorBoardLog(LOGS.expanduser() / "_".join(filter(None, parts)))
        self.training = training

    def stepped(self, training: Training, step: Transition, ended: EndedEpisodes | None) -> None:
        if not ended:
            return
        number = training.progress.episodes
        score = float(ended.returns.mean())
        self._points.append((number, {"dqn_reward": score}))
        if self._node.config.verbose and len(step.actions) == 1:
            result = Outcome(step.info["outcome"][0]).label
            metrics = training.learner.metrics()
            exploration = "epsilon" if "epsilon" in metrics else "entropy"
            self._node.log.info(
                f"Episode {number}: {result}, score {score:.1f}, {exploration} {metrics[exploration]:.3f}"
            )
        if time.monotonic() >= self._next_write:
            self.flush()

    def flush(self) -> None:
        self._board.add(self._points)
        self._points = []
        self._next_write = time.monotonic() + LOG_PERIOD
