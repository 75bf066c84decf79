"""The speed and memory of `drillyard replay` without pictures, beside merely reading the bag. Each has one core."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.harness import call, data_folder, drillyard, show

LENGTHS = (2, 20)  # minutes
FORMATS = {"MCAP": "as_mcap", "ROS 1": "as_ros1.bag"}  # beside SQLite, with the names that choose them
FAST_LIDAR = {"field_of_view": 4.712, "beams": 1081, "range": [0.1, 30], "rate": 50}


def read_all(bag: str) -> int:
    """The peer: it decodes every message with `rosbags`, and does nothing with it."""
    from rosbags.highlevel import AnyReader

    with AnyReader([Path(bag)]) as reader:
        return sum(bool(reader.deserialize(data, about.msgtype)) for about, _, data in reader.messages())


def record(robot: str, minutes: int, bag: str) -> None:
    from drillyard.nav.bags.simulated import simulated_messages, write_bag

    write_bag(Path(bag), simulated_messages(robot, 60 * minutes, delay=0.1))


def convert(source: str, target: str) -> None:
    from rosbags.convert.converter import convert as convert_bag

    convert_bag([Path(source)], Path(target), "mcap", 9, None, "file", None, None, (), (), (), ())


def cases(folder: Path) -> Iterator[tuple[str, Path, str]]:
    """A name, a bag and its robot. Bags are made in other processes, whose memory a child would inherit."""
    if "DRILLYARD_TEST_DATA" in os.environ:
        yield "A real Burger, SQLite", data_folder() / "bags/turtlebot3_lds01", "burger"
    for minutes in LENGTHS:
        bag = folder / f"burger{minutes}"
        call(record, "burger", minutes, str(bag))
        yield "Burger, SQLite", bag, "burger"
        for name, suffix in FORMATS.items():
            converted = folder / f"{bag.name}_{suffix}"
            call(convert, str(bag), str(converted))
            yield f"Burger, {name}", converted, "burger"

    fast = folder / "fast.yaml"
    fast.write_text(yaml.safe_dump({"radius": 0.25, "max_speed": 0.8, "lidar": FAST_LIDAR}))
    for name, robot in (("Jackal", "jackal"), ("A fast lidar", str(fast))):
        call(record, robot, LENGTHS[0], str(folder / name))
        yield f"{name}, SQLite", folder / name, robot


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, bag, robot in cases(Path(folder)):
            ours = drillyard("replay", bag, "--robot", robot, "--no-pictures", "--json", cores=1)
            peer = call(read_all, str(bag), cores=1)
            length = ours.result["seconds"]
            lidar = "{beams} beams, {rate:.0f} Hz".format(**ours.result["lidar"])
            speed = length / ours.seconds
            rows.append(
                [name, lidar, length, ours.seconds, speed, ours.megabytes, peer.seconds, peer.megabytes]
            )
    header = ["Bag", "Lidar", "Its seconds", "Replay's", "Times real time", "MB", "Reading alone, s", "MB"]
    show("Replay, from the command's start to its end", header, rows)
