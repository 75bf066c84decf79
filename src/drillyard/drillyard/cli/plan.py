"""`drillyard plan` and `drillyard plan-paper`. They import the planner only when run, so that help is quick."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import click

from drillyard.cli.options import PATH, given_settings, json_option, setting_options
from drillyard.core.errors import InputError
from drillyard.dmp.settings import PlanSettings
from drillyard.settings import describe

PROGRESS_DELAY = 2  # s; a quicker plan shows no progress bar.
NOTICEABLE_SLOWING = 1.001

out_option = click.option(
    "--out", type=PATH, required=True, metavar="DIR", help="Where to write the results."
)


@click.command(params=setting_options(describe(PlanSettings), "preset", "seed"))
@click.argument("demos", metavar="DEMO...", nargs=-1, required=True, type=PATH)
@click.option("--scene", type=PATH, metavar="FILE", help="YAML: robot, goal, obstacles and via points.")
@out_option
@click.option("--no-pictures", is_flag=True, help="Write no pictures, which is quicker.")
@json_option
def plan(
    demos: tuple[Path, ...], scene: Path | None, out: Path, no_pictures: bool, as_json: bool, **options: Any
) -> None:
    """Plan a safe motion with the shape of a demonstration.

    DEMO is a CSV file of t,x,y[,z][,qw,qx,qy,qz] in seconds and metres (several are averaged), or a saved
    dmp.json. Writes path.csv, pictures and, if the scene has a robot, joints.csv, velocities.csv and
    accelerations.csv.
    """
    from drillyard import dmp
    from drillyard.core.progress import tqdm
    from drillyard.dmp.output import folder

    settings = PlanSettings.of(given_settings(options))
    _check_folder(out)
    _refuse_to_replace(demos, [out / name for name in folder.FILE_NAMES])
    given_scene = dmp.read_scene(scene) if scene else dmp.PlanningScene()
    with (
        _notice_of_compiling(),
        tqdm(desc="Planning", unit=" updates", delay=PROGRESS_DELAY, leave=False) as bar,
    ):
        learned = dmp.learn(demos, settings.bases)
        try:
            result = dmp.plan(learned, given_scene, settings, on_update=lambda _: bar.update())
        except dmp.NoPlanError as error:
            folder.set_aside(out)
            if as_json:
                reason = error.reason.name.lower()
                click.echo(json.dumps({"success": False, "reason": reason, "message": str(error)}))
            raise
    folder.write_plan(out, result, learned, with_pictures=not no_pictures)
    figures = folder.summary(result)
    if figures["slowed_by"] > NOTICEABLE_SLOWING:
        click.echo(f"Slowed {figures['slowed_by']:.2f} times, to keep within the arm's limits.", err=True)
    if result.ignored_strays:
        click.echo("The plan passes near lone points of the cloud, which were taken for noise.", err=True)
    if as_json:
        click.echo(json.dumps({"success": True, "out": str(out), **figures}))
    else:
        click.echo(_in_words(figures, out))


@click.command("plan-paper")
@out_option
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Seed of the exploration noise.")
@json_option
def plan_paper(out: Path, seed: int, as_json: bool) -> None:
    """Run the three experiments of the DMP + PI² paper, with its settings and with the defaults."""
    from drillyard.dmp.paper import experiments

    _check_folder(out)
    click.echo("Running three experiments...", err=True)
    figures = experiments.run_all(out, seed)
    click.echo(json.dumps(figures) if as_json else f"{experiments.table(figures)}\nPictures are in {out}")


def _notice_of_compiling() -> AbstractContextManager:
    """While it is entered, say once that Numba is compiling, which would otherwise look like a hang."""
    from numba.core import event

    class CompileListener(event.Listener):
        has_told = False

        def on_start(self, _: event.Event) -> None:
            if not self.has_told:
                click.echo("Compiling, which only the first plan needs...", err=True)
                self.has_told = True

        def on_end(self, _: event.Event) -> None: ...

    return event.install_listener("numba:compile", CompileListener())


def _refuse_to_replace(demos: Sequence[Path], outputs: Sequence[Path]) -> None:
    """A saved DMP may be among the outputs, since the same one is written back."""
    resolved = [output.resolve() for output in outputs]
    for demo in demos:
        if demo.suffix != ".json" and demo.resolve() in resolved:
            raise InputError(f"the results would replace {demo}; choose another --out")


def _check_folder(out: Path) -> None:
    """Refuse an `--out` that cannot be made, before any time is spent on planning."""
    existing = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"--out must be a folder, but {existing} is a file")


def _in_words(figures: dict[str, Any], out: Path) -> str:
    words = f"Planned {figures['duration']:.3g} s of motion in {figures['updates']} updates. "
    words += f"It keeps within {figures['deviation']:.2g} m of the demonstration on average"
    if figures["clearance"] is not None:
        words += f", with a clearance of at least {figures['clearance']:.3g} m"
    if figures["tool"]:
        words += f".\nThe tool's frame is {figures['tool']!r}, "
        words += f"and the acceleration limits are from {figures['limits_source']}"
    return f"{words}.\nResults are in {out}"
