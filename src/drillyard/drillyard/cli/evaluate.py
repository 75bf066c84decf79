"""`drillyard eval`."""

import json
from pathlib import Path
from typing import Any

import click

from drillyard.cli.options import PATH, given_settings, json_option, named_options
from drillyard.core.score import Scores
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
@click.option("--episodes-csv", type=PATH, metavar="FILE", help="Write a row for each episode.")
@click.option(
    "--episode", type=int, metavar="N", help="Play only the episode of that row again, for --render."
)
@click.option(
    "--render",
    metavar="FILE",
    help="A GIF of --episode, with the policy's outputs. Without that, of reaching's first episodes.",
)
@json_option
def evaluate(
    run_or_model: Path,
    episodes: int | None,
    seed: int,
    episodes_csv: Path | None,
    episode: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score a policy on episodes that training never used.

    burger, waffle and jackal name the shipped pilots. A policy is tried on its own task,
    or on stage 4 if its file names none, unless options say otherwise.
    """
    from drillyard import jobs
    from drillyard.skills import find_skill

    given = given_settings(options)
    given.pop("seed", None)  # a training's settings file may be reused here, and that seed is the training's
    scores = jobs.score(run_or_model, episodes, seed, given, episodes_csv=episodes_csv, episode=episode)
    describe_scores = find_skill(scores["skill"]).describe if episode is None else _describe_episode
    click.echo(json.dumps(scores) if as_json else describe_scores(scores))


def _describe_episode(row: Scores) -> str:
    earned = "" if row["return"] is None else f", return {row['return']:,.2f}"
    return (
        f"Episode {row['episode']} of {row['episodes']:,} with seed {row['seed']}: {row['outcome']} after "
        f"{row['steps']:,} steps{earned}. Wrote {row['render']}"
    )
