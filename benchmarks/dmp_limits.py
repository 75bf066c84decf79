"""Plans real demonstrations at a hurried pace, and checks each joints.csv against the Panda's limits.

    python -m benchmarks.dmp_limits FOLDER

FOLDER holds pouring.npy and openbox.npy, the RoboTasks demonstrations of Sayantan Auddy's clfd repository.
Each is replayed in 2, 3 and 4 s: once with that `duration` in the scene, and once with none, so that it may be
slowed. Replays in 0.5 and 1 s must all be slowed. The peer, toppra, gives the shortest time in which each
plan's path can be followed within the speed and acceleration limits.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import call, show

DURATIONS = (2.0, 3.0, 4.0)
HASTY_DURATIONS = (0.5, 1.0)
# Franka's figures, written out here so that the check shares nothing with the planner.
LOWER = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
UPPER = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
SPEEDS = np.array([2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61])
ACCELERATIONS = np.array([15, 7.5, 10, 12.5, 15, 20, 20])
JERKS = 500 * ACCELERATIONS
LIMIT_NAMES = ("position", "speed", "acceleration", "jerk")
PEER_GRID_POINTS = 1000
CENTIMETRES_PER_METRE = 100
# The columns of a recording.
POSITION = slice(0, 3)
QUATERNION = slice(3, 7)


class CheckedPlan(NamedTuple):
    file: Path  # Its joints.csv.
    shown_seconds: float
    seconds: float
    shares: np.ndarray  # As `shares_of_limits` gives them.
    straying: float  # The tool's greatest distance from the demonstrated path, in metres.


def shares_of_limits(times: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """The most that `joints` (samples, 7) take of each limit in `LIMIT_NAMES`, by finite differences.

    The arm rests before and after, so a jolt at either end counts too.
    """
    step = times[1] - times[0]
    rested = np.pad(joints, ((3, 3), (0, 0)), mode="edge")
    position = np.abs(2 * joints - LOWER - UPPER) / (UPPER - LOWER)
    rates = [
        np.abs(np.diff(rested, order, axis=0)) / step**order / limits
        for order, limits in enumerate((SPEEDS, ACCELERATIONS, JERKS), 1)
    ]
    return np.array([shares.max() for shares in (position, *rates)])


def read_recordings(folder: Path) -> np.ndarray:
    """The demonstrations (count, samples, 7): a position in metres, then a quaternion, w first."""
    recordings = np.concatenate([np.load(folder / f"{name}.npy") for name in ("pouring", "openbox")])
    recordings[..., POSITION] /= CENTIMETRES_PER_METRE
    return recordings


def read_joints(file: Path | str) -> tuple[np.ndarray, np.ndarray]:
    """The times (samples,) and the joints (samples, 7) in a joints.csv."""
    rows = np.loadtxt(file, delimiter=",", skiprows=1)
    return rows[:, 0], rows[:, 1:]


def plan_all(folder: Path, out: Path, durations: Sequence[float], with_duration: bool) -> list[CheckedPlan]:
    """The plans that are found for each demonstration at each of `durations`."""
    from scipy.spatial import KDTree

    from drillyard.dmp import DMP, NoPlanError, PlanningScene, Trajectory, plan
    from drillyard.dmp.output.folder import write_plan

    plans = []
    for number, recording in enumerate(read_recordings(folder)):
        for seconds in durations:
            shown_times = np.linspace(0, seconds, len(recording))
            shown = Trajectory(shown_times, recording[:, POSITION], recording[:, QUATERNION])
            learned = DMP.fit(shown)
            scene = PlanningScene(robot="panda", duration=seconds if with_duration else None)
            try:
                result = plan(learned, scene)
            except NoPlanError:
                continue
            file = out / f"{number}-{seconds:g}" / "joints.csv"
            write_plan(file.parent, result, learned, with_pictures=False)
            times, joints = read_joints(file)
            distances, _ = KDTree(shown.positions).query(result.path.positions)
            plans.append(
                CheckedPlan(file, seconds, times[-1], shares_of_limits(times, joints), distances.max())
            )
    return plans


def peer_durations(files: list[str]) -> list[float]:
    """For each joints.csv, toppra's duration: the shorter of those with the path by length and by time."""
    import toppra

    limits = [
        toppra.constraint.JointVelocityConstraint(SPEEDS),
        toppra.constraint.JointAccelerationConstraint(ACCELERATIONS),
    ]

    def shortest(places: np.ndarray, joints: np.ndarray) -> float:
        places, first = np.unique((places / places[-1]).round(6), return_index=True)
        path = toppra.SplineInterpolator(places, joints[first])
        grid = np.linspace(0, 1, PEER_GRID_POINTS)
        timed = toppra.algorithm.TOPPRA(limits, path, grid).compute_trajectory(0, 0)
        return float(timed.duration) if timed else np.inf

    durations = []
    for times, joints in map(read_joints, files):
        lengths = np.linalg.norm(np.diff(joints, axis=0, prepend=joints[:1]), axis=1).cumsum()
        durations.append(min(shortest(lengths, joints), shortest(times, joints)))
    return durations


def _limits_row(name: str, plans: list[CheckedPlan]) -> list:
    shares = np.array([one.shares for one in plans])
    broken = int((shares > 1).any(axis=1).sum())
    strayings = 1000 * np.quantile([one.straying for one in plans], [0.5, 1])
    return [name, len(plans), broken, *shares.max(axis=0), *strayings]


def _pace_row(name: str, ratios: np.ndarray) -> list:
    if not len(ratios):
        return [name, 0, "", ""]
    return [name, len(ratios), np.median(ratios), ratios.max()]


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as out:
        timed = plan_all(folder, Path(out, "timed"), DURATIONS, with_duration=True)
        free = plan_all(folder, Path(out, "free"), DURATIONS, with_duration=False)
        hasty = plan_all(folder, Path(out, "hasty"), HASTY_DURATIONS, with_duration=False)
        shortest = call(peer_durations, [str(one.file) for one in free + hasty], peer=True).result
    show(
        "Plans, the greatest share of each limit, and each plan's farthest from the demonstrated path",
        ["", "planned", "break a limit", *LIMIT_NAMES, "median mm", "most mm"],
        [_limits_row("With `duration`", timed), _limits_row("Without", free), _limits_row("Hasty", hasty)],
    )
    seconds = np.array([one.seconds for one in free + hasty])
    shown = np.array([one.shown_seconds for one in free + hasty])
    ratios = seconds / shortest
    slowed = seconds > shown
    show(
        "With no `duration`: a plan's duration over toppra's shortest along the same path",
        ["", "plans", "median", "most"],
        [_pace_row("Slowed", ratios[slowed])]
        + [_pace_row(f"Kept at {one:g} s, as shown", ratios[~slowed & (shown == one)]) for one in DURATIONS],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
