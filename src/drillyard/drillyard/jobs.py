"""Training and evaluation from start to finish, for any skill. The command, sweeps and nodes call these."""

import contextlib
import dataclasses
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from drillyard.core.archive import array_bytes
from drillyard.core.errors import InputError
from drillyard.core.memory import naming_sizes
from drillyard.learn.loop import Observer, Training
from drillyard.policy.files import POLICY_FILE, load_policy, policy_arrays
from drillyard.policy.policy import Policy
from drillyard.runs.folder import RUN_FILE, Run, claim_folder, latest_folder, require_unused
from drillyard.runs.migrations import migrated
from drillyard.settings import as_dict, build, refuse_code
from drillyard.skills import Scores, Skill, find_skill

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv

RUNS = Path("runs")
MAX_EPISODES = 1_000_000
# What a resumed run may change; anything else would make it another run.
CHANGEABLE = ("steps", "max_episodes", "target", "checkpoint_period", "use_gpu")


@dataclass(frozen=True)
class Job:
    """A training that is checked but not begun. `run` is the folder to resume, if any."""

    skill: Skill
    config: Any
    out: Path | None = None
    run: Run | None = None
    parent: Path = RUNS

    @classmethod
    def chosen(cls, skill: Skill, given: Mapping[str, Any], out: Path | None, resume: bool) -> "Job":
        """A new or resumed job, from settings that a user typed."""
        skill.refuse_conflicts(given)
        return (cls.resumed if resume else cls.new)(skill, given, out)

    @classmethod
    def new(
        cls, skill: Skill, given: Mapping[str, Any], out: Path | None = None, parent: Path = RUNS
    ) -> "Job":
        config = skill.configure(given)
        if out:
            require_unused(out)
        return cls(skill, config, out, parent=parent)

    @classmethod
    def resumed(
        cls, skill: Skill, given: Mapping[str, Any], out: Path | None = None, parent: Path = RUNS
    ) -> "Job":
        """The run in `out`, or else the latest one that these settings name."""
        run = Run(out or latest_folder(parent, skill.run_name(skill.configure(given))))
        if run.record.skill != skill.name:
            raise InputError(f"{run.path} is a {run.record.skill} run, not a {skill.name} one")
        before = as_dict(build(skill.settings, run.record.settings, source=run.path / RUN_FILE))
        after = as_dict(build(skill.settings, before, given))
        refuse_code({key: value for key, value in before.items() if key not in given}, run.path / RUN_FILE)
        for key, value in before.items():
            if after[key] != value and key not in CHANGEABLE:
                raise InputError(
                    f"{run.path} has {key} = {value!r}, which cannot change in mid-run; "
                    f"to go on from its policy, begin a new run with start_from={run.path}"
                )
        return cls(
            skill,
            build(skill.settings, run.settings, {key: after[key] for key in CHANGEABLE if key in after}),
            run=run,
        )

    def train(
        self,
        stop: threading.Event | None = None,
        observers: Sequence[Observer] = (),
        envs: "VectorEnv | None" = None,
        validated: bool = True,
    ) -> Training:
        """Train until done or until `stop` is set. `envs` stands in for the skill's own environments."""
        skill, config = self.skill, self.config
        start = self._starting_policy()
        with naming_sizes(config), contextlib.closing(envs or skill.envs(config)) as envs:
            validate = skill.validator(config) if validated else None
            screen = skill.screen(config) if validate and config.target else None
            learner = skill.learner(config, envs, start)
            run = self.run or self.create_run()
            with run.locked():
                run.change_settings(
                    {key: value for key, value in as_dict(config).items() if key in CHANGEABLE}
                )
                training = Training(config, envs, learner, validate, run, screen)
                training.train(stop, observers)
        return training

    def inputs(self) -> dict[str, dict[str, bytes]]:
        """For each setting that names a file, the files that the run keeps."""
        inputs = self.skill.inputs(self.config)
        if start := self._starting_policy():
            inputs["start_from"] = {"start_policy.npz": array_bytes(policy_arrays(start))}
        return inputs

    def create_run(self) -> Run:
        inputs = self.inputs()
        path = self.out or claim_folder(self.parent, self.skill.run_name(self.config))
        return Run.create(path, self.skill.name, as_dict(self.config), inputs)

    def _starting_policy(self) -> Policy | None:
        if not self.config.start_from:
            return None
        policy = load_policy(self.config.start_from)
        return policy if self.run else self.skill.adapted(policy, self.config)  # a run's copy is adapted


def conclude(training: Training) -> Scores:
    """Evaluate a finished training's best policy, and keep the scores with the run."""
    progress, run = training.progress, training.run
    scores = evaluate(run.path, **{key: value for key, value in run.settings.items() if key == "sim"})
    scores |= {"run": str(run.path), "validation_rate": progress.best_rate, "training_steps": progress.steps}
    scores |= {"training_episodes": progress.episodes, "training_seconds": progress.seconds}
    run.write_evaluation(scores)
    return scores


def train(skill: str, out: str | os.PathLike | None = None, resume: bool = False, **settings: Any) -> Scores:
    """What `drillyard train SKILL --json` does, with settings as keywords."""
    job = Job.chosen(find_skill(skill), settings, Path(out) if out else None, resume)
    return conclude(job.train())


def open_policy(path: str | os.PathLike, given: Mapping[str, Any]) -> tuple[Policy, Skill, Any]:
    """A run's or model's policy, its skill, and the settings to try it under."""
    policy = _with_kept_files(Path(path).expanduser())
    skill = find_skill(policy.about.get("skill", "nav"))
    skill.refuse_conflicts(given)
    stored = migrated(skill.name, policy.about.get("settings", {}))
    return policy, skill, skill.configure_evaluation(stored, given)


def export(run_or_model: Path, file: Path) -> None:
    """Save a policy as a Keras file that says what it is for."""
    from drillyard.policy.keras_files import write_keras_file

    write_keras_file(_with_kept_files(run_or_model.expanduser().absolute()), file)


def _with_kept_files(path: Path) -> Policy:
    """The policy. If it lies in a run, its settings name the run's own copies of their files."""
    policy, folder = load_policy(path), path.parent if path.name == POLICY_FILE else path
    if not (folder / RUN_FILE).exists():
        return policy
    run = Run(folder)
    about = {**policy.about, "skill": run.record.skill, "settings": run.settings}
    return dataclasses.replace(policy, about=about)


def evaluate(
    policy: str | os.PathLike, episodes: int | None = None, seed: int = 0, **settings: Any
) -> Scores:
    """What `drillyard eval RUN_OR_MODEL --json` does, with settings as keywords."""
    return score(policy, episodes, seed, settings)


def score(path: str | os.PathLike, episodes: int | None, seed: int, given: Mapping[str, Any]) -> Scores:
    loaded, skill, config = open_policy(path, given)
    episodes = skill.evaluation_episodes(config) if episodes is None else episodes
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes: should be from 1 to {MAX_EPISODES:,}, got {episodes}")
    if not 0 <= seed < 2**63:
        raise InputError(f"seed: should be from 0 to 2^63, got {seed}")
    with (
        naming_sizes(config),
        threadpool_limits(1),
        tqdm(total=episodes, desc="Evaluating", unit=" episodes", delay=3, mininterval=1, leave=False) as bar,
    ):
        return {"skill": skill.name} | skill.evaluate(loaded, config, episodes, seed, bar.update)
