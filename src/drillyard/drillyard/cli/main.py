"""The entry point: gathers the commands and turns failures into one message and an exit status."""

import atexit
import gc
import logging
import sys
from typing import Any

import click

from drillyard import __version__
from drillyard.cli.evaluate import evaluate
from drillyard.cli.plan import plan, plan_paper
from drillyard.cli.replay import replay
from drillyard.cli.report import export, report
from drillyard.cli.sweep import sweep
from drillyard.cli.train import train
from drillyard.core.errors import INTERRUPTED, DrillyardError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (DrillyardError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(getattr(error, "exit_status", 1))
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Train robot skills in seconds, check them in physics, run them through ROS 2.

    Exit status: 0 done, 1 the job failed, 2 bad input, 130 interrupted.
    """
    log = logging.getLogger("drillyard")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    atexit.register(gc.freeze)  # or Python searches all of Numba's objects for cycles as it exits


main.add_command(train)
main.add_command(evaluate)
main.add_command(report)
main.add_command(export)
main.add_command(replay)
main.add_command(sweep)
main.add_command(plan)
main.add_command(plan_paper)
