"""The BARN challenge's public worlds, from the folder that DRILLYARD_TEST_DATA names.

It needs `barn/public_50.npz` there: `world_N` holds a world's cylinders, and `path_length` the reference lengths.
"""

import tempfile

import numpy as np

import drillyard
from benchmarks.harness import data_folder, show
from benchmarks.harness import drillyard as command
from drillyard.nav.drive.steering import PolicySteering, fitted_helm
from drillyard.nav.pilot.courses import Course
from drillyard.nav.pilot.dwa import DwaSteering
from drillyard.nav.pilot.scenario import set_robots
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.pilot.trial import run_trial, steered_by
from drillyard.nav.places import barn
from drillyard.nav.sim.protocol import EPISODE
from drillyard.nav.world.world import WorldSet

RUNS_A_WORLD = 10
SEEDS = (1, 2)  # the shipped pilot is seed 0
MAX_DELAY = 0.075  # s
MAX_LAG = 0.1  # s
CLOCK_STARTS_AFTER = 0.1  # m
REFERENCE_SPEED = 2.0  # m/s
SETTINGS = PilotTraining(robot="jackal")
HEADER = ["", "Success", "Collisions", "Score", "Mean seconds"]


def public_course(runs: int) -> tuple[Course, np.ndarray]:
    """Each run has its own noise, delay and lag. Also returns each episode's reference length."""
    data = np.load(data_folder() / "barn/public_50.npz")
    names = [name for name in data.files if name.startswith("world_")]
    rng = np.random.default_rng(0)
    episodes = np.zeros(len(names) * runs, EPISODE)
    episodes["world"] = np.repeat(np.arange(len(names)), runs)
    episodes["start"] = barn.START
    episodes["goal"] = barn.GOAL
    set_robots(episodes, SETTINGS, rng)
    episodes["delay"] = rng.uniform(0, MAX_DELAY, len(episodes))
    episodes["lag"] = rng.uniform(0, MAX_LAG, len(episodes))
    worlds = WorldSet([barn.barn_world(data[name], name) for name in names])
    course = Course(worlds, episodes, np.full(len(episodes), barn.TIME_LIMIT), barn.GOAL_RADIUS, atlases=None)
    return course, data["path_length"][episodes["world"]]


def scores(pilot: str, sim: str = "embedded") -> list:
    """`pilot` is a run, a shipped name, or "DWA"."""
    course, lengths = public_course(RUNS_A_WORLD if sim == "embedded" else 1)
    robot = SETTINGS.robot_model
    if pilot == "DWA":
        played, logs = run_trial(steered_by(DwaSteering(robot)), SETTINGS, course, sim)
    else:
        policy = drillyard.load_policy(pilot)
        helm = fitted_helm(policy, robot)
        played, logs = run_trial(steered_by(PolicySteering(policy, helm)), SETTINGS, course, sim)
    from_start = [np.linalg.norm(log.poses[:, :2] - barn.START[:2], axis=1) for log in logs]
    steps_before_clock = np.array([(distances > CLOCK_STARTS_AFTER).argmax() for distances in from_start]) - 1
    seconds = (played.steps - steps_before_clock) * robot.period
    optimal = lengths / REFERENCE_SPEED
    score = np.mean(played.successes * optimal / seconds.clip(2 * optimal, 8 * optimal))
    collisions = np.mean([log.margins[-1] == 0 for log in logs])
    return [
        f"{played.successes.mean():.1%}",
        f"{collisions:.1%}",
        f"{score:.4f}",
        seconds[played.successes].mean(),
    ]


def main() -> None:
    rows = [["Shipped, seed 0", *scores("jackal")]]
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as run:
            command("train", "pilot", "--robot", "jackal", "--seed", seed, "--out", run)
            rows.append([f"Seed {seed}", *scores(run)])
    rows.append(["DWA in the same driver", *scores("DWA")])
    rows.append(["Shipped, in Gazebo", *scores("jackal", "gazebo")])
    show("BARN's public 50", HEADER, rows)
