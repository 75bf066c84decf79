"""A training from start to finish."""

import contextlib
import dataclasses
import functools
import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from drillyard.core.archive import array_bytes
from drillyard.core.errors import InputError
from drillyard.core.memory import naming_sizes
from drillyard.core.notices import notify
from drillyard.core.score import Scores
from drillyard.envs.vector_env import InterfaceVectorEnv, TaskVectorEnv
from drillyard.jobs.curriculum import curriculum_inputs, earlier_worlds, require_usable, with_last_world
from drillyard.jobs.scoring import evaluate
from drillyard.learn.composed import TrainingSettings
from drillyard.learn.curriculum import CurriculumTraining
from drillyard.learn.learner import Learner, Problem
from drillyard.learn.loop import Observer, Training
from drillyard.learn.validation import Validation
from drillyard.policy.files import load_with_layers, policy_arrays
from drillyard.policy.policy import Policy
from drillyard.runs.folder import RUN_FILE, Run, claim_folder, latest_folder, require_unused
from drillyard.settings.files import named_code, refuse_code
from drillyard.skills import Skill, find_skill

RUNS = Path("runs")
# What a resumed run may change; anything else would make it another run.
CHANGEABLE = ("steps", "max_episodes", "target", "checkpoint_period", "use_gpu")


@dataclasses.dataclass(frozen=True)
class Job:
    """A training that is checked but not begun. `run` is the folder to resume, if any."""

    skill: Skill
    config: TrainingSettings
    out: Path | None = None
    run: Run | None = None

    @classmethod
    def chosen(cls, skill: Skill, given: Mapping[str, Any], out: Path | None, resume: bool) -> "Job":
        """A new or resumed job, from settings that a user typed."""
        skill.refuse_conflicts(given)
        return cls.resumed(skill, given, out) if resume else cls.new(skill, given, out)

    @classmethod
    def new(cls, skill: Skill, given: Mapping[str, Any], out: Path | None = None) -> "Job":
        config = skill.configure(with_last_world(skill, given))
        require_usable(skill, config)
        if out:
            require_unused(out)
        return cls(skill, config, out)

    @classmethod
    def resumed(cls, skill: Skill, given: Mapping[str, Any], out: Path | None = None) -> "Job":
        """The run in `out`, or else the latest one that these settings name."""
        given = with_last_world(skill, given)
        run = Run(out or latest_folder(RUNS, skill.run_name(skill.configure(given).task)))
        if run.record.skill != skill.name:
            raise InputError(f"{run.path} is a {run.record.skill} run, not a {skill.name} one")
        schema = skill.schema
        before = schema.build(run.record.settings, source=run.path / RUN_FILE).flat()
        wanted = schema.build(before, given)
        after = wanted.flat()
        refuse_code(before, run.path / RUN_FILE, replaced=given)
        for key, value in before.items():
            if after.get(key, value) != value and key not in CHANGEABLE:
                raise InputError(
                    f"{run.path} has {key} = {value!r}, which cannot change in mid-run; "
                    f"to go on from its policy, begin a new run with start_from={run.path}"
                )
        skill.score_with(wanted.task).require_reachable(wanted.loop.target)
        schema.refuse_unused(wanted, given, skill.defaults(after.get))
        return cls(skill, schema.build(run.settings, _changeable(after)), run=run)

    def train(
        self,
        stop: threading.Event | None = None,
        observers: Sequence[Observer] = (),
        envs: InterfaceVectorEnv | None = None,
        validated: bool = True,
    ) -> Training:
        """Train until done or until `stop` is set. `envs` stands in for the skill's own environments."""
        skill = self.skill
        config = self.config
        start = self._start
        with naming_sizes(config.flat()):
            envs = envs or TaskVectorEnv(skill.training_task(config.task))
            with contextlib.closing(envs):
                if start:
                    start.require_fit(envs.interface)
                validation = (
                    skill.validation(config) if validated else Validation(skill.score_with(config.task))
                )
                learner = self._learner(envs)
                run = self.run or self.create_run()
                with run.locked():
                    run.change_settings(_changeable(config.flat()))
                    training = self._training(envs, learner, validation, run)
                    training.train(stop, observers)
        return training

    def inputs(self) -> dict[str, dict[str, bytes]]:
        """For each setting that names a file, the files that the run keeps."""
        inputs = self.skill.inputs(self.config.task) | curriculum_inputs(self.skill, self.config)
        if self._start:
            inputs["start_from"] = {"start_policy.npz": array_bytes(policy_arrays(self._start))}
        return inputs

    def create_run(self) -> Run:
        inputs = self.inputs()
        path = self.out or claim_folder(RUNS, self.skill.run_name(self.config.task))
        return Run.create(path, self.skill.name, self.config.flat(), inputs)

    def _training(
        self, envs: InterfaceVectorEnv, learner: Learner, validation: Validation, run: Run
    ) -> Training:
        loop = self.config.loop
        if not loop.curriculum:
            return Training(loop, envs, learner, validation, run)
        return CurriculumTraining(
            loop, envs, learner, validation, run, earlier_worlds(self.skill, self.config)
        )

    def _learner(self, envs: InterfaceVectorEnv) -> Learner:
        config = self.config
        problem = Problem(
            observations=envs.single_observation_space,
            actions=envs.single_action_space,
            robots=envs.num_envs,
            encoder=self.skill.encoder(config.task),
            start=self._start,
        )
        return self.skill.schema.algorithm(config.loop.algo)(config.algorithm, config.loop, problem)

    @functools.cached_property
    def _start(self) -> Policy | None:
        if not self.config.loop.start_from:
            return None
        policy = load_with_layers(self.config.loop.start_from)
        return policy if self.run else self.skill.adapted(policy, self.config)  # a run's copy is adapted


def conclude(training: Training) -> Scores:
    """Evaluate a finished training's best policy, and keep the scores with the run.

    Any code that the run names is trusted, since its training has just run that.
    """
    progress = training.progress
    run = training.run
    simulator = {key: value for key, value in run.settings.items() if key == "sim"}
    scores = evaluate(run.path, **simulator, **named_code(run.settings)) | {
        "run": str(run.path),
        training.validation.score.validation_key: progress.best_score,
        "training_steps": progress.steps,
        "training_episodes": progress.episodes,
        "training_seconds": progress.seconds,
    }
    if training.config.curriculum:
        scores["reached_last_world"] = training.is_in_last_world
    if not training.is_in_last_world:
        notify(_unfinished_curriculum(training))
    run.write_evaluation(scores)
    return scores


def train(skill: str, out: str | os.PathLike | None = None, resume: bool = False, **settings: Any) -> Scores:
    """What `drillyard train SKILL --json` does, with settings as keywords."""
    job = Job.chosen(find_skill(skill), settings, Path(out) if out else None, resume)
    return conclude(job.train())


def _unfinished_curriculum(training: Training) -> str:
    progress = training.progress
    world = training.run.record.settings["curriculum"][progress.world]
    text = training.validation.score.text
    return (
        f"The curriculum ended in {world}, where validation's best was {text(progress.best_score)} "
        f"and moving on takes {text(training.config.curriculum_success)}. "
        "The policy is the best one there, and its final score is from the last world."
    )


def _changeable(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in CHANGEABLE}
