"""Training and evaluation from start to finish, for any skill. The command, sweeps and nodes call these."""

import contextlib
import dataclasses
import functools
import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from drillyard.core.archive import array_bytes
from drillyard.core.errors import InputError
from drillyard.core.memory import naming_sizes
from drillyard.core.notices import notify
from drillyard.core.progress import tqdm
from drillyard.core.score import Scores
from drillyard.envs.vector_env import InterfaceVectorEnv, TaskVectorEnv
from drillyard.learn.composed import TrainingSettings
from drillyard.learn.learner import Learner, Problem
from drillyard.learn.loop import Observer, Training
from drillyard.learn.validation import Validation
from drillyard.policy.files import POLICY_FILE, load_policy, load_with_layers, policy_arrays, shipped_or_own
from drillyard.policy.policy import Policy
from drillyard.runs.folder import RUN_FILE, Run, claim_folder, latest_folder, require_unused
from drillyard.runs.migrations import migrated_settings
from drillyard.settings import as_dict
from drillyard.settings.files import refuse_code
from drillyard.skills import Skill, find_skill

RUNS = Path("runs")
EXPORT_SUFFIXES = (".onnx", ".keras", ".h5")
MAX_EPISODES = 1_000_000
PROGRESS_BAR_DELAY = 3  # s; a quicker evaluation shows none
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
        config = skill.configure(given)
        if out:
            require_unused(out)
        return cls(skill, config, out)

    @classmethod
    def resumed(cls, skill: Skill, given: Mapping[str, Any], out: Path | None = None) -> "Job":
        """The run in `out`, or else the latest one that these settings name."""
        run = Run(out or latest_folder(RUNS, skill.run_name(skill.configure(given).task)))
        if run.record.skill != skill.name:
            raise InputError(f"{run.path} is a {run.record.skill} run, not a {skill.name} one")
        schema = skill.schema
        before = schema.build(run.record.settings, source=run.path / RUN_FILE).flat()
        wanted = schema.build(before, given)
        after = wanted.flat()
        refuse_code({key: value for key, value in before.items() if key not in given}, run.path / RUN_FILE)
        for key, value in before.items():
            if after.get(key, value) != value and key not in CHANGEABLE:
                raise InputError(
                    f"{run.path} has {key} = {value!r}, which cannot change in mid-run; "
                    f"to go on from its policy, begin a new run with start_from={run.path}"
                )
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
                validation = skill.validation(config) if validated else Validation(skill.score)
                learner = self._learner(envs)
                run = self.run or self.create_run()
                with run.locked():
                    run.change_settings(_changeable(config.flat()))
                    training = Training(config.loop, envs, learner, validation, run)
                    training.train(stop, observers)
        return training

    def inputs(self) -> dict[str, dict[str, bytes]]:
        """For each setting that names a file, the files that the run keeps."""
        inputs = self.skill.inputs(self.config.task)
        if self._start:
            inputs["start_from"] = {"start_policy.npz": array_bytes(policy_arrays(self._start))}
        return inputs

    def create_run(self) -> Run:
        inputs = self.inputs()
        path = self.out or claim_folder(RUNS, self.skill.run_name(self.config.task))
        return Run.create(path, self.skill.name, self.config.flat(), inputs)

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


class OpenedPolicy(NamedTuple):
    policy: Policy
    skill: Skill
    settings: Any  # of the task to try it on


def conclude(training: Training) -> Scores:
    """Evaluate a finished training's best policy, and keep the scores with the run."""
    progress = training.progress
    run = training.run
    simulator = {key: value for key, value in run.settings.items() if key == "sim"}
    scores = evaluate(run.path, **simulator) | {
        "run": str(run.path),
        training.validation.score.validation_key: progress.best_score,
        "training_steps": progress.steps,
        "training_episodes": progress.episodes,
        "training_seconds": progress.seconds,
    }
    run.write_evaluation(scores)
    return scores


def train(skill: str, out: str | os.PathLike | None = None, resume: bool = False, **settings: Any) -> Scores:
    """What `drillyard train SKILL --json` does, with settings as keywords."""
    job = Job.chosen(find_skill(skill), settings, Path(out) if out else None, resume)
    return conclude(job.train())


def open_policy(path: str | os.PathLike, given: Mapping[str, Any]) -> OpenedPolicy:
    """A run's or model's policy, its skill, and the settings that it was trained with under those `given`."""
    source = shipped_or_own(path)
    policy = _with_kept_files(load_policy(source), source)
    skill, stored = _skill_and_settings(policy)
    skill.refuse_conflicts(given)
    return OpenedPolicy(policy, skill, skill.configure_evaluation(stored, given))


def export(run_or_model: Path, file: Path) -> None:
    """Save a policy as an ONNX or Keras file that says what it is for."""
    if file.suffix not in EXPORT_SUFFIXES:
        raise InputError(f"{file}: an ONNX file ends in .onnx, and a Keras file ends in .keras or .h5")
    source = shipped_or_own(run_or_model).absolute()
    policy = _with_kept_files(load_with_layers(source), source)
    if policy.kind == "table":
        raise InputError("this policy is a table, not a network, so it has no ONNX or Keras form")
    if file.suffix == ".onnx":
        _export_onnx(policy, file)
    else:
        from drillyard.learn.deep.export import write_keras_file

        write_keras_file(policy, file)


def evaluate(
    policy: str | os.PathLike, episodes: int | None = None, seed: int = 0, **settings: Any
) -> Scores:
    """What `drillyard eval RUN_OR_MODEL --json` does, with settings as keywords."""
    return score(policy, episodes, seed, settings)


def score(path: str | os.PathLike, episodes: int | None, seed: int, given: Mapping[str, Any]) -> Scores:
    """As `evaluate`, for settings whose keys may be any text."""
    policy, skill, settings = open_policy(path, given)
    if episodes is None:
        episodes = skill.evaluation_episodes(settings)
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes: should be from 1 to {MAX_EPISODES:,}, got {episodes}")
    if not 0 <= seed < 2**63:
        raise InputError(f"seed: should be from 0 to 2^63, got {seed}")
    bar = tqdm(
        total=episodes,
        desc="Evaluating",
        unit=" episodes",
        delay=PROGRESS_BAR_DELAY,
        mininterval=1,
        leave=False,
    )
    with naming_sizes(as_dict(settings)), threadpool_limits(1), bar:
        return {"skill": skill.name} | skill.evaluate(policy, settings, episodes, seed, bar.update)


def _changeable(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in CHANGEABLE}


def _export_onnx(policy: Policy, file: Path) -> None:
    """Its reader has no Drillyard to ask, so an older or foreign policy gets the interface that `eval` gives it."""
    from drillyard.policy.onnx_files.writing import write_onnx_file

    skill, stored = _skill_and_settings(policy)
    settings = skill.schema.build(stored).task
    if not policy.interface:
        interface = skill.interface(settings)
        about = {**policy.about, "skill": skill.name, "settings": stored}
        try:
            policy = dataclasses.replace(policy, about=about, interface=interface)
        except InputError as error:
            notify(f"{file} will not describe its observations and actions, since {error}.")
    write_onnx_file(policy, skill.constants(policy, settings), file)


def _skill_and_settings(policy: Policy) -> tuple[Skill, dict[str, Any]]:
    """Those that it was trained with."""
    skill = find_skill(policy.about.get("skill", "nav"))
    return skill, migrated_settings(skill.name, policy.about.get("settings", {}))


def _with_kept_files(policy: Policy, path: Path) -> Policy:
    """If the policy's `path` lies in a run, its settings name the run's own copies of their files."""
    folder = path.parent if path.name == POLICY_FILE else path
    if not (folder / RUN_FILE).exists():
        return policy
    run = Run(folder)
    about = {**policy.about, "skill": run.record.skill, "settings": run.settings}
    return dataclasses.replace(policy, about=about)
