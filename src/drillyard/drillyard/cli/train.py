"""`drillyard train SKILL`."""

import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from drillyard.cli.options import PATH, given_settings, json_option, setting_options
from drillyard.core.errors import INTERRUPTED
from drillyard.core.signals import stop_on_signals
from drillyard.settings.files import named_code

if TYPE_CHECKING:
    from drillyard.skills import Skill


class _SkillCommands(click.Group):
    """A command for each skill, made when it is asked for, so that no other skill is imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from drillyard.skills import SKILLS

        return sorted(SKILLS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        from drillyard.skills import SKILLS, find_skill

        return _command_for(find_skill(name)) if name in SKILLS else None


@click.group(cls=_SkillCommands)
def train() -> None:
    """Train a skill into a run folder, and score its best policy."""


def _command_for(skill: "Skill") -> click.Command:
    names = dict.fromkeys([*skill.train_options, "algo", "seed", "target", "start_from"])
    settings = setting_options(skill.schema.describe(), *names)

    @click.command(skill.name, help=skill.__doc__, params=settings)
    @click.option("--out", type=PATH, metavar="DIR", help="The run folder.  [default: a new one in runs/]")
    @click.option("--resume", is_flag=True, help="Go on with the run in --out, or with the latest.")
    @click.option("--report", "with_report", is_flag=True, help="Also write the run's report.")
    @json_option
    def command(out: Path | None, resume: bool, with_report: bool, as_json: bool, **options: Any) -> None:
        from drillyard.cli.progress import ProgressBar
        from drillyard.jobs import Job, conclude

        job = Job.chosen(skill, given_settings(options), out, resume)
        with stop_on_signals() as stop, ProgressBar() as bar:
            training = job.train(stop, [bar])
        folder = training.run.path
        if not training.finished:
            click.echo(f"Stopped and saved. To go on: {_resume_command(skill, folder)}", err=True)
            sys.exit(INTERRUPTED)
        scores = conclude(training)
        lines = [f"Trained for {scores['training_seconds']:.1f} s into {folder}", skill.describe(scores)]
        target = job.config.loop.target
        best = training.progress.best_score
        if target is not None and training.is_in_last_world and best < target:
            lines.append(
                f"The target was not reached: validation's best was {training.validation.score.text(best)}."
            )
        if with_report:
            from drillyard.reports.report import write_report

            own_code = named_code(training.run.settings)  # the training has just run it
            scores["report"] = [str(path) for path in write_report([folder], given=own_code)]
            lines.append(f"Report: {', '.join(scores['report'])}")
        click.echo(json.dumps(scores) if as_json else "\n".join(lines))

    return command


def _resume_command(skill: "Skill", folder: Path) -> str:
    return shlex.join(["drillyard", "train", skill.name, "--resume", "--out", str(folder)])
