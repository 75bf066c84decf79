"""DMP rollouts and whole plans, against movement_primitives' rollouts."""

import functools
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import call, drillyard, seconds_each, show

BASES = 10
STEPS = 200
SAMPLE_RATE = 250  # Hz, of the demonstrations that are planned
OBSTACLE = [0.5, 0.01, 0.33]
PEER_INTEGRATORS = ("rk4", "euler", "rk4-cython", "euler-cython")


class PlanSize(NamedTuple):
    cloud_points: int
    spheres: int
    samples: int  # Of the demonstration.


PLANS = [
    PlanSize(cloud_points=500, spheres=0, samples=1000),
    PlanSize(cloud_points=5000, spheres=0, samples=1000),
    PlanSize(cloud_points=300_000, spheres=0, samples=1000),
    PlanSize(cloud_points=500, spheres=10, samples=1000),
    PlanSize(cloud_points=500, spheres=100, samples=1000),
    PlanSize(cloud_points=500, spheres=0, samples=10_000),
]


def arc(samples: int, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """The times (samples,) and positions (samples, 3) of a sweep in front of a Panda."""
    times = np.linspace(0, seconds, samples)
    along = (1 - np.cos(np.pi * times / seconds)) / 2
    arch = np.sin(np.pi * along)
    return times, np.column_stack([0.4 + 0.1 * arch, 0.4 - 0.8 * along, 0.25 + 0.1 * arch])


def cloud(count: int) -> np.ndarray:
    """A noisy scan of a ball on the path and, in four points of five, of the table."""
    rng = np.random.default_rng(0)
    ball = rng.normal(size=(count // 5, 3))
    ball = OBSTACLE + 0.05 * ball / np.linalg.norm(ball, axis=1, keepdims=True)
    table = rng.uniform([0.2, -0.6, 0], [0.9, 0.6, 0], (count - len(ball), 3))
    return np.vstack([ball, table]) + rng.normal(0, 0.001, (count, 3))


def peer_rollout() -> float:
    """The seconds of its fastest integrator, with one integration step to a sample."""
    from movement_primitives.dmp import DMP, CouplingTermObstacleAvoidance3D

    dmp = DMP(3, execution_time=1.0, dt=1 / STEPS, n_weights_per_dim=BASES, int_dt=1 / STEPS)
    times, positions = arc(STEPS + 1, 1.0)
    dmp.imitate(times, positions)
    dmp.configure(start_y=positions[0], goal_y=positions[-1])
    obstacle = CouplingTermObstacleAvoidance3D(np.array(OBSTACLE))
    return min(
        seconds_each(functools.partial(dmp.open_loop, coupling_term=obstacle, step_function=name), 0.5)
        for name in PEER_INTEGRATORS
    )


def our_rollout(batch: int) -> float:
    """The seconds of one rollout in a batch, from weights to positions, as the planner makes them."""
    from drillyard.dmp import DMP, PlanningScene, PlanSettings, Trajectory
    from drillyard.dmp.planning.preparation import prepare
    from drillyard.dmp.search.family import PathFamily

    problem = prepare(DMP.fit(Trajectory(*arc(STEPS + 1, 1.0)), BASES), PlanningScene(), [OBSTACLE])
    family = PathFamily(problem, PlanSettings.of({"preset": "paper"}))
    # The same work as the peer's.
    assert family.basis.steps == STEPS
    assert len(family.steering.balls) == 1
    shape = np.random.default_rng(0).normal(0, 0.1, (batch, BASES, 3))
    return seconds_each(lambda: family.paths(shape, np.full(batch, 0.1))) / batch


def our_plans() -> list[float]:
    """The seconds of each of `PLANS`, from the demonstration and the raw cloud to verified joints."""
    from drillyard.dmp import PlanningScene, Trajectory, plan

    seconds = []
    for points, spheres, samples in PLANS:
        centres = np.random.default_rng(1).uniform([0.3, -0.6, 0], [0.8, 0.6, 0.15], (spheres, 3))
        balls = [{"sphere": {"center": centre, "radius": 0.02}} for centre in centres.tolist()]
        scene = PlanningScene.of(robot="panda", obstacles=balls)
        shown = Trajectory(*arc(samples, samples / SAMPLE_RATE))
        seconds.append(seconds_each(functools.partial(plan, shown, scene, points=cloud(points)), 1.5))
    return seconds


def command_seconds(*options: str) -> float:
    """The seconds of `drillyard plan` with `options`, from start to exit."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "demo.csv", np.column_stack(arc(1000, 4.0)), delimiter=",")
        np.savetxt(folder / "scan.csv", cloud(500), delimiter=",")
        (folder / "scene.yaml").write_text("robot: panda\nobstacles: [cloud: scan.csv]")
        words = ("plan", folder / "demo.csv", "--scene", folder / "scene.yaml", "--out", "out")
        return drillyard(*words, *options).seconds


def main() -> None:
    peer = call(peer_rollout, peer=True, cores=1).result
    ours = {batch: call(our_rollout, batch, cores=1).result for batch in (1, 25, 400)}
    show(
        f"A rollout in 3-D with {BASES} bases, {STEPS} steps and an obstacle, on one core",
        ["", "µs a rollout", "times as fast"],
        [["movement_primitives", 1e6 * peer, 1]]
        + [[f"Drillyard, batch of {batch}", 1e6 * each, peer / each] for batch, each in ours.items()],
    )
    plans = call(our_plans, cores=1).result
    show(
        "A whole default plan for the Panda in a warm process, on one core",
        ["cloud points", "spheres", "samples", "seconds", "peer's rollouts", "times the first"],
        [[*sizes, each, each / peer, each / plans[0]] for sizes, each in zip(PLANS, plans, strict=True)],
    )
    show(
        "`drillyard plan`, from start to exit",
        ["", "seconds"],
        [["with pictures", command_seconds()], ["--no-pictures", command_seconds("--no-pictures")]],
    )


if __name__ == "__main__":
    main()
