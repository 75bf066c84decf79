"""Steps a second on one core, reward included: the embedded simulator beside ir-sim, and at ten times each size."""

import itertools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks import inputs
from benchmarks.harness import call, seconds_each, show

ROBOTS = 4096


def best_rate(step: Callable[[], object]) -> float:
    """Calls a second in the best of ten half seconds, since a shared machine has slow spells."""
    return 1 / min(seconds_each(step, 0.5) for _ in range(10))


def ours(robots: int, settings: dict[str, Any]) -> dict[str, float]:
    """Random actions, so episodes are short and their resets are paid for too."""
    import gymnasium

    import drillyard  # noqa: F401

    started = time.perf_counter()
    envs = gymnasium.make_vec("drillyard/Nav-v0", num_envs=robots, **settings)
    envs.reset(seed=0)
    loading = time.perf_counter() - started
    actions = itertools.cycle(np.random.default_rng(0).integers(5, size=(97, robots)))
    return {"loading": loading, "rate": robots * best_rate(lambda: envs.step(next(actions)))}


def ir_sim() -> float:
    """Stage 4's shapes and 48 beams, with no drawing and no reward."""
    import irsim

    from drillyard.nav.world.files import stage_file

    stage = yaml.safe_load(stage_file(4).read_text())
    walls = [
        {
            "shape": {"name": "rectangle", "length": w["size"][0], "width": w["size"][1]},
            "state": [*w["center"], 0],
        }
        for w in stage["walls"]
    ]
    movers = [
        {
            "kinematics": {"name": "omni"},
            "shape": {"name": "circle", "radius": mover["radius"]},
            "state": [*mover["path"][0], 0],
            "goal": [[*point, 0] for point in mover["path"][1:]],
            "vel_max": [mover["speed"]] * 2,
            "vel_min": [-mover["speed"]] * 2,
            "behavior": {"name": "dash"},
        }
        for mover in stage["movers"]
    ]
    lidar = {"name": "lidar2d", "range_min": 0.12, "range_max": 3.5, "angle_range": 6.28, "number": 48}
    robot = {"kinematics": {"name": "diff"}, "shape": {"name": "circle", "radius": 0.15}, "state": [0, 0, 0]}
    world = {
        "height": 5,
        "width": 5,
        "offset": [-2.5, -2.5],
        "step_time": 0.2,
        "collision_mode": "unobstructed",
    }
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        sensors = [lidar | {"noise": True, "std": 0.01}]
        robot |= {"vel_max": [0.22, 2.84]}  # or it spends time on a warning in each step
        yaml.safe_dump(
            {"world": world, "robot": [robot | {"sensors": sensors}], "obstacle": walls + movers}, file
        )
        env = irsim.make(file.name, display=False, disable_all_plot=True, log_level="ERROR")
    return best_rate(lambda: (env.step(np.array([[0.15], [1.5]])), env.get_lidar_scan()))


def main() -> None:
    peer = call(ir_sim, peer=True, cores=1).result
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases: dict[str, tuple[int, dict]] = {
            "Stage 4": (ROBOTS, {}),
            "Stage 4, the manual's reward": (ROBOTS, {"reward": "manual"}),
            "Stage 4, one robot": (1, {}),
            "Stage 4, ten times the robots": (10 * ROBOTS, {}),
            "Stage 4, ten times the beams": (ROBOTS, {"beams": 480}),
            "Ten times the obstacles": (ROBOTS, {"world": str(inputs.crowded_world(folder, 130))}),
            "Random rooms": (ROBOTS, {"world": "random"}),
            "Map, 10 x 10 m": (1024, {"world": str(inputs.flat_map(folder, 10))}),
            "Map, 100 x 100 m": (1024, {"world": str(inputs.flat_map(folder, 100))}),
        }
        rows: list[list[object]] = [["ir-sim", 1, peer, 1.0, "", ""]]
        for title, (robots, settings) in cases.items():
            measured = call(ours, robots, settings, cores=1)
            rate = measured.result["rate"]
            rows.append([title, robots, rate, rate / peer, measured.result["loading"], measured.megabytes])
    show(
        "Simulator, one core", ["", "Robots", "Steps a second", "Times ir-sim", "Loading, s", "Peak MB"], rows
    )
