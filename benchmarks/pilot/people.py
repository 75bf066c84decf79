"""The pilot among people and other robots, beside DWA and pytorch-mppi on the same scans.

It needs `ucy/zara01.txt` and `maps/nav2_depot` in the folder that DRILLYARD_TEST_DATA names.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import call, data_folder, drillyard, seconds_each, show

EPISODES = 500
PEER_EPISODES = {"DWA with tracks": 200, "DWA": 200, "MPPI": 100}
DEPOT_EPISODES = 300
GAZEBO_EPISODES = 200
TRAINING_SEEDS = (0, 1, 2)
UNSEEN_SEED = 1000  # the defaults were chosen with lower ones in view
HERE = Path(__file__).parent
HEADER = ["Success", "Collisions", "Drove into somebody", "Seconds", "Seconds within 0.5 m"]


def scores(driver: str, episodes: int, settings: dict, sim: str = "embedded") -> list:
    """`driver` is a run, a shipped pilot, "MPPI", "DWA", or "DWA with tracks"."""
    from benchmarks.peers.mppi_driver import MppiDriver
    from drillyard import load_policy
    from drillyard.nav.drive.pilot import Pilot
    from drillyard.nav.drive.status import SafetySettings
    from drillyard.nav.drive.steering import PolicySteering
    from drillyard.nav.drive.stop_rule import NO_MOVERS
    from drillyard.nav.pilot import scoring, trial
    from drillyard.nav.pilot.courses import evaluation_course
    from drillyard.nav.pilot.dwa import DwaSteering
    from drillyard.nav.pilot.settings import PilotTraining
    from drillyard.nav.task.helm import Helm

    class Trackless(Pilot):
        """Like the published DWA, it takes all that it sees as still."""

        def _movers_from(self, pose: np.ndarray) -> list[np.ndarray]:
            return [NO_MOVERS, NO_MOVERS]

    task = PilotTraining(**settings)
    robot = task.robot_model
    peers = {
        "MPPI": lambda atlas: MppiDriver(robot),
        "DWA": lambda atlas: Trackless(DwaSteering(robot), SafetySettings(), atlas),
        "DWA with tracks": trial.steered_by(DwaSteering(robot)),
    }
    new_pilot = peers.get(driver) or trial.steered_by(PolicySteering(load_policy(driver), Helm(robot)))
    played, logs = trial.run_trial(new_pilot, task, evaluation_course(task, episodes, UNSEEN_SEED), sim)
    found = scoring.trial_scores(played, logs, task, np.ones(len(logs))) | scoring.manners(
        played, logs, robot.period
    )
    rates = [f"{found[name]:.1%}" for name in ("success_rate", "collision_rate", "drove_into_rate")]
    return [*rates, found["mean_seconds"], found["seconds_near_people"]]


def measured(driver: object, episodes: int, sim: str = "embedded", **settings: object) -> list:
    return call(
        scores, str(driver), episodes, {"robot": "round", **settings}, sim, peer=driver == "MPPI"
    ).result


def round_robot(runs: list[Path]) -> None:
    worlds = {"crossing": "crossing", "crowd": "crowd", "zara01": str(data_folder() / "ucy/zara01.txt")}
    drivers: dict[str, object] = {f"Seed {run.name}": run for run in runs} | {
        name: name for name in PEER_EPISODES
    }
    for title, world in worlds.items():
        rows = [
            [name, *measured(driver, PEER_EPISODES.get(name, EPISODES), world=world)]
            for name, driver in drivers.items()
        ]
        show(f"The round robot in {title}", ["", *HEADER], rows)
    rows = [["Seed 0", *measured(runs[0], EPISODES, world="swap")]]
    show("Twenty round robots trade places", ["", *HEADER], rows)
    rows = [
        [sim, *measured(runs[0], GAZEBO_EPISODES, sim, world="crossing")] for sim in ("embedded", "gazebo")
    ]
    show("Crossing in both simulators", ["", *HEADER], rows)


def burger() -> None:
    depot = str(next((data_folder() / "maps/nav2_depot").glob("*.yaml")))
    rows = [
        [
            "Depot, 20 who give way",
            *measured("burger", DEPOT_EPISODES, robot="burger", world=depot, people=20, give_way=1),
        ],
        [
            "Three heedless walkers",
            *measured("burger", EPISODES, robot="burger", world=str(HERE / "walkers.yaml")),
        ],
    ]
    show("The shipped Burger", ["", *HEADER], rows)


def step_seconds(robots: int, people: int) -> float:
    """Of one step of a fleet on its circle, with every robot's whole scan and its collisions."""
    from drillyard.nav.pilot.courses import evaluation_course
    from drillyard.nav.pilot.settings import PilotTraining
    from drillyard.nav.sim.fleet import Fleet
    from drillyard.nav.sim.sweeps import swept_clearance

    settings = PilotTraining(robot="round", world="swap", fleet=robots, people=people)
    robot = settings.robot_model
    course = evaluation_course(settings, robots, seed=0)
    fleet = Fleet(course.worlds, robot, beams=4, count=robots)
    everybody = np.arange(robots)
    fleet.place(everybody, course.episodes)
    rng = np.random.default_rng(0)

    def step() -> None:
        before = fleet.poses(everybody)
        fleet.advance(everybody, np.zeros((robots, 2)))
        swept_clearance(fleet, everybody, before, robot.shape)
        fleet.clearance_between(everybody, before)
        for index in range(robots):
            fleet.raw_scan(index, rng, robot.lidar)

    return seconds_each(step)


def growth() -> None:
    sizes = [(20, 0), (200, 0), (20, 7), (20, 70), (20, 20), (200, 200)]
    rows = [[*size, 1000 * call(step_seconds, *size, cores=1).result] for size in sizes]
    show("One step of the simulator", ["Robots", "People", "ms"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs = [Path(folder, str(seed)) for seed in TRAINING_SEEDS]
        for run in runs:
            drillyard("train", "pilot", "--robot", "round", "--seed", run.name, "--out", run)
        round_robot(runs)
    burger()
    growth()
