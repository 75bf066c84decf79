"""`drillyard eval`."""

import json
from pathlib import Path
from typing import Any

import click

from drillyard.cli.options import PATH, given_settings, json_option, named_options
from drillyard.settings import describe


class _WithSkillOptions(click.Command):
    """It adds the skills' options when it is used, so that other commands need not import every skill."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if not any(parameter.name == "config" for parameter in self.params):
            texts = {name: (name.upper(), text) for name, text in _help_by_setting().items()}
            self.params[:0] = named_options(texts)
        return super().get_params(ctx)


def _help_by_setting() -> dict[str, str]:
    from drillyard.skills import SKILLS, find_skill

    helps: dict[str, list[str]] = {}
    for skill in map(find_skill, SKILLS):
        for name in skill.eval_options:
            about = describe(skill.settings)[name]
            choices = f" ({about.allowed})" if about.choices else ""
            helps.setdefault(name, []).append(f"{skill.name}: {about.help.rstrip('.')}{choices}.")
    return {name: " ".join(parts) for name, parts in helps.items()}


@click.command("eval", cls=_WithSkillOptions)
@click.argument("run_or_model", type=PATH)
@click.option(
    "--episodes", type=int, metavar="N", help="How many.  [default: 1000; a pilot 200; fewer in Gazebo]"
)
@click.option("--seed", type=int, default=0, metavar="N", help="Another seed gives other episodes.")
@json_option
def evaluate(run_or_model: Path, episodes: int | None, seed: int, as_json: bool, **options: Any) -> None:
    """Score a policy on episodes that training never used.

    burger, waffle and jackal name the shipped pilots. A policy is tried on its own task,
    or on stage 4 if its file names none, unless options say otherwise.
    """
    from drillyard import jobs
    from drillyard.skills import find_skill

    given = given_settings(options)
    given.pop("seed", None)  # a training's settings file may be reused here, and that seed is the training's
    scores = jobs.score(run_or_model, episodes, seed, given)
    click.echo(json.dumps(scores) if as_json else find_skill(scores["skill"]).describe(scores))
