"""`drillyard replay`."""

import itertools
import json
from pathlib import Path

import click

from drillyard.cli.options import PATH, given_settings, json_option
from drillyard.core.errors import InputError


@click.command()
@click.argument("bag", type=PATH)
@click.option(
    "--pilot", default="", metavar="RUN", help="A run, a model or a shipped pilot.  [default: burger]"
)
@click.option(
    "--robot", default="", metavar="NAME|FILE", help="[default: the one that is written, or the pilot's own]"
)
@click.option("--write-robot", type=PATH, metavar="FILE", help="Make a robot file from the bag.")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    help="A key of that file, such as radius or lidar.height; or sensor_timeout or reaction_time.",
)
@click.option("--scan", default="", metavar="TOPIC", help="The lidar's topic, if there are several.")
@click.option("--odom", default="", metavar="TOPIC", help="The odometry's, likewise.")
@click.option("--cmd-vel", default="", metavar="TOPIC", help="That of the recorded commands, likewise.")
@click.option(
    "--out", type=PATH, metavar="FILE", help="The animation.  [default: the bag's name and .gif, here]"
)
@click.option("--between", type=(float, float), metavar="START END", help="Animate only these seconds.")
@click.option("--no-pictures", is_flag=True, help="Draw no animation.")
@json_option
def replay(
    bag: Path,
    pilot: str,
    robot: str,
    write_robot: Path | None,
    assignments: tuple[str, ...],
    scan: str,
    odom: str,
    cmd_vel: str,
    out: Path | None,
    between: tuple[float, float] | None,
    no_pictures: bool,
    as_json: bool,
) -> None:
    """Check a pilot against a recording of your robot, without ROS.

    BAG is a rosbag2 folder, or a .db3, .mcap or ROS 1 .bag file. The report describes the lidar,
    and lists each time that the stop rules would have held the robot.
    """
    from drillyard.nav.bags.job import ReplayRequest, replay_bag
    from drillyard.nav.bags.report import describe
    from drillyard.nav.bags.topics import Topics

    if no_pictures and (out or between):
        raise InputError("--out and --between are for the animation, which --no-pictures leaves out")
    request = ReplayRequest(
        bag,
        Topics(scan, odom, cmd_vel),
        pilot=pilot,
        robot=robot,
        robot_file=write_robot,
        animation=None if no_pictures else out or _unused_name(bag),
        shown=between,
        settings=given_settings({"config": None, "assignments": assignments}),
    )
    report = replay_bag(request)
    click.echo(json.dumps(report) if as_json else describe(report))


def _unused_name(bag: Path) -> Path:
    """NAME.gif, or else NAME-2.gif and so on."""
    folder = bag.parent if bag.suffix == ".yaml" else bag  # its metadata stands for it
    stem = folder.resolve().name if folder.is_dir() else bag.stem
    numbered = (Path(f"{stem}-{number}.gif") for number in itertools.count(2))
    return next(path for path in itertools.chain([Path(f"{stem}.gif")], numbered) if not path.exists())
