"""`drillyard report` and `drillyard export`: what becomes of a finished run."""

from pathlib import Path

import click

from drillyard.cli.options import PATH, given_settings
from drillyard.core.errors import InputError

format_option = click.option(
    "--format",
    "plot_format",
    type=click.Choice(["png", "svg", "pdf"], case_sensitive=False),
    default="png",
    show_default=True,
    help="The plot's file format.",
)


@click.command()
@click.argument("runs", nargs=-1, required=True, type=PATH, metavar="RUN...")
@click.option(
    "--out", type=PATH, metavar="DIR", help="Where to write.  [default: the run, beside several, or here]"
)
@format_option
@click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="A setting to try the policies with."
)
def report(runs: tuple[Path, ...], out: Path | None, plot_format: str, assignments: tuple) -> None:
    """Draw learning curves, what each policy does, and an animation.

    Runs that differ only by seed become one curve with a band. A RUN may also be a model file or a shipped
    pilot's name, which have no curves.
    """
    from drillyard.reports.report import write_report

    given = given_settings({"config": None, "assignments": assignments})
    for path in write_report(runs, out, given, plot_format):
        click.echo(path)


@click.command()
@click.argument("run_or_model", type=PATH)
@click.argument("file", type=PATH)
def export(run_or_model: Path, file: Path) -> None:
    """Save a policy as an ONNX (.onnx) or Keras (.keras or .h5) FILE that takes raw observations.

    burger, waffle and jackal name the shipped pilots.
    """
    from drillyard import jobs

    if file.exists():
        raise InputError(f"{file} already exists; choose another name")
    jobs.export(run_or_model, file)
    click.echo(file)
