"""`drillyard sweep`."""

import json
import signal
from pathlib import Path

import click

from drillyard.cli.options import PATH, given_settings, json_option
from drillyard.core.errors import JobError
from drillyard.settings.files import named_code


@click.command()
@click.argument("file", type=PATH)
@click.option("--address", metavar="HOST:PORT", help="A Ray cluster that this machine has joined.")
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Trials at a time.  [default: one a core]"
)
@click.option("--out", type=PATH, metavar="DIR", help="The sweep's folder.  [default: runs/ and FILE's name]")
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="A setting for every trial.")
@json_option
def sweep(
    file: Path, address: str | None, workers: int | None, out: Path | None, assignments: tuple, as_json: bool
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

    from drillyard.sweep.results import describe_rows, summarise, write_results

    score = plan.skill.score
    rows = summarise(plan.variants, trials, score)
    if rows:
        files = list(map(str, write_results(rows, score, out)))
        text = f"{describe_rows(rows, score)}\nResults: {', '.join(files)}"
        click.echo(json.dumps({"variants": rows, "files": files}, default=str) if as_json else text)
    if failures:
        reasons = "".join(f"\n  {trial.folder}: {reason}" for trial, reason in failures.items())
        raise JobError(f"{len(failures)} of {len(trials)} trials failed:{reasons}")
