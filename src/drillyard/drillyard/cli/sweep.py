"""`drillyard sweep`."""

import json
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from drillyard.cli.options import PATH, given_settings, json_option
from drillyard.cli.report import format_option
from drillyard.core.errors import JobError
from drillyard.settings.files import named_code

if TYPE_CHECKING:
    from drillyard.sweep.file import Sweep
    from drillyard.sweep.trials import Trial


@click.command()
@click.argument("file", type=PATH)
@click.option("--address", metavar="HOST:PORT", help="A Ray cluster that this machine has joined.")
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Trials at a time.  [default: one a core]"
)
@click.option("--out", type=PATH, metavar="DIR", help="The sweep's folder.  [default: runs/ and FILE's name]")
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="A setting for every trial.")
@format_option
@json_option
def sweep(
    file: Path,
    address: str | None,
    workers: int | None,
    out: Path | None,
    assignments: tuple,
    plot_format: str,
    as_json: bool,
) -> None:
    """Train each variant of the settings in FILE with each seed, and compare them.

    The same command goes on with a sweep that was interrupted.
    """
    from drillyard.core.files import make_folder
    from drillyard.jobs import RUNS
    from drillyard.runs.folder import locked
    from drillyard.sweep.cluster import run_trials
    from drillyard.sweep.file import Sweep
    from drillyard.sweep.trials import prepare_trials

    plan = Sweep(file, given_settings({"config": None, "assignments": assignments}))
    out = out or RUNS / file.stem
    trials = prepare_trials(plan, out)
    failures = {}
    for number in (signal.SIGINT, signal.SIGTERM):  # so that Ray's processes end with this one
        signal.signal(number, signal.default_int_handler)
    with locked(make_folder(out)):
        left = [trial for trial in trials if not trial.is_finished]
        if left:
            failures = run_trials(left, named_code(plan.given), address, workers)

    _show_results(plan, trials, out / f"curves.{plot_format}", as_json)
    if failures:
        reasons = "".join(f"\n  {trial.folder}: {reason}" for trial, reason in failures.items())
        raise JobError(f"{len(failures)} of {len(trials)} trials failed:{reasons}")


def _show_results(plan: "Sweep", trials: Sequence["Trial"], plot: Path, as_json: bool) -> None:
    """Write the plot and the table beside it, and print the results, if any trial has finished."""
    from drillyard.sweep.plot import write_plot
    from drillyard.sweep.results import json_rows, summarise
    from drillyard.sweep.tables import describe_results, write_table

    tasks = summarise(plan.variants, trials)
    if not tasks:
        return
    table = plot.with_name("results.csv")
    write_table(tasks, table)
    write_plot(tasks, plot)
    if as_json:
        click.echo(json.dumps({"variants": json_rows(tasks), "files": [table, plot]}, default=str))
    else:
        click.echo(f"{describe_results(tasks)}\nResults: {table}, {plot}")
