"""The shipped Burger on other people's maps and on the stages, and default trainings for other robots."""

import tempfile
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness import ROOT, data_folder, drillyard, show

MAP_EPISODES = 300
STAGE_EPISODES = 600
ROBOT_EPISODES = 400
FLAT_SIDE = 20  # m
FLAT_EPISODES = 100
UNSEEN_SEED = 1000  # the defaults were chosen with lower ones in view
ROBOTS = [*sorted(Path(__file__).with_name("robots").glob("*.yaml")), ROOT / "config/robot.yaml"]
HEADER = ["Success", "Collisions", "Path/shortest", "Seconds", "DWA's success", "DWA's seconds"]


def evaluated(pilot: object, episodes: int, *options: object) -> list:
    scores = drillyard(
        "eval", pilot, "--episodes", episodes, "--seed", UNSEEN_SEED, *options, "--json"
    ).result
    dwa = scores["baseline"]
    own = [f"{scores['success_rate']:.1%}", f"{scores['collision_rate']:.1%}", scores["path_ratio"]]
    return [*own, scores["mean_seconds"], f"{dwa['success_rate']:.1%}", dwa["mean_seconds"]]


def shipped_burger() -> None:
    maps = sorted(data_folder().glob("maps/*/*.yaml"))
    rows = [[path.parent.name, *evaluated("burger", MAP_EPISODES, "--world", path)] for path in maps]
    rows += [
        [f"Stage {stage}", *evaluated("burger", STAGE_EPISODES, "--stage", stage)] for stage in range(1, 5)
    ]
    show("The shipped Burger", ["World", *HEADER], rows)


def other_robots() -> None:
    stage_4 = drillyard("train", "nav", "--stage", 4).seconds
    rows = []
    for robot in ROBOTS:
        with tempfile.TemporaryDirectory() as run:
            training = drillyard("train", "pilot", "--robot", robot, "--out", run)
            cost = [training.seconds, training.seconds / stage_4, training.megabytes]
            rows.append([robot.stem, *evaluated(run, ROBOT_EPISODES), *cost])
    show(
        "Other robots, in unseen worlds",
        ["Robot", *HEADER, "Training, s", "Times stage 4's", "Peak MB"],
        rows,
    )


def own_map() -> None:
    with tempfile.TemporaryDirectory() as folder:
        flat = inputs.flat_map(Path(folder), FLAT_SIDE)
        run = Path(folder, "run")
        drillyard("train", "pilot", "--world", flat, "--out", run)
        pilots = {"Shipped": "burger", "Trained there": run}
        rows = [[name, *evaluated(pilot, FLAT_EPISODES, "--world", flat)] for name, pilot in pilots.items()]
    show("A Burger in a generated flat", ["Pilot", *HEADER], rows)


def main() -> None:
    shipped_burger()
    other_robots()
    own_map()
